import { words } from "../../contract/words.ts";
import type { MergeAnswer, MergeRequest } from "./forge.ts";
import type { Denial, GitLabApi } from "./gitlab-api.ts";
import { allowedMethods } from "./gitlab-rules.ts";
import { RawRequest, readProject, summarize } from "./gitlab-shapes.ts";

/** The merge statuses that GitLab may still be working out. Git has found no conflict. */
const UNSETTLED = [
  "approvals_syncing",
  "checking",
  "commits_status",
  "conflict",
  "mergeable",
  "not_open",
  "preparing",
  "unchecked",
];

/** Worded so that `cureFor` knows what a person must do, and what passes by itself. */
const REFUSALS: Record<string, string> = {
  ci_must_pass: "GitLab is waiting for a pipeline that succeeds.",
  ci_still_running: "Its pipeline is in progress.",
  discussions_not_resolved: "Its threads must be resolved.",
  locked_lfs_files: "Someone holds a lock on a file that it changes.",
  locked_paths: "Someone holds a lock on a file that it changes.",
  need_rebase: "Its branch is behind the base.",
  not_approved: "It lacks a required approval.",
  requested_changes: "A reviewer has requested changes.",
};

export async function merge(
  api: GitLabApi,
  { pull, head, method, message }: MergeRequest,
): Promise<MergeAnswer> {
  // GitLab would not refuse, but merge in the project's own way.
  if (!allowedMethods(await readProject(api)).includes(method))
    return { state: "refused", reason: `The merge method ${method} is not allowed.` };

  const show = () =>
    api.read(RawRequest, (client, project) => client.MergeRequests.show(project, pull));
  const squash = method === "squash";
  // Some versions let the merge request's own choice win over the merge's.
  if ((await show()).squash !== squash)
    await api.attempt((client, project) => client.MergeRequests.edit(project, pull, { squash }));

  const denial = await api.attempt(
    (client, project) =>
      client.MergeRequests.merge(project, pull, {
        sha: head,
        squash,
        squashCommitMessage: message,
        mergeCommitMessage: message,
        shouldRemoveSourceBranch: false,
      }),
    [400, 401, 403, 405, 406, 409, 422],
  );
  const request = await show();
  const { merged_sha } = summarize(request);
  if (denial?.status === 409 || request.sha !== head) return { state: "head_moved" };
  if (merged_sha) return { state: "merged", sha: merged_sha };
  return denial ? explain(denial, request) : { state: "not_ready", reason: "It is merging." };
}

/** GitLab's refusal has only a status code. The merge request says why. */
function explain({ status, said }: Denial, request: RawRequest): MergeAnswer {
  const { detailed_merge_status: standing, merge_error } = request;
  // The token has just read the merge request, so it is not a bad one.
  if (status === 401 || status === 403)
    return { state: "refused", reason: "The token is not allowed to merge." };
  if (status === 400) return { state: "refused", reason: said };
  // It tried, and a push rule or a hook said no.
  if (standing === "mergeable" && status !== 405 && merge_error)
    return { state: "refused", reason: merge_error.slice(0, 500) };

  const reason = REFUSALS[standing] ?? `Its merge status is: ${words(standing)}.`;
  return { state: UNSETTLED.includes(standing) ? "not_ready" : "refused", reason };
}
