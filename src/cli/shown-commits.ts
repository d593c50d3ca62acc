import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { reasonOf } from "./errors.ts";
import { readJsonFile, writeJsonFile } from "./json-file.ts";
import { homePath } from "./paths.ts";

// The commit of each task that this user last saw, which is the one that an approval is for.
// A task has a file of its own, so two commands at once never undo each other's note.

const FOLDER = "shown";
const KEPT_MS = 90 * 86_400_000;

export interface Shown {
  readonly task: string | null;
  readonly sha: string | null;
}

function fileOf(task: string): string {
  return homePath(FOLDER, `${encodeURIComponent(task)}.json`);
}

/** An agent may share its user's home, and what one of them reads the other has not seen. */
function isAgent(): boolean {
  return Boolean(process.env.SLUICE_ROLE);
}

export function findShownCommit(task: string): string | undefined {
  const sha = isAgent() ? undefined : readJsonFile(fileOf(task));
  return typeof sha === "string" ? sha : undefined;
}

function forgetOldNotes(): void {
  for (const name of readdirSync(homePath(FOLDER))) {
    const file = join(homePath(FOLDER), name);
    const writtenAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (writtenAt < Date.now() - KEPT_MS) rmSync(file, { force: true });
  }
}

/** Looking must work on a full or read-only disk too, so a failure here is only a warning. */
export function noteShown(shown: readonly Shown[]): void {
  const commits = shown.flatMap(({ task, sha }) => (task && sha ? { task, sha } : []));
  if (commits.length === 0 || isAgent()) return;
  try {
    for (const { task, sha } of commits) writeJsonFile(fileOf(task), sha);
    forgetOldNotes();
  } catch (error) {
    console.error(
      `Cannot note in ${homePath(FOLDER)} which commit you saw: ${reasonOf(error)}. Approve with --sha.`,
    );
  }
}
