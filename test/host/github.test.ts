import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { detectForge } from "../../src/cli/repository/forge.ts";
import { forgeAccess } from "../../src/host/forges/access.ts";
import { createApi } from "../../src/host/forges/api.ts";
import { cureFor } from "../../src/host/forges/cures.ts";
import { apiUrlOf, createGitHub } from "../../src/host/forges/github.ts";
import { findProgram } from "../../src/host/processes/find-program.ts";
import { startGitHub } from "../support/github.ts";
import { startLandingHost } from "../support/landing.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { createSandbox } from "../support/sandbox.ts";
import { TOKEN_ENV } from "../support/test-forge.ts";

const SHA = "a".repeat(40);
const JSON_TYPE = { "content-type": "application/json" };

async function setUp(options = {}) {
  const sandbox = createSandbox();
  const github = await startGitHub(sandbox, options);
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
  ["ssh://git@ssh.github.com:443/acme/shop.git", "https://api.github.com"],
  ["git@github.com-home:acme/shop.git", "https://api.github.com"],
  ["acme@acme.ghe.com:acme/shop.git", "https://api.acme.ghe.com"],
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
  expect(await forge.rerun(checks.map(({ run }) => run))).toBe("started");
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

test.skipIf(!findProgram("ssh"))("an SSH alias is resolved as ssh resolves it", async () => {
  const sandbox = createSandbox();
  const hosts = {
    "github-work": "ssh.github.com",
    "github.com-work": "github.com",
    office: "github.corp.example",
    "code.corp.example": "192.0.2.1",
  };
  const config = Object.entries(hosts).map(([alias, host]) => `Host ${alias}\n HostName ${host}\n`);
  sandbox.write("ssh_config", config.join(""));
  sandbox.write(
    "ssh/ssh",
    `#!/bin/sh\nexec ${findProgram("ssh")} -F ${sandbox.root}/ssh_config "$@"`,
    0o755,
  );
  vi.stubEnv("PATH", `${sandbox.root}/ssh${delimiter}${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());

  const found = [];
  for (const alias of Object.keys(hosts)) {
    const address = `git@${alias}:acme/shop.git`;
    const { url } = await forgeAccess(address, { kind: "github", token_env: "PATH" });
    found.push([await detectForge(address), apiUrlOf(url)]);
  }
  expect(found).toEqual([
    ["github", "https://api.github.com"],
    ["github", "https://api.github.com"],
    ["github", "https://github.corp.example/api/v3"],
    [undefined, "https://code.corp.example/api/v3"],
  ]);
});

describe("a workflow that ran twice on a commit", () => {
  const RUNS = {
    workflow_id: 1,
    event: "pull_request",
    head_branch: "a",
    head_sha: SHA,
    run_started_at: "2026-01-01T10:00:00Z",
  };

  test.for([
    ["hides the red run", { test: "failure" }, { test: "success" }, {}, "passed"],
    ["hides the cancelled run", { test: "cancelled" }, { test: "success" }, {}, "passed"],
    ["hides the green run", { test: "success" }, { test: "failure" }, {}, "failed"],
    [
      "hides an unexpanded matrix",
      { "test (os)": "cancelled" },
      { "test (mac)": "success" },
      {},
      "passed",
    ],
    [
      "counts the first, if that was run again afterwards",
      { test: "failure" },
      { test: "success" },
      { run_started_at: "2026-01-01T09:00:00Z" },
      "failed",
    ],
    ["waits for a job yet to come", { test: "cancelled" }, {}, { status: "queued" }, "running"],
    [
      "keeps a failure that was only skipped",
      { test: "failure" },
      { test: "skipped" },
      {},
      "failed neutral",
    ],
    [
      "keeps another event's",
      { test: "failure" },
      { test: "success" },
      { event: "push" },
      "failed passed",
    ],
    [
      "keeps another workflow's",
      { test: "failure" },
      { test: "success" },
      { workflow_id: 2 },
      "failed passed",
    ],
  ])("%s", async ([, first, second, change, states]) => {
    const {
      github: { state },
      forge,
    } = await setUp();
    const app = { slug: "github-actions" };
    for (const [id, jobs, more] of [
      [1, first, {}],
      [2, second, change],
    ]) {
      const conclusion = Object.values(jobs)[0];
      state.workflowRuns.push({
        ...RUNS,
        id,
        check_suite_id: id,
        status: "completed",
        conclusion,
        ...more,
      });
      state.checkSuites.push({ id, head_sha: SHA, app, latest_check_runs_count: 1 });
      for (const name of Object.keys(jobs))
        state.checkRuns.push({
          id,
          head_sha: SHA,
          name,
          app,
          log: "",
          status: "completed",
          conclusion,
          check_suite: { id },
        });
    }
    expect((await forge.checks(SHA)).map((check) => check.state).join(" ")).toBe(states);
  });
});

test("a job is not rerun while its run goes on, and a denial is final", async () => {
  const { github, forge } = await setUp();
  github.state.workflowRuns[0].status = "in_progress";
  expect([await forge.rerun(["job:1"]), github.state.reruns]).toEqual(["too_early", []]);
  github.state.workflowRuns[0].status = "completed";
  expect([await forge.rerun(["job:1"]), github.state.reruns]).toEqual(["started", [7]]);
  github.fault = (route, response) =>
    route.startsWith("POST") && response.writeHead(403, JSON_TYPE).end('{"message":"Denied"}');
  expect(await forge.rerun(["job:1"])).toBe("refused");
});

test("a fine-grained token is told that it cannot read checks, and what to use", async () => {
  const { github, forge } = await setUp();
  github.state.scopes = null;
  await expect(forge.checks(SHA)).rejects.toThrow("a classic token");
  expect(await forge.examineToken("main")).toMatchObject([
    { state: "problem", fix: expect.stringContaining("a classic token") },
    { state: "warning", fix: expect.stringContaining("Workflows") },
  ]);
});

test.for([
  [["repo", "workflow"], {}, /^ok/],
  [["public_repo", "workflow"], { private: false }, /^ok/],
  [["public_repo", "workflow"], {}, /^problem.*`repo`/],
  [["repo", "gist"], {}, /^warning.*gh auth refresh --scopes workflow/],
  [["repo", "workflow"], { permissions: { push: false } }, /^problem.*may not write/],
  [["repo", "workflow"], { archived: true }, /^problem.*archived/],
])("a token with %j on a repository with %j", async ([scopes, settings, expected]) => {
  const { github, forge } = await setUp();
  github.state.scopes = scopes;
  Object.assign(github.state.settings, settings);
  expect(inWords(await forge.examineToken("main"))).toMatch(expected);
});

function inWords(findings) {
  return findings.map(({ state, detail, fix }) => `${state}: ${detail} ${fix}`).join("\n");
}

const ON = { enabled: true };
const rule = (type, parameters?) => ({ rulesets: [{ type, parameters, ruleset_id: 5 }] });
const reviews = (parameters) =>
  rule("pull_request", {
    dismiss_stale_reviews_on_push: false,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_approving_review_count: 0,
    required_review_thread_resolution: false,
    ...parameters,
  });
const classic = (settings) => ({
  protection: { approvals: 0, checks: [] },
  classic: { enforce_admins: { url: "", enabled: true }, ...settings },
});

test.for([
  ["none", {}, {}, /^$/],
  ["signatures", rule("required_signatures"), {}, /^problem.*commit.gpgsign/],
  ["signatures, signed", rule("required_signatures"), { signs: true }, /^$/],
  [
    "signatures, rebased",
    rule("required_signatures"),
    { signs: true, method: "rebase" },
    /^problem.*only squash and merge/,
  ],
  ["a merge queue", rule("merge_queue"), {}, /^problem.*merge queue off/],
  ["restricted updates", rule("update"), {}, /^problem.*who may update/],
  ["a rule that is bypassed", { ...rule("update"), bypassedRulesets: [5] }, {}, /^$/],
  [
    "linear history",
    rule("required_linear_history"),
    { method: "merge" },
    /^problem.*--method squash/,
  ],
  ["linear history, squashed", rule("required_linear_history"), {}, /^$/],
  [
    "a ruleset's methods",
    reviews({ allowed_merge_methods: ["rebase"] }),
    {},
    /^problem.*--method rebase/,
  ],
  [
    "the repository's methods",
    { settings: { allow_squash_merge: false } },
    {},
    /^problem.*--method merge/,
  ],
  ["threads", reviews({ required_review_thread_resolution: true }), {}, /^warning.*thread/],
  ["code owners", reviews({ require_code_owner_review: true }), {}, /^warning.*code owner/],
  ["deployments", rule("required_deployments"), {}, /^warning.*required deployments/],
  [
    "rules on every branch",
    { ownRulesets: [{ type: "non_fast_forward" }] },
    {},
    /^problem.*Exclude/,
  ],
  [
    "rules that spare only the first level of sluice/",
    { deepRulesets: [{ type: "deletion" }] },
    {},
    /^problem.*Exclude/,
  ],
  ["a classic lock", classic({ lock_branch: ON }), {}, /^problem.*locked/],
  ["classic threads", classic({ required_conversation_resolution: ON }), {}, /^warning.*thread/],
  [
    "classic rules that spare administrators",
    classic({ lock_branch: ON, enforce_admins: { enabled: false } }),
    {},
    /^$/,
  ],
])("the branch's rules are examined: %s", async ([, state, plan, expected]) => {
  const { github, forge } = await setUp();
  Object.assign(github.state, state);
  const usual = { base: "main", method: "squash", signs: false } as const;
  const findings = await forge.examineRules(Object.assign({}, usual, plan));
  expect(inWords(findings)).toMatch(expected);
});

test.for([
  ["Commits must have verified signatures.", /gpgsign/],
  ["A conversation must be resolved before this pull request can be merged.", /^Resolve/],
  ["Squash merges are not allowed on this repository.", /merge method/],
  ["Something new forbids it.", /sluice doctor/],
  ['Required status check "signed review" is expected.', /^null$/],
  ['Required status checks "lint" and "review-app" are expected.', /^null$/],
  ["Required workflow 'Dependency Review' is in progress.", /^null$/],
  ["Merging is blocked: waiting for a deployment.", /^null$/],
])("the cure for: %s", ([refusal, cure]) => {
  expect(String(cureFor(refusal))).toMatch(cure);
});

test("a missing workflow scope or a merge queue ends the landing, and names the cure", async () => {
  const { github, repo, ready, build } = await setUpWithHost();
  github.state.scopes = ["repo"];
  const [a, b] = [await ready("a"), await ready("b", { ".github/workflows/ci.yml": "on: push" })];
  expect(await (await build([a, b])).land()).toMatchObject({
    state: "blocked",
    merged: [{ task: a.task }],
    refused: { task: b.task, is_final: true },
    reason: expect.stringContaining("gh auth refresh --scopes workflow"),
  });

  github.state.scopes.push("workflow");
  github.state.rulesets.push({ type: "merge_queue" });
  expect((await (await build([b])).land()).reason).toContain("Turn the merge queue off");
  github.state.rulesets.pop();
  expect((await (await build([b])).land()).state).toBe("landed");
  expect(repo.files()).toContain(".github/workflows/ci.yml");
});

test("a push that lacks the workflow scope is the owner's to mend, not the agent's", async () => {
  const { repo, work, publish } = await setUpWithHost();
  const { task, head } = await work("ci", "touch ci.yml; git add .; git commit -qm CI");
  const hook = `#!/bin/sh
    git cat-file -e "$3:ci.yml" 2>/dev/null || exit 0
    echo 'refusing to allow an OAuth App to create or update workflow \`ci.yml\` without \`workflow\` scope'
    exit 1`;
  writeFileSync(join(repo.git("rev-parse --absolute-git-dir"), "hooks/update"), hook, {
    mode: 0o755,
  });
  expect((await publish(head, { task })).outcome).toMatchObject({
    state: "refused",
    is_for_content: false,
    reason: expect.stringContaining("gh auth refresh --scopes workflow"),
  });
});

async function openAndMerge({ github, forge }) {
  const head = github.repo.commit({ a: "" }, { branch: "a" });
  const { number } = await forge.openPull({ branch: "a", base: "main", title: "t", body: "" });
  await forge.merge({ pull: number, head, method: "squash", message: "Add a" });
  return (await forge.pull(number)).merged_sha;
}

test("the API version is pinned to one that tells a merge's commit", async () => {
  const both = await setUp();
  expect(await openAndMerge(both)).toBe(both.github.repo.tip());
});

describe("GitHub Enterprise Server", () => {
  test("is used within its own description, without rulesets or the API version", async () => {
    const { github, forge } = await setUp({ edition: "ghes-3.17" });
    github.state.versions = ["none"];
    github.fault = (route, response) =>
      route.startsWith("GET /rules/") && response.writeHead(404, JSON_TYPE).end("{}");
    expect(await forge.rules("main")).toMatchObject({ is_protected: false });
    expect(github.requests.slice(0, 3)).toEqual([
      "GET /branches/main",
      "GET /branches/main",
      "GET /rules/branches/main",
    ]);
    expect(await forge.examineRules({ base: "main", method: "squash", signs: false })).toEqual([]);
    expect(await forge.checks(SHA)).toEqual([]);
    expect(await openAndMerge({ github, forge })).toBe(github.repo.tip());
  });

  test("is recognised under any name", async () => {
    const { url } = await serveOnLoopback((request, response) => {
      const isApi = request.url.startsWith("/api/v3/");
      response.writeHead(401, isApi ? { "x-github-enterprise-version": "3.17.0" } : {}).end();
    });
    expect(await detectForge(`${url}/acme/shop.git`)).toBe("github");
  });
});
