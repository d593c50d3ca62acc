import * as z from "zod";
import { VERDICT_STATUS } from "../../contract/jobs/index.ts";
import { HostError } from "../wording/host-error.ts";
import { type GitLabApi, WHOLE } from "./gitlab-api.ts";
import { Text } from "./shapes.ts";

const DESCRIPTION_CHARS = 255;

/** A job of a pipeline, or what an outside service has reported into one. */
export const Status = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  ref: Text,
  allow_failure: z.boolean().nullish(),
  description: Text,
  target_url: Text,
  pipeline_id: z.number().optional(),
});
export type Status = z.infer<typeof Status>;

/** Those of every pipeline on the commit, without the jobs that have been retried. */
export function listStatuses(api: GitLabApi, sha: string, name?: string): Promise<Status[]> {
  return api.read(z.array(Status), (client, project) =>
    client.Commits.allStatuses(project, sha, { name, ...WHOLE }),
  );
}

/**
 * GitLab makes the verdict a job of the commit's newest pipeline, which then runs until the verdict
 * is final. So a later verdict goes to that same pipeline, even if there is a newer one by then.
 */
export async function setVerdict(
  api: GitLabApi,
  sha: string,
  verdict: "pending" | "success" | "failure",
  summary: string,
): Promise<void> {
  const state = verdict === "failure" ? "failed" : verdict;
  const description = Array.from(summary).slice(0, DESCRIPTION_CHARS).join("");
  const [last] = (await listStatuses(api, sha, VERDICT_STATUS)).sort((a, b) => b.id - a.id);
  // GitLab refuses to make a pending status pending again, even with other words.
  if (last?.status === state && (state === "pending" || last.description === description)) return;

  const fields = { name: VERDICT_STATUS, description, pipelineId: last?.pipeline_id };
  const denial = await api.attempt(
    (client, project) => client.Commits.editStatus(project, sha, state, fields),
    [404],
  );
  // A commit that no branch holds any more takes no status, and needs none.
  if (denial && !/references for commit/i.test(denial.said))
    throw new HostError(`GitLab takes no status for ${sha}: ${denial.said}`);
}
