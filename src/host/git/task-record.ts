import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Repository, withFork } from "../../contract/jobs/index.ts";
import { listRecords, readRecord, writeRecord } from "../disk/files.ts";
import type { HostPaths } from "../home/paths.ts";
import type { Mirror } from "./mirror.ts";
import type { SetupOutput } from "./setup-output.ts";

/** What the host knows of a worktree. It lies outside, where the agent cannot edit it. */
export interface TaskRecord {
  readonly task: string;
  readonly repository: Repository;
  readonly branch: string;
  readonly port: number;
  /** `copy` and `setup` have succeeded. */
  readonly is_prepared: boolean;
  readonly setup?: SetupOutput;
  /** The store's entry whose packages it has, and where. The name is null while they change. */
  readonly installed?: {
    readonly name: string | null;
    readonly folders: readonly string[];
    /** Each with its `stampOf`, as it was put there. */
    readonly files: Readonly<Record<string, string>>;
  };
  /** The tips of the base that the worktree has been shown. */
  readonly shown?: readonly string[];
  /** The commit that held all of its files when they were last saved. */
  readonly saved?: string;
  /** It has been saved since it was last entered. */
  readonly is_at_rest?: boolean;
  /** The files that a person has edited there, and that its agent has yet to hear of. */
  readonly untold?: readonly string[];
  /** The remote refused its commits, so none of them may be offered again. */
  readonly is_refused?: boolean;
  /** The task is over, but its worktree could not be removed yet. */
  readonly ended?: { readonly merged_head: string | null };
}

export function findTaskRecord(paths: HostPaths, task: string): TaskRecord | undefined {
  return readRecord(join(paths.tasks, `${task}.json`));
}

export function listTaskRecords(paths: HostPaths): TaskRecord[] {
  return listRecords(paths.tasks);
}

export function saveTaskRecord(paths: HostPaths, record: TaskRecord): void {
  writeRecord(join(paths.tasks, `${record.task}.json`), record);
}

export function removeTaskRecord(paths: HostPaths, task: string): void {
  rmSync(join(paths.tasks, `${task}.json`), { force: true });
}

export function updateTaskRecord(
  paths: HostPaths,
  task: string,
  changes: Partial<TaskRecord>,
): void {
  const record = findTaskRecord(paths, task);
  if (record) saveTaskRecord(paths, { ...record, ...changes });
}

/** The commits of the base that a task may be built on. A launch whose result was lost knew more. */
export function forksOf(
  { context }: Mirror,
  { task, forks }: { task: string; forks: readonly string[] },
): string[] {
  return [...forks, ...(findTaskRecord(context.paths, task)?.shown ?? [])];
}

/** It goes before the latest, which stays the tip that the worktree was last shown. */
export function rememberFork({ context }: Mirror, task: string, sha: string): void {
  const shown = findTaskRecord(context.paths, task)?.shown ?? [];
  updateTaskRecord(context.paths, task, {
    shown: withFork(withFork(shown, sha), shown.at(-1) ?? sha),
  });
}

const MOST_UNTOLD = 30;

export function noteEdits(paths: HostPaths, task: string, files: readonly string[]): void {
  const untold = [...new Set([...(findTaskRecord(paths, task)?.untold ?? []), ...files])];
  updateTaskRecord(paths, task, { untold: untold.slice(0, MOST_UNTOLD) });
}

export function takeUntoldEdits(paths: HostPaths, task: string): string[] {
  const { untold = [] } = findTaskRecord(paths, task) ?? {};
  if (untold.length === 0) return [];
  updateTaskRecord(paths, task, { untold: [] });
  return [
    `A person has edited these files since your last turn: ${JSON.stringify(untold)}. Read them again, and keep those edits unless you are told otherwise.`,
  ];
}
