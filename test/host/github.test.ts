import { expect, test } from "vitest";
import { forgeAccess } from "../../src/host/forges/access.ts";
import { createApi } from "../../src/host/forges/api.ts";
import { apiUrlOf, createGitHub } from "../../src/host/forges/github.ts";
import { startGitHub } from "../support/github.ts";
import { startLandingHost } from "../support/landing.ts";
import { createSandbox } from "../support/sandbox.ts";
import { TOKEN_ENV } from "../support/test-forge.ts";

const SHA = "a".repeat(40);
const JSON_TYPE = { "content-type": "application/json" };

async function setUp() {
  const sandbox = createSandbox();
  const github = await startGitHub(sandbox);
  const access = {
    url: github.forge.url,
    owner: "owner",
    repo: "shop",
    token: github.env[TOKEN_ENV],
  };
  return { sandbox, github, access, forge: createGitHub(access) };
}

async function setUpWithHost() {
  const { sandbox, github } = await setUp();
  return { github, ...(await startLandingHost(sandbox, github)) };
}

test.each([
  ["https://github.com/acme/shop.git", "https://api.github.com"],
  ["git@github.com:acme/shop.git", "https://api.github.com"],
  ["ssh://git@code.example:2222/acme/shop", "https://code.example/api/v3"],
  ["https://me@acme.ghe.com/acme/shop/", "https://api.acme.ghe.com"],
])("the API of %s is at %s", async (address, api) => {
  const access = await forgeAccess(address, { kind: "github", token_env: "PATH" });
  expect([apiUrlOf(access.url), access.owner, access.repo]).toEqual([api, "acme", "shop"]);
});

test.each([
  ["is down", 503, {}, "{}", "GitHub is failing: HTTP 503"],
  ["rejects the token", 401, {}, "{}", "rejects the token"],
  [
    "lacks a permission",
    403,
    { "x-accepted-github-permissions": "checks=read" },
    "{}",
    "the permission checks=read",
  ],
  [
    "answers with a page",
    200,
    { "content-type": "text/html" },
    "<p>Sign in</p>",
    "does not describe",
  ],
  ["answers with nothing", 200, {}, "", "does not describe"],
  ["answers in another shape", 200, {}, '[{"id": "one"}]', "does not describe"],
  ["never ends a list", 200, { link: '<SELF>; rel="next"' }, "[]", "does not describe"],
])(
  "a forge that %s is an error with the reason, never a verdict",
  async (_, status, headers, body, reason) => {
    const { github, forge } = await setUp();
    const link = headers.link && {
      link: headers.link.replace("SELF", `${github.forge.url}/again`),
    };
    github.fault = (_route, response) =>
      response.writeHead(status, { ...JSON_TYPE, ...headers, ...link }).end(body);
    await expect(forge.checks(SHA)).rejects.toThrow(reason);
  },
);

test("a slow forge is given up on, and writes are spaced out", async () => {
  const { github, access } = await setUp();
  const options = {
    ...access,
    name: "GitHub",
    baseUrl: apiUrlOf(access.url),
    paging: "link",
    isPaced: true,
  } as const;
  const api = createApi({ ...options, timeoutMs: 50 });
  github.fault = () => true;
  const write = () =>
    expect(api.attempt("POST /statuses/{sha}", { sha: SHA })).rejects.toThrow(
      "GitHub does not answer",
    );
  const began = performance.now();
  await Promise.all([write(), write()]);
  expect(performance.now() - began).toBeGreaterThan(950);
});

test.each([
  [
    403,
    {
      "x-ratelimit-remaining": "0",
      "x-ratelimit-reset": String(Math.floor(Date.now() / 1_000) + 3_600),
    },
    3_000_000,
  ],
  [429, { "retry-after": "120" }, 119_000],
  [403, {}, 59_000],
])("a rate limit (%s, %o) is obeyed without another request", async (status, headers, leastMs) => {
  const { github, forge } = await setUp();
  const body = JSON.stringify({ message: "You have exceeded a rate limit." });
  github.fault = (_route, response) =>
    response.writeHead(status, { ...JSON_TYPE, ...headers }).end(body);
  const error = await forge.rules("main").catch((thrown) => thrown);
  expect(error.retryAfterMs).toBeGreaterThan(leastMs);
  await expect(forge.pull(1)).rejects.toThrow("rate limit");
  expect(github.requests).toHaveLength(1);
});

