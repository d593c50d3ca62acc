import type {
  BranchRules,
  ForgeCheck,
  MergeMethod,
  Pull,
  PullState,
} from "../../contract/jobs/index.ts";
import type { Finding } from "../doctor/finding.ts";
import type { Tracker } from "../trackers/tracker.ts";

/** A pull request without its conversation, which costs more to read. */
export type PullSummary = Omit<PullState, "comments" | "changes_requested_by" | "approvals">;

export interface MergeRequest {
  readonly pull: number;
  readonly head: string;
  readonly method: MergeMethod;
  readonly message: string;
}

export type MergeAnswer =
  | { readonly state: "merged"; readonly sha: string }
  | { readonly state: "head_moved" }
  /** `not_ready`: the forge is still working out whether it can. `refused`: a rule forbids it. */
  | { readonly state: "not_ready" | "refused"; readonly reason: string };

export type RerunAnswer = "started" | "too_early" | "refused";

export interface Rules extends BranchRules {
  /** Checks must pass, though the rule names none of them. */
  readonly requires_unnamed_checks?: boolean;
}

/** How this machine would merge. */
export interface MergePlan {
  readonly base: string;
  readonly method: MergeMethod;
  /** Its git signs commits. */
  readonly signs: boolean;
}

/**
 * What a forge adds to plain git. Every method throws a `HostError` when the forge is down, limits
 * the rate or answers nonsense, so that such an answer is never taken for a verdict.
 */
export interface Forge {
  rules(base: string): Promise<Rules>;
  /** What the token lacks, each with its fix. */
  examineToken(base: string): Promise<Finding[]>;
  /** The settings and rules that would stop a merge, each with its fix. */
  examineRules(plan: MergePlan): Promise<Finding[]>;
  /** The open pull request from a branch of this repository. */
  findPull(branch: string): Promise<Pull | undefined>;
  openPull(pull: { branch: string; base: string; title: string; body: string }): Promise<Pull>;
  editPull(
    pull: number,
    change: { title?: string; body?: string; base?: string; state?: "closed" },
  ): Promise<void>;
  pull(number: number): Promise<PullSummary | undefined>;
  /** Those of these pull requests that exist, in as few requests as the forge allows. */
  pulls(numbers: readonly number[]): Promise<PullState[]>;
  /** The latest run of every check on a commit, but for Sluice's own verdict. */
  checks(sha: string): Promise<ForgeCheck[]>;
  setVerdict(sha: string, state: "pending" | "success" | "failure", summary: string): Promise<void>;
  merge(request: MergeRequest): Promise<MergeAnswer>;
  /** `started` if any of these runs was started again. */
  rerun(runs: readonly string[]): Promise<RerunAnswer>;
  readonly tracker: Tracker;
}
