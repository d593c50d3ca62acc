import * as z from "zod";
import { Sha } from "../../contract/ids.ts";
import { isLoopback } from "../../contract/loopback.ts";
import { splitMessage } from "../../contract/message.ts";
import { forgeIssues, labellingsOnGitHub } from "../trackers/forge-issues.ts";
import type { ForgeAccess } from "./access.ts";
import { type Api, createApi } from "./api.ts";
import { commonForge } from "./common.ts";
import type { Forge, MergeAnswer, MergeRequest } from "./forge.ts";
import { createCheckRuns } from "./github-checks.ts";
import { examineRules } from "./github-obstacles.ts";
import { readRules } from "./github-rules.ts";
import { examineToken } from "./github-token.ts";
import { rerunJobs } from "./github-workflows.ts";
import { RawComment } from "./shapes.ts";
import { complaintIn } from "./trouble.ts";

/** The next version drops a pull request's `merge_commit_sha`. */
const API_VERSION = "2022-11-28";

const Merged = z.object({ merged: z.literal(true), sha: Sha });
const Permission = z.object({ permission: z.string() });

/** GitHub, GitHub Enterprise Cloud and GitHub Enterprise Server. */
export function createGitHub(access: ForgeAccess): Forge {
  const baseUrl = apiUrlOf(access.url);
  const isPaced = !isLoopback(new URL(baseUrl));
  const api = createApi({
    ...access,
    name: "GitHub",
    baseUrl,
    paging: "link",
    isPaced,
    version: API_VERSION,
  });
  const listCheckRuns = createCheckRuns(api);
  // An author's association says how they relate to the repository, not what they may do.
  async function mayPush(login: string): Promise<boolean> {
    const found = await api.find("GET /collaborators/{login}/permission", Permission, { login });
    return found?.permission === "admin" || found?.permission === "write";
  }
  const common = commonForge(api, {
    lineComments: (pull) => api.list("GET /pulls/{pull}/comments", RawComment, { pull }),
    mayPush,
  });

  return {
    ...common,
    tracker: forgeIssues(api, { mayPush, labellings: labellingsOnGitHub }),
    checks: async (sha) => [...(await listCheckRuns(sha)), ...(await common.checks(sha))],
    rerun: (runs) => rerunJobs(api, runs),
    examineToken: (base) => examineToken(api, base),
    examineRules: (plan) => examineRules(api, plan),
    rules: (base) => readRules(api, base),
    merge: (request) => merge(api, request),
  };
}

export function apiUrlOf(address: string): string {
  const { hostname, protocol } = new URL(address);
  if (hostname.startsWith("api.") || address.endsWith("/api/v3")) return address;
  const isHosted = hostname === "github.com" || hostname.endsWith(".ghe.com");
  return isHosted ? `${protocol}//api.${hostname}` : `${address}/api/v3`;
}

/** The asynchronous merge would also merge every ungated pull request below a stacked one. */
async function merge(
  api: Api,
  { pull, head, method, message }: MergeRequest,
): Promise<MergeAnswer> {
  const route = "PUT /pulls/{pull}/merge";
  const { title: commit_title, body: commit_message } = splitMessage(message);
  const fields = { pull, sha: head, merge_method: method, commit_title, commit_message };
  const reply = await api.attempt(route, fields, [403, 404, 405, 409, 422]);
  if (reply.status === 200)
    return { state: "merged", sha: api.parse(route, Merged, reply.data).sha };
  if (reply.status === 409) return { state: "head_moved" };
  // The pull request was just read, so this is GitHub's way to deny write access.
  if (reply.status === 404)
    return { state: "refused", reason: "The token is not allowed to merge." };
  const reason = complaintIn(reply);
  const isPassing = /not mergeable|branch was modified|already in progress|try .*again/i.test(
    reason,
  );
  return { state: isPassing ? "not_ready" : "refused", reason };
}
