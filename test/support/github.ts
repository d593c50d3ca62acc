import { createHash } from "node:crypto";
import type { ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { describeRoute } from "./github-description.ts";
import { githubIssues } from "./github-issues.ts";
import { createGitHubState, githubRoutes } from "./github-routes.ts";
import { paginate, serveOnLoopback } from "./loopback.ts";
import { createRepository, type RepositoryOptions } from "./repository.ts";
import type { Sandbox } from "./sandbox.ts";
import { type TestForge, TOKEN_ENV } from "./test-forge.ts";

const TOKEN = "the-stand-in-token";
const PREFIX = "/api/v3/repos/owner/shop";
const REVIEW_STATES = {
  approve: "APPROVED",
  request_changes: "CHANGES_REQUESTED",
  comment: "COMMENTED",
};

/**
 * A stand-in for GitHub over a real bare repository. Every request and every reply is held to
 * GitHub's OpenAPI description, and any that breaks it fails the test.
 */
export async function startGitHub(
  sandbox: Sandbox,
  { edition = "api.github.com", ...options }: RepositoryOptions & { edition?: string } = {},
) {
  const repo = createRepository(sandbox, options);
  const state = createGitHubState();
  const issues = githubIssues(state);
  const routes = { ...githubRoutes(state, repo, sandbox), ...issues.routes };
  const problems: string[] = [];
  onTestFinished(() => expect(problems).toEqual([]));

  const github = {
    state,
    /** Every request, and those of them that count against the rate limit. */
    requests: [] as string[],
    counted: 0,
    /** Answers in the forge's place while it returns true. */
    fault: undefined as ((route: string, response: ServerResponse) => unknown) | undefined,
    /** The next request to this route is carried out, but its reply is lost. */
    losesReplyTo: "",
  };

  const logs = await serveOnLoopback((request, response) => {
    if (request.headers.authorization) problems.push("The token was sent to the log's host.");
    const { log } = state.checkRuns.find(({ id }) => request.url === `/logs/${Number(id)}`);
    response.end(log.replace(/^/gm, "2026-01-01T00:00:00.0000000Z "));
  });

  const { url } = await serveOnLoopback(async (request, response) => {
    const address = new URL(request.url ?? "", url);
    const sent = await text(request);
    const body = sent === "" ? undefined : JSON.parse(sent);
    const asked = `${request.method} ${address.pathname.replace(PREFIX, "")}`;
    const send = (status: number, value: unknown, headers = {}) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(value));
    github.requests.push(asked);
    if (github.fault?.(asked, response)) return;
    if (request.headers.authorization !== `token ${TOKEN}`)
      return void send(401, { message: "Bad credentials" });

    // These refusals come before any route, and the description leaves them out.
    const version = String(request.headers["x-github-api-version"] ?? state.versions[0]);
    if (request.headers["x-github-api-version"] && !state.versions.includes(version)) {
      const errors = `The version you specified in the "X-GitHub-API-Version" request header, "${version}", is not a supported version.`;
      return void send(400, { message: "Bad Request", errors });
    }
    if (state.scopes === null && /\/check-(runs|suites)$/.test(asked)) {
      const needed = { "x-accepted-github-permissions": "checks=read" };
      return void send(
        403,
        { message: "Resource not accessible by personal access token" },
        needed,
      );
    }

    const patternOf = (route: string) => new RegExp(`^${route.replace(/\{\w+\}/, "([^/]+)")}$`);
    const route = Object.keys(routes).find((one) => patternOf(one).test(asked));
    if (route === undefined) {
      problems.push(`Unknown request: ${asked}`);
      return void send(404, { message: "Not Found" });
    }
    const [method, path] = route.split(" ");
    const described = describeRoute(edition, method, `/repos/{owner}/{repo}${path}`);
    problems.push(...described.checkRequest(address.searchParams, body));

    const parameter = decodeURIComponent(patternOf(route).exec(asked)?.[1] ?? "");
    const [status, whole, wrapper] = routes[route](
      parameter,
      body ?? Object.fromEntries(address.searchParams),
    );
    if (github.losesReplyTo === route) {
      github.losesReplyTo = "";
      return void response.destroy();
    }
    const { page, link } = paginate(address, whole, 30);
    const reply = described.reply(
      status,
      wrapper ? { total_count: whole.length, [wrapper]: page } : page,
    );
    problems.push(...reply.problems);
    if (version === "2026-03-10")
      for (const item of [reply.body].flat()) delete item?.merge_commit_sha;

    const etag = `"${createHash("sha1")
      .update(JSON.stringify([reply.body, link]))
      .digest("hex")}"`;
    if (request.headers["if-none-match"] === etag) return void response.writeHead(304).end();
    github.counted += 1;
    if (status === 302) return void response.writeHead(302, { location: logs.url + whole }).end();
    send(status, reply.body, {
      etag,
      ...link,
      ...(state.scopes && { "x-oauth-scopes": state.scopes.join(", ") }),
    });
  });

  function discuss(number: number, kind: string, who: string, fields: object) {
    const pull = state.pulls.find((one) => one.number === number);
    const at = (pull.updated_at = state.now());
    const time = kind === "reviews" ? { submitted_at: at } : { created_at: at };
    pull.discussion[kind].push({ id: state.newId(), user: { login: who }, ...time, ...fields });
  }

  const asUsersDo: TestForge = {
    repo,
    forge: { kind: "github", url, repo: "owner/shop", token_env: TOKEN_ENV },
    env: { [TOKEN_ENV]: TOKEN },
    async report(head_sha, name, outcome, log = "") {
      const progress =
        outcome === "pending"
          ? { status: "in_progress" }
          : { status: "completed", conclusion: outcome };
      state.checkRuns = state.checkRuns.filter(
        (run) => run.head_sha !== head_sha || run.name !== name,
      );
      state.checkRuns.push({
        id: state.newId(),
        head_sha,
        name,
        log,
        app: { slug: "github-actions" },
        ...progress,
      });
    },
    verdict: async (sha) =>
      state.statuses.findLast((one) => one.head_sha === sha && one.context === "sluice/gates")
        ?.state,
    pulls: async () =>
      state.pulls.map(({ number, state, merged, base, title, body }) => ({
        number,
        state,
        merged,
        base: base.ref,
        title,
        body,
      })),
    comment: async (pull, who, body) => discuss(pull, "comments", who, { body }),
    async review(pull, who, verdict, line) {
      discuss(pull, "reviews", who, { state: REVIEW_STATES[verdict], body: `I ${verdict}.` });
      if (line) discuss(pull, "lines", who, { path: line.path, line: 1, body: line.text });
    },
    async mergeByHand(pull) {
      expect(routes["PUT /pulls/{pull_number}/merge"](pull, { merge_method: "squash" })[0]).toBe(
        200,
      );
    },
    async protect({ approvals = 0, checks = [] }) {
      state.protection = { approvals, checks };
    },
    ...issues.asUsersDo,
  };
  return Object.assign(github, asUsersDo);
}
