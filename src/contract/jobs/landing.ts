import * as z from "zod";
import { Branch, Id, Sha } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { Author, Commit, Forks, NamedPaths, Problem, Repository } from "./repository.ts";

export const MergeMethod = z.enum(["squash", "merge", "rebase"]);
export type MergeMethod = z.infer<typeof MergeMethod>;

export function landingBranch(landing: string): string {
  return `sluice/land/${landing}`;
}

/** A task aboard a landing. */
export const Passenger = z.object({
  task: Id,
  head: Commit,
  pull: z.number().nullable(),
  /** The message of its squash or merge commit, trailers included. */
  message: z.string(),
  author: Author.optional(),
});
export type Passenger = z.infer<typeof Passenger>;

/**
 * Make a candidate from the base's tip and each head in order, and publish it create-only as the
 * landing's branch. If that branch exists, report the candidate that it holds.
 */
export const BuildSpec = z.object({
  kind: z.literal("build"),
  repository: Repository,
  landing: Id,
  base: Branch,
  /** `fast_forward` keeps the one head as it is where it contains the base, and else merges. */
  method: z.enum([...MergeMethod.options, "fast_forward"]),
  /** Each with the commit against which its change was judged. */
  passengers: z.array(Passenger.extend({ forks: Forks, judged_from: Sha })),
  /** The last commit that was known to be on the base. */
  last_seen: Sha.nullable(),
});
export const BuildResult = z.object({
  kind: z.literal("build"),
  base_sha: Sha,
  base_tree: Sha,
  /** The base no longer holds `last_seen`. */
  is_rewritten: z.boolean(),
  /** Why the remote would not take the candidate's branch. Nothing was published then. */
  refusal: Problem.optional(),
  /** The candidate after each task that is in it; the last is the candidate. May be empty. */
  steps: z.array(z.object({ task: Id, sha: Sha, tree: Sha })).max(LIMITS.train_tasks),
  left_out: z
    .array(
      z.object({
        task: Id,
        /**
         * - `conflict`: it conflicts with the base.
         * - `adrift`: it would bring back commits that the base has lost.
         * - `changed`: on this base, its change is not the one that was judged.
         * - `empty`: the base has all of its change.
         * - `train_conflict`: one of these is true only after a task ahead of it.
         */
        cause: z.enum(["conflict", "adrift", "changed", "empty", "train_conflict"]),
        files: NamedPaths,
      }),
    )
    .max(LIMITS.train_tasks),
});
export type BuildResult = z.infer<typeof BuildResult>;

/**
 * Move the base from `base_sha` to the candidate, and settle by observation. Safe to repeat on
 * any machine. Any answer but `landed` comes only after the landing is fenced at the remote.
 */
export const LandSpec = z.object({
  kind: z.literal("land"),
  repository: Repository,
  landing: Id,
  base: Branch,
  base_sha: Sha,
  method: BuildSpec.shape.method,
  /** In order, each with the candidate's commit and tree after it. */
  passengers: z.array(Passenger.extend({ sha: Sha, tree: Sha })),
  /** A check of the forge's that is failing or running on a head stops its merge. */
  heeds_checks: z.boolean(),
  /** Do not move the base: fence the landing, and report whether it had landed already. */
  cancel: z.boolean(),
});
export const LandResult = z.object({
  kind: z.literal("land"),
  /**
   * - `void`: the base or a head moved, or it was cancelled.
   * - `blocked`: a person must act, as on a dirty checkout or a missing approval.
   * - `mismatch`: the forge merged, but the base's tree is not the tested one.
   */
  state: z.enum(["landed", "void", "blocked", "mismatch"]),
  /** The tasks now on the base. A forge can merge part of a train. */
  merged: z.array(z.object({ task: Id, sha: Sha })).max(LIMITS.train_tasks),
  reason: Problem.nullable(),
  /** The task that a forge would not merge, and whether trying again cannot change that. */
  refused: z.object({ task: Id, is_final: z.boolean() }).optional(),
});
export type LandResult = z.infer<typeof LandResult>;

/** Delete the branch of a landing that is over. */
export const DiscardSpec = z.object({
  kind: z.literal("discard"),
  repository: Repository,
  landing: Id,
});
export const DiscardResult = z.object({ kind: z.literal("discard") });
