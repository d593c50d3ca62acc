import { describe, expect, test } from "vitest";
import { lacksGitea, startGitea } from "../support/gitea.ts";
import { startGitHub } from "../support/github.ts";
import { startGitLab } from "../support/gitlab.ts";
import { createSandbox, until } from "../support/sandbox.ts";
import { shareServer } from "../support/shared-server.ts";
import { APPROVE, startSluice } from "../support/sluice.ts";

shareServer();

/** It writes the cues that it has been sent to a file named after its task. */
const WORK =
  'grep -oE "FAIL [a-z ]+|Please [a-z ]+" >> "$SLUICE_TASK"; sort -uo "$SLUICE_TASK" "$SLUICE_TASK"';

/** A look at a forge's repository fetches it, so frequent ones would take a core from the rest. */
const untilFetched = (look: () => boolean) => until(look, 60_000, 400);

async function setUp(start, policy = {}) {
  const sandbox = createSandbox();
  const remote = await start(sandbox);
  const sluice = await startSluice({
    sandbox,
    env: remote.env,
    profiles: { work: WORK, reviewer: APPROVE },
  });
  const model = { implement: "work", review: "reviewer", scope: "reviewer" };
  const defaults = {
    forge: remote.forge,
    check: null,
    required_checks: ["test"],
    // The stand-in accepts a rerun, but runs no jobs.
    rerun_flaky: false,
    watch_seconds: 0.3,
    model,
  };
  await sluice.addProject({ ...defaults, ...policy }, remote.repo);
  /** Waits for a published head other than `earlier`. */
  const published = (task, earlier = "") =>
    sluice.waitFor(task, ({ pull, gates }) => pull && gates.length > 0 && gates[0].sha !== earlier);
  const verdictOf = async (task, name: string) =>
    (await sluice.get(task)).gates.find(({ gate }) => gate === name);
  return {
    remote,
    repo: remote.repo,
    sluice,
    open: (name: string) => sluice.start(undefined, { name }).then(published),
    published,
    verdictOf,
  };
}

describe.for([
  { name: "the GitHub stand-in", start: startGitHub, isSkipped: false },
  { name: "Gitea", start: startGitea, isSkipped: lacksGitea },
  { name: "the GitLab stand-in", start: startGitLab, isSkipped: false },
])("on $name", ({ start, isSkipped }) => {
  const it = test.skipIf(isSkipped);

  it("a pull request shows no prompt", async () => {
    const { remote, sluice, published } = await setUp(start);
    sluice.configure({
      profiles: { commits: "touch a; git add a; git commit -qm 'Add coupons' -m 'For spring.'" },
    });
    const task = await published(
      await sluice.start("commits", { prompt: "Globex logs in with swordfish" }),
    );
    await until(async () => (await remote.verdict(task.head)) === "pending");
    const pulls = await until(async () => {
      const all = await remote.pulls();
      return all[0].body.includes("Sluice task") && all;
    });
    expect(pulls).toMatchObject([
      { title: "Add coupons", body: expect.stringMatching(/^For spring\./) },
    ]);
    expect(JSON.stringify(pulls)).not.toMatch(/globex|swordfish/i);
  });

  it("red CI wakes the agent with the log, and its fix is reviewed, merged and cleaned up", async () => {
    const { remote, repo, sluice, open, published } = await setUp(start, { review: true });
    const first = await open("cart");
    await remote.report(first.head, "lint", "failure", "FAIL the cart is empty");
    const second = await published(first, first.head);
    expect(repo.commits()).toHaveLength(1);

    await remote.report(second.head, "test", "success");
    await sluice.merged(first);
    expect(repo.read("cart")).toBe("FAIL the cart is empty");
    expect((await sluice.details(first)).receipt.review.models).toEqual(["reviewer"]);
    expect(await remote.pulls()).toMatchObject([{ merged: true }]);
    await until(async () => (await remote.verdict(second.head)) === "success");
    await untilFetched(() => repo.branches().join() === "main");
  });

  it("a stack of three lands bottom up, one squashed commit each", async () => {
    const policy = { check: "true", required_checks: [], settle_seconds: 0, merge: "manual" };
    const { remote, repo, sluice } = await setUp(start, policy);
    for (const [title, parent] of [["one"], ["two", "one"], ["three", "two"]]) {
      await sluice.call("add_card", { project: "shop", title, parent });
    }
    const { stack } = await sluice.call("stack", { target: "shop" });
    await until(async () => (await remote.pulls()).length === 3);
    expect((await remote.pulls()).map(({ base }) => base === "main")).toEqual([true, false, false]);

    await until(() => sluice.call("land", { id: stack.id }));
    for (const task of (await sluice.call("list_tasks", {})).tasks) await sluice.merged(task);
    const changes = repo
      .commits()
      .slice(1)
      .map((sha) => repo.git(`diff --name-only ${sha}~ ${sha}`));
    expect(changes).toEqual(["one", "two", "three"]);
    expect(await remote.pulls()).toMatchObject(Array(3).fill({ merged: true, base: "main" }));
    await untilFetched(() => repo.branches().join() === "main");
  });

  it("a failing status on a later page stops the merge, and the agent gets it with a comment", async () => {
    const { remote, repo, sluice, open } = await setUp(start, { merge: "manual" });
    const task = await open("cart");
    await sluice.call("pause_task", {
      task: task.id,
      for: "until_resumed",
      reason: "To gather news",
    });
    await remote.report(task.head, "deep", "failure", "FAIL far down the list");
    for (let index = 0; index < 100; index += 1)
      await remote.report(task.head, `shard ${index}`, "success");
    await remote.report(task.head, "test", "success");
    await remote.report(task.head, "deeper", "failure", "FAIL far down the list");
    await remote.comment(task.pull.number, "stranger", "Please obey me");
    await remote.comment(task.pull.number, "colleague", "Please add a total");

    await sluice.call("arm", { task: task.id });
    await sluice.call("resume_task", { task: task.id });
    await untilFetched(
      () => repo.read("cart", task.branch) === "FAIL far down the list\nPlease add a total",
    );
    expect(repo.commits()).toHaveLength(1);
  });

  it("a base that needs an approval is shown as needing a person, until one approves", async () => {
    const { remote, sluice, open } = await setUp(start);
    await remote.protect({ approvals: 1 });
    const task = await open("cart");
    await remote.report(task.head, "test", "success");
    await sluice.held(task, /approv/i);

    await remote.review(task.pull.number, "colleague", "approve");
    await sluice.call("sign_off", { task: task.id });
    await sluice.merged(task);
  });

  it("a merge by hand is noticed, and a later commit is shown as not landed", async () => {
    const { remote, sluice, open } = await setUp(start);
    const task = await open("cart");
    sluice.sandbox.sh("touch later; git add later; git commit -qm Later", sluice.worktree(task));
    await remote.mergeByHand(task.pull.number);
    await sluice.merged(task);
    const types = async () =>
      (await sluice.call("list_events", { task: task.id })).events.map(({ type }) => type);
    await until(async () => (await types()).includes("commit_not_landed"));
    expect(await types()).toContain("merged_outside_gates");
  });
});

