import { type RevisionFacts, withFork } from "../../../contract/jobs/index.ts";
import type { GateVerdict } from "../../../contract/views/tasks.ts";
import { pullName, short } from "../../../contract/words.ts";
import { table } from "../../../storage/table.ts";
import { record, type Tx } from "../../kernel/index.ts";
import { lineOf, type Task, updateTask } from "../tasks/index.ts";
import { touchDependants } from "./graph.ts";

/** A commit submitted for a task. */
export interface Revision {
  readonly task: string;
  readonly sha: string;
  /** The commit that its review and approvals are bound to: itself, unless Sluice rebased it. */
  readonly judged_as: string;
  readonly facts: RevisionFacts;
  readonly verdicts: readonly GateVerdict[];
  /** Sluice tried to bring it up to date with its base, and met these conflicts. */
  readonly conflicts: readonly string[] | null;
  readonly created_at: number;
}

export const revisions = table<Revision, "task" | "sha">("revisions", {
  key: ["task", "sha"],
  json: ["facts", "verdicts", "conflicts"],
  isCached: true,
});

export function findRevision(
  tx: Tx,
  task: Task,
  sha: string | null = task.published,
): Revision | undefined {
  return sha === null ? undefined : revisions.get(tx, task.id, sha);
}

export function listRevisions(tx: Tx, task: Task, limit: number): Revision[] {
  return revisions.list(tx, "WHERE task = ? ORDER BY created_at DESC LIMIT ?", task.id, limit);
}

export function recordVerdicts(tx: Tx, revision: Revision, verdicts: readonly GateVerdict[]): void {
  revisions.update(tx, revision, { verdicts });
}

/** Notes what the task's branch now holds. */
export function recordPublished(tx: Tx, task: Task, facts: RevisionFacts, judgedAs?: string): Task {
  const { sha } = facts;
  const earlier = findRevision(tx, task, sha);
  // The same commit is another change once it is compared with another base.
  const isAsBefore = earlier?.facts.merge_base === facts.merge_base;
  const judgedAfresh = earlier ? `${sha}+${facts.merge_base}` : sha;
  revisions.put(tx, {
    task: task.id,
    sha,
    facts,
    judged_as: isAsBefore ? earlier.judged_as : (judgedAs ?? judgedAfresh),
    verdicts: [],
    conflicts: null,
    created_at: tx.now,
  });
  touchDependants(tx, task);
  tx.touch("remote", task.project);
  tx.touch("task", task.id);

  // Its line passes over a task whose head is not described.
  if (task.state === "landing") tx.touch("line", lineOf(task));

  const pull = task.pull ? ` (${pullName(task.pull)})` : "";
  if (judgedAs === undefined)
    record(tx, "task_submitted", `${task.name} submitted ${short(sha)}${pull}.`, { task: task.id });
  return updateTask(tx, task, { published: sha, forks: withFork(task.forks, facts.merge_base) });
}

/** The base has moved since the host described this revision. */
export function recordBaseMove(
  tx: Tx,
  revision: Revision,
  seen: Pick<RevisionFacts, "base_sha" | "conflicts" | "is_adrift">,
): void {
  const isUntroubled = ({ conflicts, is_adrift }: typeof seen) =>
    conflicts.length === 0 && !is_adrift;
  if (isUntroubled(seen) && isUntroubled(revision.facts)) return;
  const facts = { ...revision.facts, ...seen };
  revisions.update(tx, revision, {
    facts,
    ...(seen.conflicts.length === 0 && { conflicts: null }),
  });
  tx.touch("task", revision.task);
}

/** What a change is compared with is no longer the same, so it must be described and judged anew. */
export function forgetRevision(tx: Tx, task: Task): void {
  revisions.remove(tx, "WHERE task = ? AND sha = ?", task.id, task.published);
  tx.touch("task", task.id);
}

/** One from before an upgrade has had none of the newer checks, so a host must describe it again. */
export function isDescribed(revision: Revision | undefined): boolean {
  return revision !== undefined && revision.facts.message !== "";
}
