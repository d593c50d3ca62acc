import { describe, expect, onTestFinished, test, vi } from "vitest";
import { detectForge, findGitLab } from "../../src/cli/repository/forge.ts";
import { forgeAccess, gitCredentials } from "../../src/host/forges/access.ts";
import { cureFor } from "../../src/host/forges/cures.ts";
import { createGitLab } from "../../src/host/forges/gitlab.ts";
import { startGitLab } from "../support/gitlab.ts";
import { startLandingHost } from "../support/landing.ts";
import { createSandbox } from "../support/sandbox.ts";
import { TOKEN_ENV } from "../support/test-forge.ts";

const PLAN = { base: "main", method: "squash", signs: false } as const;
const inWords = (findings) =>
  findings.map(({ state, detail, fix }) => `${state}: ${detail} ${fix}`);

/** The forge with no host, and one open merge request. */
async function setUp() {
  const remote = await startGitLab(createSandbox());
  const [url, token] = [remote.forge.url, remote.env[TOKEN_ENV]];
  const forge = createGitLab({ url, token, owner: "acme/web", repo: "shop" });
  const head = remote.repo.commit({ a: "a\n" }, { branch: "sluice/a" });
  await forge.openPull({ branch: "sluice/a", base: "main", title: "A", body: "" });
  const merge = (changes = {}) =>
    forge.merge({ pull: 1, head, method: "squash", message: "Add a", ...changes });
  const standings = async () =>
    Object.fromEntries((await forge.checks(head)).map(({ name, state }) => [name, state]));
  return { remote, state: remote.state, forge, head, merge, standings };
}

