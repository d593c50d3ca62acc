import type { Receipt } from "../../../contract/views/tasks.ts";
import { assertFound, findPerson, type Tx } from "../../kernel/index.ts";
import { readApprovals, reviewPrefix, reviews, showProof } from "../gates/index.ts";
import { listLaunches, listTaskSessions } from "../sessions/index.ts";
import type { Task } from "../tasks/index.ts";
import { armedBy, findRevision } from "../work/index.ts";
import { candidateOf } from "./candidate.ts";
import { buildOf, type Landing } from "./store.ts";

export function writeReceipt(
  tx: Tx,
  landing: Landing,
  task: Task,
  mergedSha: string,
  beforeSha: string,
): Receipt {
  const revision = assertFound(findRevision(tx, task), "a merged revision");
  const passed = reviews
    .list(tx, "WHERE task = ?", task.id)
    .filter(({ name }) => name.startsWith(reviewPrefix(revision)));
  const modelsOf = (sessions: string[]) => [
    ...new Set(sessions.flatMap((id) => listLaunches(tx, id, 100).map(({ model }) => model))),
  ];
  const authors = listTaskSessions(tx, task.id).filter(({ role }) => role !== "reviewer");

  return {
    landing: landing.id,
    head: revision.sha,
    base_sha: buildOf(landing).base_sha,
    before_sha: beforeSha,
    candidate: candidateOf(landing).sha,
    merged_sha: mergedSha,
    train: landing.passengers.map((each) => each.task).filter((id) => id !== task.id),
    gates: [...revision.verdicts],
    checks: [...landing.checks],
    proof: showProof(tx, revision) ?? undefined,
    review:
      passed.length === 0
        ? null
        : {
            models: modelsOf(passed.map(({ session }) => session)),
            findings: passed.flatMap(({ findings }) => findings),
          },
    approvals: readApprovals(tx, revision).map(({ by, at, waived }) => ({
      by,
      at,
      waived: [...waived],
    })),
    armed_by: armedBy(tx, task),
    requested_by: findPerson(tx, task.requested_by)?.name,
    models: modelsOf(authors.map(({ id }) => id)),
    usage: task.usage,
    merged_at: tx.now,
  };
}
