// What GitLab sends, as far as several files read it.
import * as z from "zod";
import { Sha } from "../../contract/ids.ts";
import { LIMITS } from "../../contract/limits.ts";
import { creditsAi } from "../../contract/message.ts";
import type { PullSummary } from "./forge.ts";
import type { GitLabApi } from "./gitlab-api.ts";
import { Text } from "./shapes.ts";

/** The lowest role that may push. */
export const DEVELOPER = 30;

export const User = z.object({ id: z.number(), username: z.string() });
export type User = z.infer<typeof User>;

const Member = z.object({ access_level: z.number(), state: z.string() });

const Project = z.object({
  archived: z.boolean(),
  merge_requests_access_level: z.string(),
  merge_method: z.enum(["merge", "rebase_merge", "ff"]),
  squash_option: z.enum(["never", "always", "default_on", "default_off"]),
  only_allow_merge_if_pipeline_succeeds: z.boolean().nullish(),
  only_allow_merge_if_all_discussions_are_resolved: z.boolean().nullish(),
  merge_pipelines_enabled: z.boolean().nullish(),
  merge_trains_enabled: z.boolean().nullish(),
});
export type Project = z.infer<typeof Project>;

export const ListedRequest = z.object({
  iid: z.number(),
  web_url: z.string().max(1_000),
  /** `locked` is the moment in which it is being merged. */
  state: z.enum(["opened", "closed", "locked", "merged"]),
  source_branch: z.string(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
});

export const RawRequest = ListedRequest.extend({
  title: z.string(),
  description: Text,
  draft: z.boolean(),
  target_branch: z.string(),
  sha: Sha,
  merge_commit_sha: Sha.nullish(),
  squash_commit_sha: Sha.nullish(),
  squash: z.boolean(),
  labels: z.array(z.string()),
  detailed_merge_status: z.string(),
  merge_error: Text,
});
export type RawRequest = z.infer<typeof RawRequest>;

export function readProject(api: GitLabApi): Promise<Project> {
  return api.read(Project, (client, project) => client.Projects.show(project));
}

/** Someone's role as a number, whether it comes from the project or from a group above it. */
export async function readAccessLevel(api: GitLabApi, user: number): Promise<number> {
  const member = await api.find(Member, (client, project) =>
    client.ProjectMembers.show(project, user, { includeInherited: true }),
  );
  return member?.state === "active" ? member.access_level : 0;
}

export function isFork(request: z.infer<typeof ListedRequest>): boolean {
  return request.source_project_id !== request.target_project_id;
}

export function summarize(request: RawRequest): PullSummary {
  const { state, sha, merge_commit_sha, squash_commit_sha } = request;
  return {
    number: request.iid,
    url: request.web_url,
    state: state === "opened" || state === "locked" ? "open" : state,
    title: request.title.slice(0, 1_000),
    is_draft: request.draft,
    is_fork: isFork(request),
    branch: request.source_branch,
    base: request.target_branch,
    head: sha,
    // A fast-forward makes no merge commit, and without squashing no commit at all.
    merged_sha: state === "merged" ? (merge_commit_sha ?? squash_commit_sha ?? sha) : null,
    labels: request.labels.slice(0, LIMITS.list_entries).map((name) => name.slice(0, 200)),
    has_attribution: creditsAi(`${request.title}\n${request.description}`),
  };
}