test("no conclusion but success passes, and a workflow that cannot start fails", async () => {
  const { github, forge } = await setUp();
  for (const conclusion of ["success", "skipped", "cancelled", "timed_out", "action_required"]) {
    await github.report(SHA, conclusion, conclusion, "the log");
  }
  github.state.checkSuites.push(
    { id: 1, head_sha: SHA, conclusion: "startup_failure", latest_check_runs_count: 0 },
    { id: 2, head_sha: SHA, status: "queued", latest_check_runs_count: 0 },
  );
  github.state.statuses.push(
    { id: 1, head_sha: SHA, context: "Lint", state: "success" },
    { id: 2, head_sha: SHA, context: "lint", state: "error" },
  );

  const checks = await forge.checks(SHA);
  expect(checks.map(({ state }) => state).join(" ")).toBe(
    "passed neutral unknown failed needs_person failed failed",
  );
  expect(await forge.rerun(checks.map(({ run }) => run))).toBe(true);
  expect(github.state.reruns).toEqual([7]);
});

test("rulesets count as rules, and rules that cannot be read are not none", async () => {
  const { github, forge } = await setUp();
  const parameters = {
    required_status_checks: [{ context: "test" }, { context: "sluice/gates" }],
    strict_required_status_checks_policy: true,
  };
  github.state.rulesets.push({ type: "required_status_checks", parameters }, { type: "update" });
  expect(await forge.rules("release/1")).toEqual({
    is_protected: true,
    required_checks: ["test"],
    required_approvals: 0,
    requires_up_to_date: true,
    restricts_pushes: true,
  });

  await github.protect({ checks: ["lint"] });
  github.fault = (route, response) =>
    route.endsWith("/protection") && response.writeHead(404, JSON_TYPE).end("{}");
  expect(await forge.rules("main")).toMatchObject({
    is_protected: null,
    required_checks: ["lint", "test"],
  });
});

test("thirty idle pull requests cost under 200 counted calls, and then none", async () => {
  const { github, forge } = await setUp();
  github.repo.sh(
    "for n in $(seq 30); do git commit -q --allow-empty -m $n; git branch b$n; done; git push -q origin 'refs/heads/b*'",
  );
  const numbers = [];
  for (let index = 1; index <= 30; index += 1) {
    numbers.push(
      (await forge.openPull({ branch: `b${index}`, base: "main", title: "t", body: "" })).number,
    );
  }
  async function countOneLook() {
    github.counted = 0;
    for (const { head } of await forge.pulls(numbers)) await forge.checks(head);
    return github.counted;
  }
  const first = await countOneLook();
  expect(first).toBeGreaterThan(30);
  expect(first).toBeLessThan(200);
  expect([await countOneLook(), await countOneLook()]).toEqual([0, 0]);
});

test("a lost reply makes no second pull request, and no second merge", async () => {
  const { github, repo, ready, publish, build } = await setUpWithHost();
  github.losesReplyTo = "POST /pulls";
  await expect(ready("a")).rejects.toThrow("does not answer");
  const head = { branch: "sluice/a", sha: repo.tip("sluice/a") };
  const { outcome } = await publish(head);
  const [pull, facts] = [outcome.pull.number, outcome.facts];
  expect(await github.pulls()).toHaveLength(1);

  const { land } = await build([{ task: "aaaaaaaaaaaa", head, pull, facts, message: "Add a" }]);
  github.losesReplyTo = "PUT /pulls/{pull_number}/merge";
  await expect(land()).rejects.toThrow("does not answer");
  // GitHub can go on calling a merged pull request open.
  Object.assign(github.state.pulls[0], { state: "open", merged_at: null });
  expect(await land({ attempt: 2 })).toMatchObject({
    state: "landed",
    merged: [{ sha: repo.tip() }],
  });
  expect(repo.commits()).toHaveLength(2);
  expect(repo.tip(head.branch)).toBe(head.sha);
});

test("a push after the last look is refused, and a base that moves then is reported", async () => {
  const { github, repo, ready, build } = await setUpWithHost();
  const [a, b] = [await ready("a"), await ready("b")];
  github.state.beforeMerge = () => void repo.commit({ unjudged: "" }, { branch: a.head.branch });
  expect(await (await build([a])).land()).toMatchObject({ state: "void", merged: [] });
  expect(repo.files()).toEqual(["README.md"]);

  github.state.beforeMerge = () => void repo.commit({ untested: "" });
  expect(await (await build([b])).land()).toMatchObject({
    state: "mismatch",
    merged: [{ task: b.task }],
  });
});

test("a landing that another machine may still hold is fenced by moving the head", async () => {
  const { repo, ready, build } = await setUpWithHost();
  const a = await ready("a");
  const { land } = await build([a]);
  repo.commit({ theirs: "" });
  expect((await land({ attempt: 2 })).state).toBe("void");
  expect(repo.git("rev-parse sluice/a~")).toBe(a.head.sha);
  expect(repo.git("diff sluice/a~ sluice/a")).toBe("");
});
