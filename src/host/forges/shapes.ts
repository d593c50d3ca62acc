// What GitHub and Gitea both send, as far as Sluice reads it.
import * as z from "zod";
import { Sha } from "../../contract/ids.ts";
import { LIMITS } from "../../contract/limits.ts";
import { creditsAi } from "../../contract/message.ts";
import type { PullSummary } from "./forge.ts";

export const TITLE_CHARS = 250;
export const BODY_CHARS = 60_000;

const Side = z.object({ ref: z.string(), sha: Sha, repo: z.object({ id: z.number() }).nullable() });
export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

export const User = z.object({ login: z.string() });

export const RawPull = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.enum(["open", "closed"]),
  title: z.string(),
  body: Text,
  draft: z.boolean().default(false),
  head: Side,
  base: Side,
  merged_at: z.string().nullish(),
  merge_commit_sha: z.string().nullish(),
  labels: z.array(z.object({ name: z.string() })).nullish(),
  updated_at: z.string(),
});
export type RawPull = z.infer<typeof RawPull>;

export const RawComment = z.object({
  id: z.number(),
  user: User.nullable(),
  body: Text,
  created_at: z.string(),
  path: z.string().optional(),
  /** The line, as GitHub and as Gitea call it. */
  line: z.number().nullish(),
  position: z.number().nullish(),
});
export type RawComment = z.infer<typeof RawComment>;

export const RawReview = z.object({
  id: z.number(),
  user: User.nullable(),
  body: Text,
  state: z.string(),
  submitted_at: z.string().nullish(),
  dismissed: z.boolean().optional(),
  comments_count: z.number().optional(),
});
export type RawReview = z.infer<typeof RawReview>;

export const RawStatus = z.object({
  id: z.number(),
  context: z.string(),
  /** GitHub calls it `state`, and Gitea `status`. */
  state: z.string().optional(),
  status: z.string().optional(),
  description: Text,
  target_url: Text,
});

export function summarize(pull: RawPull): PullSummary {
  const isMerged = Boolean(pull.merged_at);
  return {
    number: pull.number,
    url: pull.html_url.slice(0, 1_000),
    state: isMerged ? "merged" : pull.state,
    title: pull.title.slice(0, 1_000),
    is_draft: pull.draft,
    is_fork: pull.head.repo?.id !== pull.base.repo?.id,
    branch: pull.head.ref,
    base: pull.base.ref,
    head: pull.head.sha,
    // Before a merge, GitHub puts a trial merge's commit here.
    merged_sha: (isMerged && pull.merge_commit_sha) || null,
    labels: (pull.labels ?? []).slice(0, LIMITS.list_entries).map(({ name }) => name.slice(0, 200)),
    has_attribution: creditsAi(`${pull.title}\n${pull.body}`),
  };
}
