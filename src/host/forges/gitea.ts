import * as z from "zod";
import { type BranchRules, VERDICT_STATUS } from "../../contract/jobs/index.ts";
import { splitMessage } from "../../contract/message.ts";
import type { ForgeAccess } from "./access.ts";
import { type Api, createApi } from "./api.ts";
import { commonForge } from "./common.ts";
import type { Forge, MergeAnswer, MergeRequest } from "./forge.ts";
import { createActionLogs } from "./gitea-actions.ts";
import { RawComment, type RawReview, User } from "./shapes.ts";
import { complaintIn } from "./trouble.ts";

const Branch = z.object({
  protected: z.boolean(),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
  effective_branch_protection_name: z.string().optional(),
});

const Protection = z.object({
  block_on_outdated_branch: z.boolean(),
  enable_push: z.boolean(),
  enable_push_whitelist: z.boolean(),
  enable_merge_whitelist: z.boolean(),
});

/** Gitea, and Forgejo, which has the same API. */
export function createGitea(access: ForgeAccess): Forge {
  const baseUrl = `${access.url.replace(/\/api\/v1$/, "")}/api/v1`;
  const api = createApi({ ...access, name: "Gitea", baseUrl, paging: "count", isPaced: false });
  const common = commonForge(api, {
    lineComments: (pull, reviews) => listLineComments(api, pull, reviews),
    // Only an administrator may ask for another's permission, but this lists those who can write.
    mayPush: async (login) =>
      (await api.call("GET /assignees", User.array())).some((user) => user.login === login),
  });

  async function merge({ pull, head, method, message }: MergeRequest): Promise<MergeAnswer> {
    const { title, body } = splitMessage(message);
    const fields = {
      Do: method,
      head_commit_id: head,
      MergeTitleField: title,
      MergeMessageField: body,
    };
    const reply = await api.attempt("POST /pulls/{pull}/merge", { pull, ...fields }, [405, 409]);
    const reason = complaintIn(reply);
    if (reply.status === 200) {
      const sha = (await common.pull(pull))?.merged_sha;
      return sha ? { state: "merged", sha } : { state: "not_ready", reason: "It is merging." };
    }
    if (reply.status === 409 && /head/i.test(reason)) return { state: "head_moved" };
    // It says "try again later" both while it checks for conflicts and when it found one.
    const isPassing = reply.status === 409 || /try again|already merged/i.test(reason);
    return { state: isPassing ? "not_ready" : "refused", reason };
  }

  const addLogs = createActionLogs(api);
  return {
    ...common,
    merge,
    checks: async (sha) => addLogs(sha, await common.checks(sha)),
    rules: (base) => readRules(api, base),
    rerun: async () => false,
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

async function readRules(api: Api, base: string): Promise<BranchRules> {
  const branch = await api.call("GET /branches/{base}", Branch, { base });
  const rule = branch.effective_branch_protection_name || base;
  const protection = branch.protected
    ? await api.find("GET /branch_protections/{rule}", Protection, { rule }, [403, 404])
    : undefined;
  const contexts = (branch.enable_status_check && branch.status_check_contexts) || [];
  return {
    is_protected: branch.protected && !protection ? null : branch.protected,
    // A pattern names no check to wait for. Gitea itself enforces it at the merge.
    required_checks: contexts.filter((name) => name !== VERDICT_STATUS && !name.includes("*")),
    required_approvals: branch.required_approvals,
    requires_up_to_date: protection?.block_on_outdated_branch ?? false,
    restricts_pushes:
      protection?.enable_merge_whitelist === true &&
      (!protection.enable_push || protection.enable_push_whitelist),
  };
}
