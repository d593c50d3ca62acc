import { digestOf } from "../wording/text.ts";
import { type Change, isEdit, listChanges, listHunks } from "./diff.ts";
import { hasCommit } from "./history.ts";
import type { Mirror } from "./mirror.ts";

interface Range {
  readonly from: string;
  readonly to: string;
}

/** Whether two diffs touch the same files, and add and remove the same lines in each. */
export async function isSameChange(mirror: Mirror, judged: Range, now: Range): Promise<boolean> {
  if (judged.from === now.from && judged.to === now.to) return true;
  if (!(await hasCommit(mirror, judged.from))) return false;
  const [before, after] = await Promise.all([
    listChanges(mirror, judged.from, judged.to),
    listChanges(mirror, now.from, now.to),
  ]);
  if (before.length !== after.length) return false;
  for (const [index, one] of before.entries()) {
    const other = after[index];
    if (!other || outlineOf(one) !== outlineOf(other)) return false;
    if (one.old_blob === other.old_blob && one.blob === other.blob) continue;
    const lines = await linesOf(mirror, one);
    if (lines === undefined || lines !== (await linesOf(mirror, other))) return false;
  }
  return true;
}

function outlineOf({ status, old_path, path, old_mode, mode }: Change): string {
  return JSON.stringify([status, old_path, path, old_mode === mode || mode]);
}

/** Where in the file they stand is left out, since the base's own edits move them. */
async function linesOf(mirror: Mirror, change: Change): Promise<string | undefined> {
  if (!isEdit(change)) return undefined;
  const hunks = await listHunks(mirror, change.old_blob, change.blob);
  if (!hunks) return undefined;
  const gains = new Map<string, number>();
  for (const { added, removed } of hunks) {
    for (const line of added) gains.set(line, (gains.get(line) ?? 0) + 1);
    for (const line of removed) gains.set(line, (gains.get(line) ?? 0) - 1);
  }
  // A line that is both removed and added is one that the diff happened to align otherwise.
  return digestOf(
    [...gains].flatMap(([line, gain]) => (gain === 0 ? [] : `${gain} ${line}`)).sort(),
  );
}
