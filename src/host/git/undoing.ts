import { Flaw } from "../../contract/jobs/index.ts";
import { type Change, type Hunk, isEdit, listChanges, listHunks, namesOf } from "./diff.ts";
import { flaw } from "./flaw.ts";
import { type Fork, ownRange } from "./fork.ts";
import { hasCommit, isAncestor, listCommits } from "./history.ts";
import type { Mirror } from "./mirror.ts";

const REVERTS = /This reverts (?:commit )?([0-9a-f]{7,64})/g;

/**
 * Finds edits that exactly undo what the base gained while the task ran. `git reset --soft` onto a
 * newer base makes them, and so does settling a conflict with "ours".
 */
export async function findUndoing(
  mirror: Mirror,
  fork: Fork,
  files: readonly Change[],
): Promise<Flaw[]> {
  const undone = new Map<string, Change>();
  const own = new Map(files.map((file) => [file.old_path ?? file.path, file]));
  for (const older of fork.foreign) {
    if (older === fork.sha || !(await isLeftBehind(mirror, fork, older))) continue;
    for (const gained of await listChanges(mirror, older, fork.sha)) {
      const edit = own.get(gained.path);
      if (edit && (await undoes(mirror, fork, edit, gained))) undone.set(gained.path, edit);
    }
  }
  if (undone.size === 0) return [];

  for (const path of await listReverted(mirror, fork)) undone.delete(path);
  return [...undone].map(([path, { old_blob }]) =>
    flaw(
      "undoes_base",
      [path, old_blob],
      `It undoes what the base's newer commits did to ${path}. Bring that back, or use \`git revert\` if it is meant.`,
    ),
  );
}

async function undoes(mirror: Mirror, fork: Fork, edit: Change, gained: Change): Promise<boolean> {
  const isRestored =
    edit.path === (gained.old_path ?? gained.path) &&
    edit.blob === gained.old_blob &&
    edit.mode === gained.old_mode;
  if (isRestored || !isEdit(edit) || !isEdit(gained)) return isRestored;
  const [ours = [], theirs = []] = await Promise.all(
    [edit, gained].map(({ old_blob, blob }) => listHunks(mirror, old_blob, blob)),
  );

  const settled = await listSettledLines(mirror, fork, edit.path);
  return theirs.some((hunk) => ours.some((own) => reverses(own, hunk, settled)));
}

/** The lines written since the head last took in the base, and so with the base's lines in sight. */
async function listSettledLines(mirror: Mirror, fork: Fork, path: string): Promise<string[]> {
  const merge = (await listCommits(mirror, ownRange(fork))).findLast(
    ({ parents }) => parents.length > 1,
  );
  if (merge === undefined) return [];
  const since = (await listChanges(mirror, `${merge.sha}^`, fork.head)).find(
    (each) => each.path === path,
  );
  if (since === undefined || !isEdit(since)) return [];
  const hunks = (await listHunks(mirror, since.old_blob, since.blob)) ?? [];
  return hunks.flatMap(({ added }) => added);
}

/** The task's own lines may stand right beside the undone ones, and then share their hunk. */
function reverses(own: Hunk, gained: Hunk, settled: readonly string[]): boolean {
  const isThere = gained.to >= own.from - 1 && gained.to <= own.from + own.removed.length + 1;
  const hasAll = (lines: readonly string[], wanted: readonly string[]) =>
    wanted.every((line) => lines.includes(line));
  if (!isThere || !hasAll(own.removed, gained.added) || !hasAll(own.added, gained.removed))
    return false;
  if (gained.removed.length > 0) return wordsOf([...gained.removed, ...gained.added]).length > 0;
  // Lines that were rewritten to settle a conflict, or merged with the task's own, are not lost.
  if (own.added.some((line) => settled.includes(line))) return false;
  const ourWords = new Set(wordsOf(own.added));
  const isLost = wordsOf(gained.added).some((word) => !ourWords.has(word));
  return own.removed.length === gained.added.length && isLost;
}

function wordsOf(lines: readonly string[]): string[] {
  return lines.flatMap((line) => line.match(/[\w\x80-\xff]+/g) ?? []);
}

/** The files of the commits that the head says it reverts. */
async function listReverted(mirror: Mirror, fork: Fork): Promise<string[]> {
  const messages = (await listCommits(mirror, ownRange(fork)))
    .map(({ message }) => message)
    .join("\n");
  const paths: string[] = [];
  for (const [, sha = ""] of messages.matchAll(REVERTS)) {
    if (await hasCommit(mirror, sha))
      paths.push(...(await listChanges(mirror, `${sha}^`, sha)).flatMap(namesOf));
  }
  return paths;
}

/** The base went on from it to where the head begins, or was rewritten to get there. */
async function isLeftBehind(mirror: Mirror, { sha, tip }: Fork, older: string): Promise<boolean> {
  if (!(await hasCommit(mirror, older))) return false;
  return (await isAncestor(mirror, older, sha)) || !(await isAncestor(mirror, older, tip));
}