function setToken(token: string) {
  vi.stubEnv("GITLAB_TOKEN", token);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe("finding GitLab", () => {
  test.for([
    ["https://gitlab.com/acme/shop.git", undefined, "https://gitlab.com acme shop"],
    ["https://me@git.test:8443/acme/web/shop/", undefined, "https://git.test:8443 acme/web shop"],
    ["git@gitlab.com:acme/web/eu/shop.git", undefined, "https://gitlab.com acme/web/eu shop"],
    [
      "ssh://git@altssh.gitlab.com:443/acme/web/shop.git",
      undefined,
      "https://gitlab.com acme/web shop",
    ],
    [
      "https://git.test/lab/acme/shop.git",
      "https://git.test/lab/",
      "https://git.test/lab acme shop",
    ],
    ["git@git.test:lab/shop.git", "https://git.test/lab", "https://git.test/lab lab shop"],
  ])("the project of %s", async ([address, url, expected]) => {
    setToken("secret");
    const access = await forgeAccess(address, { kind: "gitlab", url });
    expect(`${access.url} ${access.owner} ${access.repo}`).toBe(expected);
  });

  test("git signs in with GITLAB_TOKEN, and a missing one is named", async () => {
    const repository = { repo: "https://git.test/acme/web/shop.git", forge: { kind: "gitlab" } };
    setToken("secret");
    expect(await gitCredentials(repository)).toEqual([
      ["http.https://git.test/.extraHeader", `Authorization: Basic ${btoa("oauth2:secret")}`],
    ]);
    setToken("");
    await expect(gitCredentials(repository)).rejects.toThrow("GITLAB_TOKEN is not set");
  });

  test("one under any name and path gives itself away", async () => {
    const { url } = (await startGitLab(createSandbox())).forge;
    expect(await detectForge(`${url}/acme/web/shop.git`)).toBe("gitlab");
    expect(await findGitLab(`${url}/acme/web/shop.git`)).toBe(url);
    expect(await detectForge(`${new URL(url).origin}/other/acme/shop.git`)).toBeUndefined();
  });
});

describe("merging on GitLab", () => {
  test.for([
    ["ff", "default_off", "squash", ["Add a", "Begin"]],
    ["ff", "default_on", "rebase", ["Work on a", "Begin"]],
    ["rebase_merge", "always", "squash", ["Add a", "Add a", "Begin"]],
  ])(
    "with the method %s and squashing %s, a %s lands the tested tree, one task at a time",
    async ([merge_method, squash_option, method, subjects]) => {
      const sandbox = createSandbox();
      const remote = await startGitLab(sandbox);
      Object.assign(remote.state.project, { merge_method, squash_option });
      const { repo, ready, build, perform } = await startLandingHost(sandbox, remote);
      expect((await perform({ kind: "verify", base: null })).rules.requires_up_to_date).toBe(true);

      const { built, land } = await build([await ready("a"), await ready("b")], { method });
      expect(await land()).toMatchObject({
        state: "void",
        reason: "The forge will not merge !2: Its branch is behind the base.",
        merged: [{ sha: repo.tip() }],
      });
      expect(repo.git("rev-parse main^{tree}")).toBe(built.steps[0].tree);
      expect(repo.git("log --topo-order --format=%s main").split("\n")).toEqual(subjects);
    },
  );

  test("a push at the last moment is not merged", async () => {
    const { remote, state, merge } = await setUp();
    state.beforeMerge = () => void remote.repo.commit({ unjudged: "" }, { branch: "sluice/a" });
    expect(await merge()).toEqual({ state: "head_moved" });
    expect(remote.repo.commits()).toHaveLength(1);
  });

  test("a rule is named beforehand, and its refusal has a cure", async () => {
    const { remote, state, forge, merge } = await setUp();
    const cure = async () => cureFor((await merge()).reason);
    const findings = async () => inWords(await forge.examineRules(PLAN)).join("\n");
    expect(await findings()).toBe("");

    state.project.squash_option = "never";
    expect(await findings()).toMatch(/^problem.*--method merge.*$/);
    expect(await cure()).toMatch(/merge method/);

    state.project.squash_option = "always";
    state.project.only_allow_merge_if_all_discussions_are_resolved = true;
    await remote.comment(1, "colleague", "Why?");
    expect(await findings()).toMatch(/^warning.*open thread.*$/);
    expect(await cure()).toMatch(/^Resolve/);

    await remote.protect({});
    state.levels[1] = 30;
    state.protections.push({ ...state.protections[0], name: "slu*" });
    state.pushRule = { reject_unsigned_commits: true };
    expect(await findings()).toMatch(/may not merge.*\nproblem.*own branches.*\nproblem.*signed/);
    expect(await cure()).toBe("Let the token's account merge into this branch.");
    expect(remote.repo.commits()).toHaveLength(1);
  });

  test("a token's missing scope or role is named", async () => {
    const { state, forge } = await setUp();
    const examine = async () => inWords(await forge.examineToken("main")).join("\n");
    expect(await examine()).toMatch(/^ok.*$/);
    state.scopes = ["granular"];
    expect(await examine()).toMatch(/^warning.*does not tell.*$/);
    state.levels[1] = 20;
    expect(await examine()).toMatch(/^problem.*may not write.*$/);
    state.scopes = ["read_api", "write_repository"];
    expect(await examine()).toMatch(/^problem.*`api` scope.*$/);
  });
});

describe("a squash in the requester's name", () => {
  const ADA = { name: "Ada", email: "ada@example.com" };

  async function setUpLanding(project) {
    const sandbox = createSandbox();
    const remote = await startGitLab(sandbox);
    Object.assign(remote.state.project, project);
    const { repo, ready, build } = await startLandingHost(sandbox, remote);
    const land = async (task) => (await build([{ ...task, author: ADA }])).land();
    return { remote, repo, ready, land };
  }

  test("does not stand in for the head where a pipeline must succeed", async () => {
    const { remote, repo, ready, land } = await setUpLanding({
      merge_method: "ff",
      only_allow_merge_if_pipeline_succeeds: true,
    });
    const a = await ready("a");
    await remote.report(a.head.sha, "test", "success");
    expect((await land(a)).state).toBe("landed");
    expect(remote.state.requests[0].sha).toBe(a.head.sha);
    expect(repo.git("log -1 --format=%B main")).toContain("Co-authored-by: Ada");
  });

  test("is still made after another merge request was refused", async () => {
    const { remote, repo, ready, land } = await setUpLanding({
      merge_method: "ff",
      only_allow_merge_if_all_discussions_are_resolved: true,
    });
    const [a, b] = [await ready("a"), await ready("b")];
    await remote.comment(a.pull, "colleague", "Why?");
    expect([(await land(a)).state, (await land(b)).state]).toEqual(["blocked", "landed"]);
    expect(repo.git("log -1 --format='%an: %s' main")).toBe("Ada: Add b");
    expect(repo.tip(a.head.branch)).toBe(a.head.sha);
  });
});

describe("pipelines", () => {
  test("a .gitlab-ci.yml means that there is CI to wait for", async () => {
    const sandbox = createSandbox();
    const remote = await startGitLab(sandbox, { files: { ".gitlab-ci.yml": "test: {}\n" } });
    const { perform } = await startLandingHost(sandbox, remote);
    expect(await perform({ kind: "verify", base: null })).toMatchObject({ has_forge_ci: true });
  });

  test("every kind of job is judged, and a blocking manual one asks for a person", async () => {
    const { state, head, standings } = await setUp();
    const pipeline = state.addPipeline(head);
    const add = (name, status, more = {}) => state.addJob(pipeline, { name, status, ...more });
    add("optional", "failed", { allow_failure: true });
    add("button", "manual", { allow_failure: true });
    add("stopped", "canceled");
    add("novel", "levitating");
    add("child", "failed", { downstream_pipeline: { web_url: "https://gitlab.example/9" } });
    add("later", "created");
    const others = {
      optional: "neutral",
      button: "neutral",
      stopped: "unknown",
      novel: "unknown",
      child: "failed",
    };
    expect(await standings()).toEqual({ ...others, later: "running" });
    add("gate", "manual");
    expect(await standings()).toEqual({ ...others, gate: "needs_person" });
  });

  test("an invalid configuration fails, until a later pipeline replaces it", async () => {
    const { state, forge, head, standings } = await setUp();
    state.addPipeline(head, { yaml_errors: "jobs:test config contains unknown keys" });
    await forge.setVerdict(head, "pending", "");
    expect(await forge.checks(head)).toMatchObject([
      { state: "failed", log: expect.stringContaining("unknown keys") },
    ]);
    state.addJob(state.addPipeline(head), { name: "test", status: "success" });
    expect(await standings()).toEqual({ test: "passed" });
  });

  test("a merged results pipeline counts only for the head that it merged", async () => {
    const { remote, state, head, standings } = await setUp();
    state.project.merge_pipelines_enabled = true;
    function runOn(parent: string) {
      const sha = remote.repo.git(`commit-tree -m Merge -p ${parent} ${head}^{tree}`);
      const pipeline = state.addPipeline(sha, { ref: "refs/merge-requests/1/merge" });
      state.addJob(pipeline, { name: "test", status: "success" });
    }
    runOn("main");
    expect(await standings()).toEqual({});
    runOn(head);
    expect(await standings()).toEqual({ test: "passed" });
  });

  test("a failed job has its log and is retried once, and an outside status has neither", async () => {
    const { remote, state, forge, head, standings } = await setUp();
    await remote.report(head, "test", "failure", "section_start:1:step_script\r\x1b[0KFAIL cart");
    const outside = { name: "scan", status: "failed", description: "2 findings", isOutside: true };
    state.addJob(state.pipelines[0], outside);
    const [job, status] = await forge.checks(head);
    expect([job.log, status.log]).toEqual(["FAIL cart", "2 findings"]);

    expect(await forge.rerun([status.run])).toBe("refused");
    remote.losesReplyTo = `POST ~/jobs/${state.jobs[0].id}/retry`;
    await expect(forge.rerun([job.run])).rejects.toThrow("GitLab does not answer");
    expect(await forge.rerun([job.run])).toBe("started");
    expect(state.jobs).toHaveLength(3);
    expect(await standings()).toEqual({ test: "running", scan: "failed" });
  });

  test("a verdict is posted once, and ends the pipeline that it held open", async () => {
    const { remote, state, forge, head } = await setUp();
    await remote.report(head, "test", "success");
    await forge.setVerdict(head, "pending", "Waiting");
    await forge.setVerdict(head, "pending", "Still waiting");
    state.addPipeline(head);
    await forge.setVerdict(head, "success", "Passed");
    await forge.setVerdict(head, "success", "Passed");
    expect(state.statusOf(state.pipelines[0])).toBe("success");
    expect(remote.requests.filter((asked) => asked.startsWith("POST ~/statuses"))).toHaveLength(2);
  });
});

test("no line of a description runs as a quick action", async () => {
  const { remote, forge } = await setUp();
  const body = "/merge\nSee\n/usr/bin/env and/or\r\n\r/approve\n/Target_\rbranch next";
  remote.repo.commit({ b: "" }, { branch: "b" });
  await forge.openPull({ branch: "b", base: "main", title: "B", body });
  await forge.editPull(1, { body });
  const kept = "\\/merge\nSee\n/usr/bin/env and/or\n\\/approve\n\\/Target_branch next";
  expect((await remote.pulls()).map((pull) => pull.body)).toEqual([kept, kept]);
});

test("an internal note is not passed on, and a wordless request for changes is", async () => {
  const { remote, state, forge } = await setUp();
  remote.addNote(1, "colleague", "The customer is Globex.", { internal: true });
  state.requests[0].reviews.colleague = "requested_changes";
  expect((await forge.pulls([1]))[0].comments).toMatchObject([{ text: "Changes are requested." }]);
});

describe("a GitLab in trouble", () => {
  const json = { "content-type": "application/json" };

  test("gives a reason and never a verdict, and no write is repeated", async () => {
    const { remote, forge, head } = await setUp();
    const troubles = [
      [502, {}, "<h1>Bad gateway</h1>", /GitLab is failing: HTTP 502/],
      [200, {}, "<h1>Sign in</h1>", /does not describe/],
      [200, json, '{"iid":"one"}', /does not describe/],
      [401, json, '{"message":"401 Unauthorized"}', /rejects the token/],
      [404, json, '{"message":"404 Project Not Found"}', /finds nothing .* in acme\/web\/shop/],
      [301, { location: `${remote.forge.url}/moved` }, "", /another address/],
    ] as const;
    for (const [status, headers, body, reason] of troubles) {
      remote.fault = (_, response) => response.writeHead(status, headers).end(body);
      await expect(forge.checks(head)).rejects.toThrow(reason);
      await expect(forge.pulls([1])).rejects.toThrow(reason);
      remote.requests.length = 0;
      const opening = forge.openPull({ branch: "b", base: "main", title: "B", body: "" });
      await expect(opening).rejects.toThrow(reason);
      expect(remote.requests).toEqual(["POST ~/merge_requests"]);
    }
  });

  test("a list that breaks off is not taken for a shorter one", async () => {
    const { remote, forge, head } = await setUp();
    for (let index = 0; index < 101; index += 1) await remote.report(head, `${index}`, "success");
    let pages = 0;
    remote.fault = (asked, response) =>
      asked.endsWith("/statuses") && ++pages === 2 && response.writeHead(200, json).end("{}");
    await expect(forge.checks(head)).rejects.toThrow("does not describe");
  });

  test("is left alone while its rate limit lasts", async () => {
    const { remote, forge, head } = await setUp();
    remote.fault = (_, response) => response.writeHead(429, { "retry-after": "90" }).end("Later");
    remote.requests.length = 0;
    await expect(forge.pulls([1])).rejects.toMatchObject({ retryAfterMs: 90_000 });
    await expect(forge.checks(head)).rejects.toThrow("GitLab's rate limit is reached");
    expect(remote.requests).toHaveLength(1);
  });
});
