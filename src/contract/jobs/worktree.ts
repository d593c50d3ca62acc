import * as z from "zod";
import { Id, Sha } from "../ids.ts";
import { WorktreePlace, WorktreeState } from "./launch.ts";
import { Commit, NamedPaths, Problem, Repository, SetAside } from "./repository.ts";

/** Take in what its branch and its base have become, and commit what a task's worktree holds. */
export const CollectSpec = z.object({
  kind: z.literal("collect"),
  place: WorktreePlace,
  /** It fails unless the checkpoint is pushed. */
  needs_checkpoint: z.boolean(),
});

export const CollectResult = z.object({ kind: z.literal("collect"), worktree: WorktreeState });

/** Say what has been done in a task's worktree since its last launch, and change nothing. */
export const LookSpec = z.object({
  kind: z.literal("look"),
  repository: Repository,
  task: Id,
  left_at: Sha,
});

export const LookResult = z.object({
  kind: z.literal("look"),
  edits: z.object({ tree: Sha, files: NamedPaths }).nullable(),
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

/** Push work that was set aside to a branch, since this machine's disk will not last. */
export const PushKeptSpec = z.object({
  kind: z.literal("push_kept"),
  place: WorktreePlace,
  ref: SetAside.shape.ref,
});

export const PushKeptResult = z.object({
  kind: z.literal("push_kept"),
  outcome: z.union([z.object({ branch: Commit.shape.branch }), z.object({ obstacle: Problem })]),
});

/** Set aside what a worktree holds besides its task's branch, since its machine is leaving. */
export const SweepSpec = z.object({ kind: z.literal("sweep"), repository: Repository, task: Id });

export const SweepResult = z.object({
  kind: z.literal("sweep"),
  /** A submodule or another repository in it holds work, which no ref can keep. */
  has_inner_work: z.boolean(),
});
