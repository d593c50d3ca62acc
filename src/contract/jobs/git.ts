import * as z from "zod";
import { Branch, Id, Sha } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { Commit, Log, Preparation, Problem, Repository, RevisionFacts } from "./repository.ts";

const Paths = z.array(z.string().max(4_096)).max(LIMITS.diff_files);

/** Reach a project's repository and forge, and find its base. */
export const VerifySpec = z.object({
  kind: z.literal("verify"),
  repository: Repository,
  base: Branch.nullable(),
});
export const BranchRules = z.object({
  /** Null when the rules could not be read, which is not the same as none. */
  is_protected: z.boolean().nullable(),
  required_checks: z.array(z.string().max(300)).max(LIMITS.list_entries),
  required_approvals: z.number(),
  requires_up_to_date: z.boolean(),
  /** Only named identities may move the base. */
  restricts_pushes: z.boolean(),
});
export type BranchRules = z.infer<typeof BranchRules>;
export const VerifyResult = z.object({
  kind: z.literal("verify"),
  base: Branch,
  base_sha: Sha,
  /** `repo` is a checkout with files, so it can serve as the source of `copy`. */
  is_checkout: z.boolean(),
  has_xcode_project: z.boolean(),
  /** The base holds a workflow or other configuration for the forge's CI, or has had checks. */
  has_forge_ci: z.boolean(),
  rules: BranchRules.nullable(),
});

/** Push a task's head to its branch, open its pull request if it has none, and describe it. */
export const PublishSpec = z.object({
  kind: z.literal("publish"),
  repository: Repository,
  base: Branch,
  branch: Branch,
  head: Commit,
  /** What the branch held when last seen. A push never overwrites any other commit. */
  published: Sha.nullable(),
  title: z.string(),
  body: z.string(),
});
export const Pull = z.object({ number: z.number(), url: z.string().max(1_000) });
export type Pull = z.infer<typeof Pull>;
export const PublishResult = z.object({
  kind: z.literal("publish"),
  outcome: z.discriminatedUnion("state", [
    z.object({ state: z.literal("published"), facts: RevisionFacts, pull: Pull.nullable() }),
    /** The branch holds a commit that is neither `published` nor an ancestor of the head. */
    z.object({ state: z.literal("branch_moved"), sha: Sha }),
  ]),
});

/** Describe the tip of a branch that Sluice did not push. */
export const InspectSpec = z.object({
  kind: z.literal("inspect"),
  repository: Repository,
  base: Branch,
  branch: Branch,
});
export const InspectResult = z.object({
  kind: z.literal("inspect"),
  /** Null when there is no such branch. */
  facts: RevisionFacts.nullable(),
});

/** Bring a published branch up to date with its base, under a lease on `head`. */
export const RefreshSpec = z.object({
  kind: z.literal("refresh"),
  repository: Repository,
  base: Branch,
  head: Commit,
  method: z.enum(["merge", "rebase"]),
  /** Rebase only the commits after this one: the head of a parent that was squashed. */
  fork: Sha.nullable(),
});
export const RefreshResult = z.object({
  kind: z.literal("refresh"),
  outcome: z.discriminatedUnion("state", [
    z.object({ state: z.literal("refreshed"), facts: RevisionFacts }),
    z.object({ state: z.literal("conflict"), files: Paths }),
    z.object({ state: z.literal("branch_moved"), sha: Sha }),
  ]),
});

/** Create `branch` at the tip of `from`, with `revert` undone on top. An existing one is kept. */
export const BranchSpec = z.object({
  kind: z.literal("branch"),
  repository: Repository,
  branch: Branch,
  from: Branch,
  /** Undo everything that `after` has and `before` lacks. */
  revert: z.object({ before: Sha, after: Sha, message: z.string() }).nullable(),
});
export const BranchResult = z.object({
  kind: z.literal("branch"),
  /** Null when the revert conflicts. */
  sha: Sha.nullable(),
});

/** Run a command on a clean checkout of one commit. */
export const CheckSpec = z.object({
  kind: z.literal("check"),
  repository: Repository,
  preparation: Preparation,
  commit: Commit,
  command: z.string(),
  timeout_ms: z.number(),
  /** A landing waits for it, so it goes before other checks. */
  is_urgent: z.boolean(),
});
export const CheckResult = z.object({
  kind: z.literal("check"),
  passed: z.boolean(),
  /** The command that ran last. A setup that the commit broke is the commit's failure. */
  step: z.enum(["setup", "check"]),
  timed_out: z.boolean(),
  /** Redacted: the first errors and the end of the output. */
  log: Log,
  duration_ms: z.number(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** Commit what a task's worktree holds, and push it to `checkpoint`. */
export const CheckpointSpec = z.object({
  kind: z.literal("checkpoint"),
  repository: Repository,
  task: Id,
  checkpoint: Branch,
});
export const CheckpointResult = z.object({
  kind: z.literal("checkpoint"),
  /** Null when this machine has nothing of the task. */
  sha: Sha.nullable(),
});

/** Remove an ended task's worktree, once a ref of the mirror reaches all its work. */
export const CleanSpec = z.object({
  kind: z.literal("clean"),
  repository: Repository,
  task: Id,
  /** The head that merged, if one did. */
  merged_head: Sha.nullable(),
  /** Branches of the remote to delete, each only while it still holds that commit. */
  branches: z.array(Commit),
});
export const CleanResult = z.object({
  kind: z.literal("clean"),
  /** Why the worktree was kept, if it was. */
  kept: Problem.nullable(),
  /** A commit of the worktree that is later than `merged_head`, and so did not land. */
  unlanded: Sha.nullable(),
});

/** The diff of a commit against the commit `from`, cut to size. */
export const DiffSpec = z.object({
  kind: z.literal("diff"),
  repository: Repository,
  from: Sha,
  commit: Commit,
});
export const DiffResult = z.object({
  kind: z.literal("diff"),
  diff: z.string().max(LIMITS.diff_chars),
  truncated: z.boolean(),
});
