import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { gitlabIssues } from "./gitlab-issues.ts";
import { requestRoutes } from "./gitlab-requests.ts";
import { pipelineRoutes, projectRoutes } from "./gitlab-routes.ts";
import { createGitLabState, NOT_FOUND, type Routes, USERS } from "./gitlab-state.ts";
import { paginate, serveOnLoopback } from "./loopback.ts";
import { createRepository, type RepositoryOptions } from "./repository.ts";
import type { Sandbox } from "./sandbox.ts";
import { type TestForge, TOKEN_ENV } from "./test-forge.ts";

const TOKEN = "the-stand-in-token";
const ROOT = "/tools/gitlab";
const PROJECT = "acme/web/shop";
const JOB_STATES = { pending: "running", failure: "failed" };
const REVIEW_STATES = { approve: "approved", request_changes: "requested_changes" };

/**
 * A stand-in for a self-managed GitLab over a real bare repository, written from GitLab's API
 * documents. It is served under a path, and its project is in a subgroup. A route or an attribute
 * that it does not list fails the test, and so does text that would run as a quick action.
 */
export async function startGitLab(sandbox: Sandbox, options: RepositoryOptions = {}) {
  const repo = createRepository(sandbox, options);
  const state = createGitLabState(repo);
  const issues = gitlabIssues(state);
  const routes: Routes = {
    ...issues.routes,
    ...projectRoutes(state),
    ...requestRoutes(state, repo, sandbox),
    ...pipelineRoutes(state, repo),
  };
  const problems: string[] = [];
  onTestFinished(() => expect([...problems, ...state.quickActions]).toEqual([]));

  const gitlab = {
    state,
    routes,
    /** Every request, such as `GET ~/merge_requests/1`. */
    requests: [] as string[],
    /** Answers in the forge's place while it returns true. */
    fault: undefined as ((asked: string, response: ServerResponse) => unknown) | undefined,
    /** The next such request is carried out, but its reply is lost. */
    losesReplyTo: "",
  };

  function answer(asked: string, { page: _page, per_page: _size, ...attributes }) {
    for (const [route, handle] of Object.entries(routes)) {
      const [path, taken = ""] = route.split("?");
      const match = new RegExp(`^${path.replace(/:\w+/g, "([^/]+)")}$`).exec(asked);
      if (!match) continue;
      const unknown = Object.keys(attributes).filter((name) => !taken.split("&").includes(name));
      problems.push(...unknown.map((name) => `Unknown attribute of ${path}: ${name}`));
      return handle(match.slice(1).map(decodeURIComponent), attributes);
    }
    problems.push(`Unknown request: ${asked}`);
    return NOT_FOUND;
  }

  const { url } = await serveOnLoopback(async (request, response) => {
    const address = new URL(request.url ?? "", url);
    const sent = await text(request);
    const send = (status, value: unknown, headers = {}) => {
      const isText = typeof value === "string";
      const type = isText ? "text/plain" : "application/json";
      response.writeHead(status, { "content-type": type, "x-gitlab-meta": "{}", ...headers });
      response.end(isText ? value : JSON.stringify(value));
    };
    const [root, path] = address.pathname.split("/api/v4");
    if (root !== ROOT) return send(404, "Not Found");
    const asked = `${request.method} ${path.replace(`/projects/${encodeURIComponent(PROJECT)}`, "~")}`;
    gitlab.requests.push(asked);
    if (gitlab.fault?.(asked, response)) return;
    if (request.headers.authorization !== `Bearer ${TOKEN}`)
      return send(401, { message: "401 Unauthorized" });

    const attributes = sent ? JSON.parse(sent) : Object.fromEntries(address.searchParams);
    const [status, whole] = answer(asked, attributes);
    if (gitlab.losesReplyTo === asked) {
      gitlab.losesReplyTo = "";
      return void response.destroy();
    }
    const { page, link } = paginate(address, whole, 20);
    send(status, page, link);
  });

  const requestOf = (iid: number) => state.requests.find((request) => request.iid === iid);
  function addNote(iid: number, who: string, body: string, fields = {}) {
    const note = { id: state.newId(), author: USERS[who], body, created_at: state.now() };
    requestOf(iid).notes.push({ ...note, system: false, internal: false, ...fields });
  }

  const asUsersDo: TestForge = {
    ...issues.asUsersDo,
    repo,
    forge: { kind: "gitlab", url: url + ROOT, repo: PROJECT, token_env: TOKEN_ENV },
    env: { [TOKEN_ENV]: TOKEN },
    async report(sha, name, outcome, log = "") {
      const pipeline =
        state.pipelines.findLast((one) => one.sha === sha && one.source === "push") ??
        state.addPipeline(sha);
      state.addJob(pipeline, { name, status: JOB_STATES[outcome] ?? outcome, log });
    },
    verdict: async (sha) =>
      state.jobs
        .findLast((job) => job.sha === sha && job.name === "sluice/gates")
        ?.status.replace("failed", "failure"),
    pulls: async () =>
      state.requests.map(({ iid, state, target_branch, title, description }) => ({
        number: iid,
        state: state === "opened" ? "open" : "closed",
        merged: state === "merged",
        base: target_branch,
        title,
        body: description,
      })),
    comment: async (iid, who, body) => addNote(iid, who, body),
    async review(iid, who, verdict, line) {
      const { reviews } = requestOf(iid);
      reviews[who] = REVIEW_STATES[verdict] ?? reviews[who] ?? "reviewed";
      addNote(iid, who, "left review comments", { system: true });
      if (verdict !== "approve") addNote(iid, who, `I ${verdict}.`);
      if (line) addNote(iid, who, line.text, { position: { new_path: line.path, new_line: 1 } });
    },
    async mergeByHand(iid) {
      expect(answer(`PUT ~/merge_requests/${iid}/merge`, { squash: true })[0]).toBe(200);
    },
    async protect({ approvals = 0, checks = [] }) {
      const maintainers = [{ access_level: 40, user_id: null, group_id: null }];
      const levels = { push_access_levels: maintainers, merge_access_levels: maintainers };
      state.protections = [{ name: repo.base, ...levels }];
      state.approvalRules = [
        { rule_type: "any_approver", approvals_required: approvals, protected_branches: [] },
      ];
      state.project.only_allow_merge_if_pipeline_succeeds = checks.length > 0;
    },
  };
  return Object.assign(gitlab, asUsersDo, { addNote });
}