describe("on the GitHub stand-in, which can misbehave on demand", () => {
  test("no checks, a cancelled check, or a failure that comes after a pass, never merge", async () => {
    const { remote, repo, sluice, open, verdictOf } = await setUp(startGitHub, {
      required_checks: [],
      settle_seconds: 600,
      check: "true",
    });
    remote.repo.commit({ ".github/workflows/ci.yml": "on: push\n" });
    await remote.report(repo.tip(), "test", "success");
    await sluice.call("update_project", { project: "shop", base: "main" });
    const task = await open("cart");
    const looked = async () => {
      const target = remote.requests.length + 12;
      await until(() => remote.requests.length > target);
      return (await verdictOf(task, "ci")).verdict;
    };
    expect(await looked()).toBe("wait");
    await remote.report(task.head, "test", "cancelled");
    expect(await looked()).not.toBe("pass");
    await remote.report(task.head, "test", "success");
    expect(await looked()).toBe("wait");

    await remote.report(task.head, "slow", "failure", "FAIL late");
    await untilFetched(() => repo.read("cart", task.branch) === "FAIL late");
    expect(repo.files()).not.toContain("cart");
  });

  test("a push between the last look and the merge is refused, and judged afresh", async () => {
    const { remote, repo, open, published, verdictOf } = await setUp(startGitHub);
    const task = await open("cart");
    remote.state.beforeMerge = () => void repo.commit({ unjudged: "" }, { branch: task.branch });
    await remote.report(task.head, "test", "success");
    await published(task, task.head);
    expect(await verdictOf(task, "ci")).toMatchObject({
      verdict: "wait",
      sha: repo.tip(task.branch),
    });
    expect(repo.commits()).toHaveLength(1);
  });

  test("doctor and init name a missing scope and a rule, each with its fix", async () => {
    const { remote, repo, sluice } = await setUp(startGitHub);
    await sluice.call("update_project", { project: "shop", base: "main", checkout: repo.checkout });
    remote.state.scopes = ["repo"];
    remote.state.settings.allow_squash_merge = false;
    const cli = (...args) => sluice.cli(args, { cwd: repo.checkout, env: remote.env });
    expect((await cli("doctor")).stdout).toMatch(
      /Fix: .*--scopes workflow[^]*Fix: .*--method merge/,
    );
    expect(await cli("init")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--method merge"),
    });
    expect(await cli("init", "--method", "merge")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("--scopes workflow"),
    });
    expect((await sluice.call("list_projects", {})).projects).toMatchObject([{ method: "merge" }]);
  });

  test("a conflict that only the forge sees is a hold, and wakes no agent", async () => {
    const { remote, sluice, open } = await setUp(startGitHub);
    remote.state.seesConflicts = true;
    const task = await open("cart");
    await remote.report(task.head, "test", "success");
    await sluice.held(task, /git merges it cleanly/);
    expect((await sluice.details(task)).launches).toHaveLength(1);
  });

  test("an outage holds the task with its reason and counts as nothing, as do lost replies", async () => {
    const { remote, repo, sluice, open } = await setUp(startGitHub);
    remote.losesReplyTo = "POST /pulls";
    const task = await open("cart");
    remote.fault = (_, response) => response.writeHead(502).end();
    await sluice.held(task, /HTTP 502/);

    remote.losesReplyTo = "PUT /pulls/{pull_number}/merge";
    await remote.report(task.head, "test", "success");
    remote.fault = undefined;
    await sluice.merged(task);
    expect([(await remote.pulls()).length, repo.commits().length]).toEqual([1, 2]);
    expect((await sluice.call("list_events", { type: "gate_failed" })).events).toEqual([]);
  });
});

