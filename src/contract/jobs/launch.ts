import * as z from "zod";
import { Branch, Id, Sha } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { Usage } from "../usage.ts";
import { Attachment } from "../views/attachments.ts";
import { PacketState, PacketTerms } from "./packets.ts";
import { Commit, Forks, Log, NamedPaths, Preparation, Problem, Repository } from "./repository.ts";

export const SessionRole = z.enum(["worker", "reviewer", "planner", "chat", "lead"]);
export type SessionRole = z.infer<typeof SessionRole>;

export const PermissionMode = z.enum(["plan", "strict", "interactive", "bypass"]);
export type PermissionMode = z.infer<typeof PermissionMode>;

/** A task's own clone. What the agent leaves uncommitted, the host commits. */
export const WorktreePlace = z.object({
  kind: z.literal("worktree"),
  repository: Repository,
  preparation: Preparation,
  task: Id,
  branch: Branch,
  base: Branch,
  /** The newest head that the workspace knows. A new worktree starts there, or else at `base`. */
  head: Commit.nullable(),
  /** With no head, it starts from this commit of the user's checkout. */
  from: Sha.optional(),
  /** Where the last launch left the worktree. Null when it has been elsewhere since. */
  left_at: Sha.nullable(),
  /** The tip of `branch` that the work accounts for. Any other is taken in first. */
  synced: Sha.nullable().default(null),
  forks: Forks.default([]),
  /** Commits that the base must still hold, or the launch is deferred. */
  needs: z.array(Sha).default([]),
  /** The flaws that the owner has cleared. */
  cleared: z.array(z.string()).default([]),
  /** Merge the base's tip in first, leaving any conflict for the agent. */
  receive_base: z.boolean(),
  /** The branch of the remote that gets a checkpoint after the launch, if any. */
  checkpoint: Branch.nullable(),
  /** The message for a commit of what the agent left. Null names the files. */
  title: z.string().nullable().default(null),
  /** A file whose staying unchanged for `stall_ms` counts as a stall, like silence does. */
  progress_file: z.string().nullable(),
  packet: PacketTerms.optional(),
});
export type WorktreePlace = z.infer<typeof WorktreePlace>;

/** A throwaway checkout. Agent instructions, hooks and settings in it come from `base`. */
export const CheckoutPlace = z.object({
  kind: z.literal("checkout"),
  repository: Repository,
  base: Branch,
  /** Null is the tip of `base`. With a commit, the diff is put in `.git/sluice/change.diff`. */
  commit: Commit.nullable(),
  /** Where that diff starts. Default: the merge base. */
  judged_from: Sha.optional(),
  /** More commits that git there must be able to show. */
  others: z.array(Commit).optional(),
});

/** A folder kept for one session: a clone of `repository` at `base`, or else empty. */
export const FolderPlace = z.object({
  kind: z.literal("folder"),
  folder: Id,
  source: z.object({ repository: Repository, base: Branch }).nullable(),
});

export const Place = z.discriminatedUnion("kind", [WorktreePlace, CheckoutPlace, FolderPlace]);
export type Place = z.infer<typeof Place>;

/** One turn of an agent. The job's id is the launch's id. */
export const LaunchSpec = z.object({
  kind: z.literal("launch"),
  session: Id,
  role: SessionRole,
  /** `SLUICE_TASK`. */
  name: z.string(),
  place: Place,
  profile: z.string(),
  model: z.string().nullable(),
  reasoning_effort: z.string().nullable(),
  /** `plan` is read-only: the host enforces it through the engine and discards any change. */
  permission_mode: PermissionMode,
  view: z.enum(["chat", "terminal"]),
  /** The engine's own id for the session, to resume it. */
  session_ref: z.string().nullable(),
  /** Standing instructions: the system prompt where the engine has one, else the input's head. */
  brief: z.string(),
  /** The assignment and recent history: sent before `prompt` unless a session is resumed. */
  context: z.string(),
  /** The new messages. */
  prompt: z.string(),
  /** All the files of its folder of attachments. The agent is told of those that are new to it. */
  attachments: z.array(Attachment.extend({ is_new: z.boolean() })).optional(),
  /** It starts even when every slot is busy. */
  is_urgent: z.boolean(),
  /** It stops once it has cost this much, and does not begin if its cost cannot be known. */
  budget_usd: z.number().nullable().default(null),
  timeout_ms: z.number(),
  stall_ms: z.number(),
});
export type LaunchSpec = z.infer<typeof LaunchSpec>;

export const UsageWindow = z.object({
  /** `five_hour`, `seven_day`, or the engine's own name for any other. */
  name: z.string().max(100),
  /** 0 to 1. */
  used: z.number(),
  resets_at: z.number().nullable(),
  duration_ms: z.number().nullable(),
});
export type UsageWindow = z.infer<typeof UsageWindow>;

export const LaunchOutcome = z.enum([
  "completed",
  /** The workspace asked for it to stop. */
  "stopped",
  /** A crash or restart of the machine cut it short. */
  "interrupted",
  /** The account's usage limit, from the engine's structured events. */
  "limited",
  /** The provider was overloaded or unavailable. */
  "transient",
  /** The program cannot work until a person mends its login, its account or its version. */
  "logged_out",
  /** A cost bound applies, and its model has no known price. */
  "unpriced",
  /** The engine or its provider has no model of that name. */
  "unknown_model",
  /** The engine no longer knows `session_ref`. */
  "unresumable",
  /** The machine or the remote was in trouble, which is no fault of the agent's. */
  "deferred",
  /** The setup command or the program could not be started. */
  "not_started",
  "timed_out",
  "stalled",
  "failed",
]);
export type LaunchOutcome = z.infer<typeof LaunchOutcome>;

export const WorktreeState = z.object({
  head: Sha,
  /** Where the head leaves the base. */
  merge_base: Sha,
  /** The head's tree differs from the merge base's. */
  has_changes: z.boolean(),
  /** The tip of its branch that it has taken in. */
  synced: Sha.nullable().default(null),
  /** Why the leftovers could not be committed. All but `git` are for the agent to mend. */
  uncommitted: z
    .object({
      cause: z.enum(["hook", "conflict", "repository", "git"]),
      output: Log,
      /** Once these are cleared, the rest is committed without the inner repositories. */
      ids: z.array(z.string().max(100)).max(LIMITS.findings).optional(),
    })
    .nullable(),
  /** New files that look like source, and that git ignores. */
  ignored: NamedPaths.default([]),
  /** The commit that was pushed as its checkpoint. It has what could not be committed too. */
  checkpoint: Sha.nullable().default(null),
  packet: PacketState.optional(),
});
export type WorktreeState = z.infer<typeof WorktreeState>;

export const LaunchResult = z.object({
  kind: z.literal("launch"),
  outcome: LaunchOutcome,
  /** Why it ended badly, for a person. */
  error: Problem.nullable(),
  /** The agent's last words; for a command, the end of its output. */
  reply: z.string().max(LIMITS.reply_chars),
  session_ref: z.string().max(300).nullable(),
  /** What this launch alone used. */
  usage: Usage,
  /** Why its cost is unknown, if it is. */
  unpriced: Problem.nullable().default(null),
  windows: z.array(UsageWindow).max(20),
  /** The ids of the messages that reached the agent while it ran. */
  steered: z.array(z.number()).max(LIMITS.pending_messages),
  worktree: WorktreeState.nullable(),
});
export type LaunchResult = z.infer<typeof LaunchResult>;

export function repositoryOf(place: Place): Repository | undefined {
  return place.kind === "folder" ? place.source?.repository : place.repository;
}
