import { NewTests, OldTests, type ResultOf } from "../../../contract/jobs/index.ts";
import type { GateName } from "../../../contract/views/tasks.ts";
import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";
import type { Failure } from "../remote/index.ts";
import type { Task } from "../tasks/index.ts";
import { approverOf, isSecondPerson, needsSecondPerson, type Revision } from "../work/index.ts";

export interface Approval {
  readonly by: string;
  /** As `approverOf` gives it. */
  readonly approver?: string | null;
  readonly at: number;
  readonly waived: readonly GateName[];
  /** It permits a merge. `disarm` takes that back and leaves the waivers. */
  readonly permits: boolean;
}

/** What has been learned about one commit of a task. */
interface Evidence {
  /** It failed once merged with a newer base. */
  readonly candidate?: Failure;
  /** What the runs for its `proof` found, under the check with this id. */
  readonly proof?: {
    readonly check: string;
    readonly old_tests?: OldTests;
    readonly new_tests?: NewTests;
  };
  /** What the `commit-msg` hook said of the message with this digest. */
  readonly message?: Omit<ResultOf<"message">, "kind"> & { readonly digest: string };
  /** Someone asked for its review, whatever the other gates say. */
  readonly wants_review?: boolean;
  readonly owes_report?: boolean;
  /** The Tech lead was told that it passed. */
  readonly is_announced?: boolean;
  /** These three are bound to the commit that a revision is judged as. */
  readonly approvals?: readonly Approval[];
  readonly was_offered?: boolean;
  /** What a host found in the worktree after the latest approval. */
  readonly look?: { readonly after: string; readonly edits: ResultOf<"look">["edits"] };
  /** What was last published about it as the forge's status, and in the description. */
  readonly reported?: string;
  readonly described?: string;
}

const evidence = table<{ task: string; sha: string; found: Evidence }, "task" | "sha">("evidence", {
  key: ["task", "sha"],
  json: ["found"],
  isCached: true,
});

type Commit = Pick<Revision, "task" | "sha">;

export function readEvidence(tx: Tx, { task, sha }: Commit): Evidence {
  return evidence.get(tx, task, sha)?.found ?? {};
}

export function addEvidence(tx: Tx, commit: Commit, more: Evidence): void {
  evidence.put(tx, {
    task: commit.task,
    sha: commit.sha,
    found: { ...readEvidence(tx, commit), ...more },
  });
}

/** The commit that a revision is judged as, which holds the evidence that outlives a rebase. */
export function changeOf({ task, judged_as }: Revision): Pick<Revision, "task" | "sha"> {
  return { task, sha: judged_as };
}

export function readApprovals(tx: Tx, revision: Revision): readonly Approval[] {
  return readEvidence(tx, changeOf(revision)).approvals ?? [];
}

export function writeApprovals(tx: Tx, revision: Revision, approvals: readonly Approval[]): void {
  addEvidence(tx, changeOf(revision), { approvals });
  tx.touch("task", revision.task);
}

export function addApproval(
  tx: Tx,
  revision: Revision,
  by: string,
  waived: readonly GateName[],
  approver: string | null = approverOf(tx.caller),
): void {
  writeApprovals(tx, revision, [
    ...readApprovals(tx, revision),
    { by, approver, at: tx.now, waived, permits: true },
  ]);
}

/** The approvals that let the revision merge. */
export function listPermits(tx: Tx, task: Task, revision: Revision): Approval[] {
  const needsSecond = needsSecondPerson(tx, task);
  return readApprovals(tx, revision).filter(
    ({ permits, approver }) => permits && (!needsSecond || isSecondPerson(task, approver)),
  );
}

interface EarlySignOff {
  readonly task: string;
  readonly signed_by: string;
  readonly approver: string | null;
  readonly sha: string | null;
}

/** A sign-off that came before a host had described the head, which then gets the approval. */
export const earlySignOffs = table<EarlySignOff, "task">("early_sign_offs", {
  key: ["task"],
  isCached: true,
});