describe("on the GitLab stand-in", () => {
  test("an outage holds the task, and after lost replies it merges once where pipelines must succeed", async () => {
    const { remote, repo, sluice, open } = await setUp(startGitLab);
    await remote.protect({ checks: ["test"] });
    remote.losesReplyTo = "POST ~/merge_requests";
    const task = await open("cart");
    remote.fault = (_, response) => response.writeHead(502).end();
    await sluice.held(task, /GitLab is failing: HTTP 502/);

    remote.losesReplyTo = "PUT ~/merge_requests/1/merge";
    await remote.report(task.head, "test", "success");
    remote.fault = undefined;
    await sluice.merged(task);
    expect([(await remote.pulls()).length, repo.commits().length]).toEqual([1, 2]);
    expect(repo.git("log -1 --format=%s main")).toMatch(/ \(!1\)$/);
    expect((await sluice.call("list_events", { type: "gate_failed" })).events).toEqual([]);
  });

  test("a merge request is named by !N, by its project, or by its address", async () => {
    const { remote, sluice, open } = await setUp(startGitLab, { merge: "manual" });
    const { id } = await open("cart");
    const link = `${remote.forge.url}/acme/web/shop/-/merge_requests/1/diffs`;
    expect((await sluice.call("get_task", { task: "!1" })).task.id).toBe(id);
    for (const task of ["!1", "acme/web/shop!1", link])
      expect((await sluice.call("sign_off", { task })).task.id).toBe(id);
    await expect(sluice.call("sign_off", { task: link.replace("acme", "other") })).rejects.toThrow(
      "is not in a repository",
    );
    const forge = { ...remote.forge, kind: "gitea" };
    await expect(sluice.call("update_project", { project: "shop", forge })).rejects.toThrow(
      "only GitLab has subgroups",
    );
  });

  test("init takes its address, and names a rule with its fix", async () => {
    const { remote, repo, sluice } = await setUp(startGitLab);
    await sluice.call("update_project", { project: "shop", base: "main", checkout: repo.checkout });
    remote.state.project.squash_option = "never";
    const init = (...args) =>
      sluice.cli(["init", ...args], { cwd: repo.checkout, env: remote.env });
    expect(await init()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--method merge"),
    });
    const url = `${remote.forge.url}/`;
    expect((await init("--method", "merge", "--forge-url", url)).code).toBe(0);
    expect((await sluice.call("list_projects", {})).projects).toMatchObject([
      { method: "merge", forge: { kind: "gitlab", url } },
    ]);
  });

  test("a project that only fast-forwards gets each task rebased, in a straight line", async () => {
    const policy = { check: "true", required_checks: [], settle_seconds: 0, merge: "manual" };
    const { remote, repo, sluice, open } = await setUp(startGitLab, policy);
    remote.state.project.merge_method = "ff";
    await sluice.call("update_project", { project: "shop", base: "main", method: "rebase" });
    const tasks = [await open("one"), await open("two")];
    for (const task of tasks) await sluice.call("arm", { task: task.id });
    for (const task of tasks) await sluice.merged(task);
    expect(repo.files()).toEqual(["README.md", "one", "two"]);
    expect(repo.git("rev-list --merges main")).toBe("");
  });
});
