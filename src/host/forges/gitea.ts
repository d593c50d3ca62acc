import { splitMessage } from "../../contract/message.ts";
import { forgeIssues, labellingsOnGitea } from "../trackers/forge-issues.ts";
import type { ForgeAccess } from "./access.ts";
import { type Api, createApi } from "./api.ts";
import { commonForge } from "./common.ts";
import type { Forge, MergeAnswer, MergeRequest } from "./forge.ts";
import { createActionLogs } from "./gitea-actions.ts";
import { examineRules, examineToken } from "./gitea-obstacles.ts";
import { readRules } from "./gitea-rules.ts";
import { RawComment, type RawReview, User } from "./shapes.ts";
import { complaintIn } from "./trouble.ts";

/** Gitea, and Forgejo, which has the same API. */
export function createGitea(access: ForgeAccess): Forge {
  const baseUrl = `${access.url.replace(/\/api\/v1$/, "")}/api/v1`;
  const api = createApi({ ...access, name: "Gitea", baseUrl, paging: "count", isPaced: false });
  // Only an administrator may ask for another's permission, but this lists those who can write.
  const mayPush = async (login: string) =>
    (await api.call("GET /assignees", User.array())).some((user) => user.login === login);
  const common = commonForge(api, {
    lineComments: (pull, reviews) => listLineComments(api, pull, reviews),
    mayPush,
  });

  async function merge({ pull, head, method, message }: MergeRequest): Promise<MergeAnswer> {
    const { title, body } = splitMessage(message);
    const fields = {
      Do: method,
      head_commit_id: head,
      MergeTitleField: title,
      MergeMessageField: body,
    };
    const reply = await api.attempt(
      "POST /pulls/{pull}/merge",
      { pull, ...fields },
      [403, 405, 409, 423],
    );
    const reason = complaintIn(reply);
    if (reply.status === 200) {
      const sha = (await common.pull(pull))?.merged_sha;
      return sha ? { state: "merged", sha } : { state: "not_ready", reason: "It is merging." };
    }
    // One of the repository's hooks said no.
    if (/push ?rejected|rejected.* push/i.test(reason)) return { state: "refused", reason };
    if (reply.status === 409 && /head/i.test(reason)) return { state: "head_moved" };
    // It says "try again later" both while it checks for conflicts and when it found one.
    const isPassing = reply.status === 409 || /try again|already merged/i.test(reason);
    return { state: isPassing ? "not_ready" : "refused", reason };
  }

  const addLogs = createActionLogs(api);
  return {
    ...common,
    tracker: forgeIssues(api, { mayPush, labellings: labellingsOnGitea }),
    merge,
    checks: async (sha) => addLogs(sha, await common.checks(sha)),
    rules: (base) => readRules(api, base),
    examineToken: () => examineToken(api),
    examineRules: (plan) => examineRules(api, plan),
    rerun: async () => "refused",
  };
}

async function listLineComments(api: Api, pull: number, reviews: readonly RawReview[]) {
  const comments: RawComment[] = [];
  for (const { id } of reviews.filter((review) => review.comments_count)) {
    const route = "GET /pulls/{pull}/reviews/{id}/comments";
    comments.push(...(await api.call(route, RawComment.array(), { pull, id })));
  }
  return comments;
}
