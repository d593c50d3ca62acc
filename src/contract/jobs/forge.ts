import * as z from "zod";
import { pullName } from "../words.ts";
import { Branch, Id, Sha } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { Pull } from "./git.ts";
import { Commit, Forks, Log, NamedPaths, Repository } from "./repository.ts";

/** The name of the status that carries Sluice's verdict. It is never counted as CI. */
export const VERDICT_STATUS = "sluice/gates";

export const ForgeCheck = z.object({
  name: z.string().max(300),
  /** `neutral` neither blocks nor proves. `unknown` (cancelled, stale, new) is never a pass. */
  state: z.enum(["running", "passed", "failed", "neutral", "needs_person", "unknown"]),
  /** The forge's id for this run: it changes on a rerun. */
  run: z.string().max(300),
  url: z.string().max(1_000).nullable(),
  /** For a failure: the log near the error, or else the check's own description. */
  log: Log.nullable(),
});
export type ForgeCheck = z.infer<typeof ForgeCheck>;

export const PullState = Pull.extend({
  state: z.enum(["open", "closed", "merged"]),
  title: z.string().max(1_000),
  is_draft: z.boolean(),
  is_fork: z.boolean(),
  branch: z.string().max(300),
  base: z.string().max(300),
  head: Sha,
  merged_sha: Sha.nullable(),
  labels: z.array(z.string().max(200)).max(LIMITS.list_entries),
  /** Its title or description credits an AI. */
  has_attribution: z.boolean(),
  /** Collaborators whose last decisive review asks for changes. */
  changes_requested_by: z.array(z.string().max(200)).max(LIMITS.list_entries),
  /** How many approving reviews collaborators have given. */
  approvals: z.number().optional(),
  /** The newest comments and reviews by people who may push. Others' are left out. */
  comments: z
    .array(z.object({ id: z.string().max(100), author: z.string().max(200), text: Log }))
    .max(50),
});
export type PullState = z.infer<typeof PullState>;

const HOLDING_LABEL = /^(?:blocked|wip|on[ _-]hold|do[ _-]?not[ _-]?merge|dnm)\b/i;

/** How people say "not yet" on a forge. The gate heeds it, and so does a host's last look. */
export function objectionOn(pull: PullState): string | undefined {
  const { is_draft, labels, changes_requested_by: objectors } = pull;
  if (is_draft) return `${pullName(pull)} is a draft.`;
  const label = labels.find((each) => HOLDING_LABEL.test(each));
  if (label !== undefined) return `${pullName(pull)} has the label ${label}.`;
  return objectors.length > 0
    ? `${objectors.slice(0, 5).join(", ")} asked for changes.`
    : undefined;
}

/**
 * Look at the remote every `interval_ms`, and finish only when what is seen no longer has the
 * digest `known`. An idle project therefore costs the workspace nothing.
 */
export const WatchSpec = z.object({
  kind: z.literal("watch"),
  repository: Repository,
  /** Each with the last commit that was known to be on it. */
  bases: z.array(z.object({ branch: Branch, last_seen: Sha.nullable() })),
  tasks: z.array(
    z.object({
      task: Id,
      base: Branch,
      head: Commit,
      forks: Forks,
      judged_from: Sha.nullable(),
      pull: z.number().nullable(),
    }),
  ),
  /** Commits whose forge checks matter. */
  commits: z.array(Sha),
  known: z.string().nullable(),
  first_look_ms: z.number(),
  interval_ms: z.number(),
});
export const WatchResult = z.object({
  kind: z.literal("watch"),
  digest: z.string().max(100),
  bases: z.array(z.object({ branch: Branch, sha: Sha.nullable(), is_rewritten: z.boolean() })),
  tasks: z.array(
    z.object({
      task: Id,
      /** The head that the job asked about. */
      head: Sha,
      /** What its branch holds now; null if the branch is gone. */
      branch_sha: Sha.nullable(),
      /** The base already holds the whole change: landed as this task, as others, or by hand. */
      on_base: z.object({ sha: Sha, by: z.enum(["itself", "other_tasks", "hand"]) }).nullable(),
      is_adrift: z.boolean(),
      /** Files in which git finds `head` to conflict with the base's tip. */
      conflicts: NamedPaths,
      pull: PullState.nullable(),
    }),
  ),
  commits: z.array(z.object({ sha: Sha, checks: z.array(ForgeCheck).max(1_000) })),
});
export type WatchResult = z.infer<typeof WatchResult>;

/** One request to a forge. Each is safe to repeat. */
export const ForgeRequest = z.discriminatedUnion("action", [
  /** Publish the verdict as a status on `sha`, and keep the description current. */
  z.object({
    action: z.literal("report"),
    pull: z.number(),
    sha: Sha,
    state: z.enum(["pending", "success", "failure"]),
    summary: z.string(),
    title: z.string().optional(),
    /** Null leaves the description alone. */
    body: z.string().nullable(),
  }),
  z.object({ action: z.literal("describe"), pull: z.number(), body: z.string() }),
  z.object({ action: z.literal("retarget"), pull: z.number(), base: Branch }),
  z.object({ action: z.literal("close_pull"), pull: z.number() }),
  z.object({ action: z.literal("rerun"), sha: Sha, runs: z.array(z.string()) }),
  z.object({ action: z.literal("read_pull"), pull: z.number() }),
]);
export type ForgeRequest = z.infer<typeof ForgeRequest>;

export const ForgeSpec = z.object({
  kind: z.literal("forge"),
  repository: Repository,
  request: ForgeRequest,
});
export const ForgeResult = z.object({
  kind: z.literal("forge"),
  /** For `read_pull`; null if there is no such pull request. */
  pull: PullState.nullable().optional(),
  /** For `rerun`: whether the forge could rerun anything. */
  was_rerun: z.boolean().optional(),
  /** For `rerun`: it can be asked again once the rest of the run has ended. */
  is_too_early: z.boolean().optional(),
});
