import * as z from "zod";
import { Id } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { Log, Repository } from "./repository.ts";

/** An issue as its tracker's users write it: `#12` on a forge, `ENG-12` in Linear. */
const IssueReference = z.string().max(100);

/** Where a project's issues are. Null is its forge. */
const Linear = z.object({ team: z.string(), token_env: z.string() }).nullable();

export const Account = z.object({
  name: z.string().max(200),
  /** Its name on the forge. */
  login: z.string().max(200).nullable(),
  /** Null unless the tracker can vouch for it. */
  email: z.string().max(300).nullable(),
  /** It may push to the repository, or in Linear it holds the host's own key. */
  is_insider: z.boolean(),
});
export type Account = z.infer<typeof Account>;

export const Issue = z.object({
  reference: IssueReference,
  url: z.string().max(1_000),
  title: z.string().max(1_000),
  body: Log,
  /** Not everyone who can read the repository can read it. */
  is_private: z.boolean(),
});
export type Issue = z.infer<typeof Issue>;

const Comment = z.object({ id: z.string().max(100), author: Account, text: Log });

/** Look at the tracker every `interval_ms`, and finish when what is seen no longer has the digest `known`. */
export const TrackerSpec = z.object({
  kind: z.literal("tracker"),
  repository: Repository,
  linear: Linear,
  /** Null looks for no new issues. */
  label: z.string().nullable(),
  /** The issues of open tasks, each with its task's pull request. */
  followed: z.array(z.object({ reference: IssueReference, pull: z.number().nullable() })),
  known: z.string().nullable(),
  first_look_ms: z.number(),
  interval_ms: z.number(),
  /** The newest issues that have had a task. */
  imported: z.array(IssueReference),
});

export const TrackerResult = z.object({
  kind: z.literal("tracker"),
  digest: z.string().max(100),
  /** The open issues with the label that have had no task, oldest first. */
  labelled: z
    .array(Issue.extend({ author: Account.nullable(), labelled_by: Account.nullable() }))
    .max(LIMITS.list_entries),
  followed: z.array(
    z.object({ reference: IssueReference, is_closed: z.boolean(), comments: z.array(Comment) }),
  ),
});
export type TrackerResult = z.infer<typeof TrackerResult>;

export const IssueState = z.enum(["started", "completed"]);
export type IssueState = z.infer<typeof IssueState>;

/** One request to a tracker. Each is safe to repeat. */
export const IssueRequest = z.discriminatedUnion("action", [
  z.object({ action: z.literal("list"), label: z.string() }),
  z.object({ action: z.literal("close"), reference: IssueReference }),
  /** Keep the task's one comment on the issue current. */
  z.object({
    action: z.literal("report"),
    reference: IssueReference,
    task: Id,
    text: z.string(),
    state: IssueState.nullable(),
  }),
]);
export type IssueRequest = z.infer<typeof IssueRequest>;

export const IssueSpec = z.object({
  kind: z.literal("issue"),
  repository: Repository,
  linear: Linear,
  request: IssueRequest,
});

export const IssueResult = z.object({
  kind: z.literal("issue"),
  /** For `list`: the open ones, oldest first. */
  issues: z.array(Issue).max(LIMITS.list_entries).optional(),
});
