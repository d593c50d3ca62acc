import * as z from "zod";
import type { PullState } from "../../contract/jobs/index.ts";
import { gitLabIssues } from "../trackers/gitlab-issues.ts";
import type { ForgeAccess } from "./access.ts";
import type { Forge } from "./forge.ts";
import { openGitLabApi, WHOLE } from "./gitlab-api.ts";
import { createChecks, retryJobs } from "./gitlab-checks.ts";
import { readDiscussion, rememberWhoMayPush } from "./gitlab-discussion.ts";
import { merge } from "./gitlab-merge.ts";
import { examineRules, examineToken } from "./gitlab-obstacles.ts";
import { readRules } from "./gitlab-rules.ts";
import { isFork, ListedRequest, RawRequest, readProject, summarize } from "./gitlab-shapes.ts";
import { setVerdict } from "./gitlab-statuses.ts";
import { withoutQuickActions } from "./gitlab-text.ts";
import { TITLE_CHARS } from "./shapes.ts";

/** GitLab.com, and a self-managed GitLab. Its merge requests are Sluice's pull requests. */
export function createGitLab(access: ForgeAccess): Forge {
  const api = openGitLabApi(access);

  async function pull(number: number) {
    const raw = await api.find(RawRequest, (client, project) =>
      client.MergeRequests.show(project, number),
    );
    // GitLab answers the same for a project that the token can no longer see.
    if (!raw) await readProject(api);
    return raw && summarize(raw);
  }

  return {
    tracker: gitLabIssues(api),
    pull,
    async pulls(numbers) {
      const mayPush = rememberWhoMayPush(api);
      const states: PullState[] = [];
      for (const number of numbers) {
        const summary = await pull(number);
        if (summary) states.push({ ...summary, ...(await readDiscussion(api, number, mayPush)) });
      }
      return states;
    },
    async findPull(branch) {
      const open = await api.read(z.array(ListedRequest), (client, projectId) =>
        client.MergeRequests.all({ projectId, state: "opened", sourceBranch: branch, ...WHOLE }),
      );
      const found = open.find((request) => request.source_branch === branch && !isFork(request));
      return found && { number: found.iid, url: found.web_url };
    },
    async openPull({ branch, base, title, body }) {
      const { iid, web_url } = await api.read(ListedRequest, (client, project) =>
        client.MergeRequests.create(project, branch, base, title.slice(0, TITLE_CHARS), {
          description: withoutQuickActions(body),
          removeSourceBranch: false,
        }),
      );
      return { number: iid, url: web_url };
    },
    async editPull(number, { title, body, base, state }) {
      await api.read(ListedRequest, (client, project) =>
        client.MergeRequests.edit(project, number, {
          title: title?.slice(0, TITLE_CHARS),
          description: body && withoutQuickActions(body),
          targetBranch: base,
          stateEvent: state && "close",
        }),
      );
    },
    checks: createChecks(api),
    setVerdict: (sha, state, summary) => setVerdict(api, sha, state, summary),
    rerun: (runs) => retryJobs(api, runs),
    merge: (request) => merge(api, request),
    rules: (base) => readRules(api, base),
    examineToken: () => examineToken(api),
    examineRules: (plan) => examineRules(api, plan),
  };
}
