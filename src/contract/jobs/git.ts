import * as z from "zod";
import { Branch, Id, Sha } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import {
  Commit,
  Flaws,
  Forks,
  Log,
  NamedPaths,
  Paths,
  Preparation,
  Problem,
  Repository,
  RevisionFacts,
} from "./repository.ts";
import { NewTests, OldTests, ProofPart, TestPlace, TestSummary } from "./tests.ts";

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
  /** The tip of `branch` that the head accounts for. A push never overwrites any other. */
  synced: Sha.nullable(),
  task: Id,
  forks: Forks,
  cleared: z.array(z.string()),
  /** Values from these files are secrets too. */
  copy: Preparation.shape.copy,
  /** Of the pull request. Where null, the commits' own message is used. */
  title: z.string().nullable(),
  body: z.string().nullable(),
  /** The title where those commits only name their files. */
  name: z.string().nullable().default(null),
});
export const Pull = z.object({ number: z.number(), url: z.string().max(1_000) });
export type Pull = z.infer<typeof Pull>;
export const PublishResult = z.object({
  kind: z.literal("publish"),
  outcome: z.discriminatedUnion("state", [
    z.object({ state: z.literal("published"), facts: RevisionFacts, pull: Pull.nullable() }),
    /** The branch moved, or the base was rewritten. The worktree must take that in first. */
    z.object({ state: z.literal("outdated") }),
    z.object({ state: z.literal("flawed"), flaws: Flaws }),
    /** The remote takes no such commit, or else no push to this branch at all. */
    z.object({ state: z.literal("refused"), reason: Problem, is_for_content: z.boolean() }),
  ]),
});

/** Find out which tasks the bases really hold. */
export const AuditSpec = z.object({
  kind: z.literal("audit"),
  repository: Repository,
  bases: z.array(Branch),
  /** What is believed to have merged: each the change that leads from `before` to `sha`. */
  merged: z.array(z.object({ task: Id, base: Branch, before: Sha.nullable(), sha: Sha })),
});

export const AuditResult = z.object({
  kind: z.literal("audit"),
  tips: z.array(Commit),
  /** The newest commits whose trailer names a task. */
  landed: z.array(z.object({ task: Id, sha: Sha })),
  /** Those of `merged` whose commit has left the base, with the one that now holds the change. */
  moved: z.array(z.object({ task: Id, sha: Sha.nullable() })),
});

/** Describe the tip of a branch that Sluice did not push. */
export const InspectSpec = z.object({
  kind: z.literal("inspect"),
  repository: Repository,
  forks: Forks,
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
  /** A head that is adrift is always rebased, since a merge would keep what the base lost. */
  method: z.enum(["merge", "rebase"]),
  forks: Forks,
  /** The commit against which its change was judged. */
  judged_from: Sha,
  /** No machine that matches the project's `runs_on` could take it, so none of its tools may run. */
  is_unfit_machine: z.boolean().optional(),
});
export const RefreshResult = z.object({
  kind: z.literal("refresh"),
  outcome: z.discriminatedUnion("state", [
    z.object({ state: z.literal("refreshed"), facts: RevisionFacts, is_same_change: z.boolean() }),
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
  /** Where the branch leaves `from`. */
  fork: Sha,
});

export const CheckTerms = z.object({
  repository: Repository,
  preparation: Preparation,
  commit: Commit,
  /** Shown as `origin/<branch>` and `SLUICE_BASE_SHA`. */
  base: Commit,
  command: z.string(),
  timeout_ms: z.number(),
  /** Globs of the JUnit files that the command writes. */
  reports: z.array(z.string()).default([]),
  /** The tests that are known to be flaky. With null, a failure is not run again. */
  flaky: z.array(z.string()).nullable().default(null),
});
export type CheckTerms = z.infer<typeof CheckTerms>;

/** Run a command on a clean checkout of one commit. */
export const CheckSpec = CheckTerms.extend({
  kind: z.literal("check"),
  /** A landing waits for it, so it goes before other checks. */
  is_urgent: z.boolean(),
  /** The commit is a task's own, and the result says what more its proof takes. */
  is_head: z.boolean().default(false),
  /** Report a failure at once, as `is_doubted`. Asked again, the host goes on to confirm it. */
  is_hasty: z.boolean().default(false),
  /** They failed on a longer candidate, so they are tried first, for at most `first_ms`. */
  first: z.array(TestPlace).default([]),
  first_ms: z.number().default(0),
});
export const CheckResult = z.object({
  kind: z.literal("check"),
  passed: z.boolean(),
  /** The command that ran last. A setup that the commit broke is the commit's failure. */
  step: z.enum(["install", "setup", "check"]),
  timed_out: z.boolean(),
  /** The tracked files that a check changed, and that kept it from passing. */
  changed: NamedPaths,
  /** Redacted: the first errors and the end of the output. */
  log: Log,
  duration_ms: z.number(),
  /** Null in a result that an earlier version left on its host. */
  tests: TestSummary.nullable().default(null),
  /** The files of the tests that `tests` calls racy. */
  racy_files: NamedPaths.default([]),
  to_prove: z.array(ProofPart).max(2).default([]),
  /** It failed once, and may have done so by chance. */
  is_doubted: z.boolean().default(false),
  /** The failed tests, if their runner can run them alone. */
  rerunnable: z.array(TestPlace).max(LIMITS.tests_named).default([]),
  /** The files of the failed tests, and those that they load. */
  concerned: NamedPaths.default([]),
  /** The commit of the base that it was shown, if the check's commands read the base. */
  read_base: Sha.nullable().default(null),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** Run the tests of a head that has passed and those of its base, each on the other's source. */
export const ProofSpec = CheckTerms.extend({
  kind: z.literal("proof"),
  part: ProofPart,
  prove: z.boolean(),
});
export const ProofResult = z.object({
  kind: z.literal("proof"),
  found: z.discriminatedUnion("part", [OldTests, NewTests]),
});
export type ProofResult = z.infer<typeof ProofResult>;
