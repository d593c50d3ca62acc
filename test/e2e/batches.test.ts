import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lacksGitea, startGitea } from "../support/gitea.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { shareServer } from "../support/shared-server.ts";
import { APPROVE, startSluice } from "../support/sluice.ts";

shareServer();

/** It runs the `work.sh` of its packet, with its input in $input. */
const WORKER = `input=$(cat); packet=$(echo "$input" | sed -n 's/^Packet folder: //p' | head -n 1); id=$(basename $packet)
tick() { perl -0pi -e 's/\\[ \\]/[x]/' $packet/STATUS.md; }
finish() { touch $packet/.DONE; }
. $packet/work.sh`;
const FINISH = "ls *.txt > $id.seen; touch $id.txt; tick; finish";

function packet(id: string, { needs = [], scope = [], work = FINISH, level = 0 } = {}) {
  const list = (items: string[]) => items.map((item) => `- ${item}`).join("\n");
  const steps = [0, 1, 2].map((step) => `### Step ${step}: Part ${step}\n- [ ] Done`).join("\n");
  const prompt = `# Task: ${id} - Work\n## Review Level: ${level}\n## Dependencies\n${list(needs)}\n## File Scope\n${list(scope)}\n## Steps\n${steps}\n`;
  return { [`tasks/${id}/PROMPT.md`]: prompt, [`tasks/${id}/work.sh`]: work };
}

async function setUp(
  packets: object[],
  config = {},
  { policy = {}, reviewer = APPROVE, start }: { policy?; reviewer?; start? } = {},
) {
  const sandbox = createSandbox();
  const files = Object.assign(
    { "base.txt": "", ".sluice/config.json": JSON.stringify(config) },
    ...packets,
  );
  const remote = start
    ? await start(sandbox, { files })
    : { repo: createRepository(sandbox, { files }) };
  const { repo, forge, env } = remote;
  const profiles = { worker: WORKER, reviewer };
  const sluice = await startSluice({ sandbox, env, profiles, apart: true, slots: 2 });
  const model = { implement: "worker", review: "reviewer" };
  const address = forge ? repo.url : `file://${repo.url}`;
  await sluice.addProject(
    { repo: address, forge, model, merge: "manual", settle_seconds: 0, ...policy },
    repo,
  );

  const status = async () => (await sluice.call("orch_status", {})).batch;
  async function atRest() {
    await until(async () => (await status()).summary ?? (await status()).phase === "failed").catch(
      () => undefined,
    );
    const batch = await status();
    if (batch.summary === null && batch.phase !== "failed")
      throw new Error(JSON.stringify(batch, null, 2));
    return {
      ...batch,
      statuses: batch.packets
        .map(({ id, status }) => `${id} ${status}`)
        .sort()
        .join(", "),
    };
  }
  const run = () => sluice.call("orch_start", { target: "tasks" }).then(atRest);
  const integrate = (input = {}) => sluice.client.settle("orch_integrate", input);
  return { sandbox, sluice, repo, remote, profiles, status, atRest, run, integrate };
}

test("twelve packets on two hosts outlive a conflict, a failure and a killed server", async () => {
  const meet = `touch "$TMPDIR/$id"; ${waitForFile("../../../../go")}`;
  const clash = `if grep -q '<<<<' base.txt; then echo both > base.txt; else ${meet}; echo $id > base.txt; fi; ${FINISH}`;
  const { sandbox, sluice, repo, profiles, status, atRest, integrate } = await setUp(
    [
      packet("A-01", { work: clash }),
      packet("A-02", { work: clash }),
      packet("A-03", { work: `${meet}; ${FINISH}` }),
      packet("A-04", { needs: ["A-01", "A-02"], scope: ["docs/*"] }),
      packet("A-05", { needs: ["A-03"], scope: ["docs/a.md"] }),
      packet("A-06", { needs: ["A-03"], work: `test -e fix.txt || exit 0; ${FINISH}` }),
      packet("A-07", { needs: ["A-06"] }),
      packet("A-08", { needs: ["A-07", "A-04"] }),
      ...["A-09", "A-10", "A-11", "A-12"].map((id) => packet(id, { needs: ["A-03"] })),
    ],
    {},
    { policy: { review: true } },
  );
  await sluice.addMachine("box", { profiles, slots: 2 });
  const base = repo.tip();

  expect((await sluice.call("orch_start", { target: "tasks" })).batch.phase).toBe("launching");
  await expect(sluice.call("orch_start", { target: "tasks" })).rejects.toMatchObject({
    code: "batch_active",
  });
  await until(() =>
    ["A-01", "A-02", "A-03"].every((id) => existsSync(join(sandbox.env.TMPDIR, id))),
  );
  sandbox.write("go", "");
  await until(async () => (await status()).counts.succeeded > 0);
  await sluice.server.kill();
  await sluice.startServer();

  const paused = await atRest();
  expect(paused).toMatchObject({
    phase: "paused",
    counts: { succeeded: 9, failed: 1, blocked: 2 },
  });
  expect(paused.statuses).toContain("A-06 failed, A-07 blocked, A-08 blocked");
  expect(paused.errors).toEqual(["A-06: 3 iterations in a row ticked no new box."]);
  expect(repo.read("base.txt", paused.branch)).toBe("both");
  await expect(integrate()).rejects.toThrow("force");

  repo.commit({ "fix.txt": "" }, { branch: paused.branch });
  await sluice.call("orch_resume", {});
  expect(await atRest()).toMatchObject({ phase: "completed", counts: { succeeded: 12 } });
  const { tasks } = await sluice.call("list_tasks", {});
  expect(new Set(tasks.map(({ machine }) => machine)).size).toBe(2);
  expect(repo.tip()).toBe(base);

  const tip = repo.tip(paused.branch);
  const task = await sluice.merged((await integrate()).task);
  expect(task.gates.find(({ gate }) => gate === "review").verdict).toBe("pass");
  expect(repo.tip()).toBe(tip);
  expect(repo.files().filter((path) => path.endsWith(".DONE"))).toHaveLength(12);
  expect(repo.read("A-08.seen")).toMatch(/A-01[^]*A-04[^]*A-06[^]*A-07/);
  await until(() => repo.branches().join() === "main");
});

test("between batches, the advice follows what the base holds", async () => {
  const { sluice, repo, status, run, integrate } = await setUp([]);
  const advised = () => until(() => status().then((batch) => batch.situation && batch));
  expect((await advised()).situation).toBe("no-tasks");

  repo.commit({
    ".sluice/config.json": null,
    "docs/PROMPT.md": "",
    "tasks/archive/A-9/PROMPT.md": "",
  });
  expect((await advised()).situation).toBe("no-config");

  repo.commit(packet("A-1"));
  expect((await advised()).situation).toBe("pending-tasks");
  expect((await sluice.cli(["batch", "status", "--project", "shop"])).stdout).toContain(
    "Pending: 1 packet, in tasks.",
  );
  expect((await run()).situation).toBe("completed-batch");
  await sluice.merged((await integrate()).task);
  expect((await advised()).situation).toBe("no-config");
});

test("a base that moved is merged, since it cannot be fast-forwarded", async () => {
  const { sluice, repo, run, integrate } = await setUp([packet("A-1")]);
  const tip = repo.tip((await run()).branch);
  const moved = repo.commit({ theirs: "" });
  await expect(integrate()).rejects.toThrow("cannot be fast-forwarded");
  await sluice.merged((await integrate({ mode: "merge" })).task);
  expect(repo.git("log -1 --format=%P main")).toBe(`${moved} ${tip}`);
  expect((await run()).errors).toEqual(["No packet is pending in: tasks"]);
});

test.skipIf(lacksGitea)(
  "an automatic integration into a protected base is one pull request",
  async () => {
    const { sluice, repo, remote, run, status } = await setUp(
      [packet("A-1"), packet("A-2")],
      { integration: "auto" },
      { start: startGitea },
    );
    await remote.protect({});
    await sluice.call("update_project", {
      project: "shop",
      forge: { ...remote.forge, repo: new URL(repo.url).pathname.slice(1, -4) },
    });
    await run();
    await sluice.merged({ id: await until(async () => (await status()).integration) });
    expect(await remote.pulls()).toMatchObject([{ merged: true, base: "main" }]);
    expect(repo.files()).toEqual(expect.arrayContaining(["A-1.txt", "A-2.txt"]));
  },
);

test("a supervised integration asks first, and the gates that packets skip apply to it", async () => {
  const work = `mkdir -p .github/workflows; touch .github/workflows/ci.yml; ${FINISH}`;
  const { sluice, repo, run, status } = await setUp([packet("A-1", { work })], {
    integration: "supervised",
  });
  await run();
  const [proposal] = (await sluice.call("list_asks", {})).asks;
  await sluice.call("answer_ask", { ask: proposal.id, answer: "approve" });

  const task = { id: await until(async () => (await status()).integration) };
  const ask = await sluice.ask(task);
  expect([ask.detail, repo.commits().length]).toEqual([expect.stringContaining("ci.yml"), 1]);
  await sluice.call("answer_ask", { ask: ask.id, answer: "approve" });
  await sluice.merged(task);
});

test("each iteration starts from STATUS.md, and step reviews are kept beside it", async () => {
  const review = (step: number, type: string) =>
    `sluice call review_step '{"step": ${step}, "type": "${type}"}'`;
  const work = `case "$input" in
    *"code review of step 1: approve"*) tick; finish ;;
    *"plan review of step 1: rethink"*) echo code > a.txt; tick; ${review(1, "code")} ;;
    *"no .DONE yet"*) ${review(0, "plan")} > first.json; ${review(1, "plan")} ;;
    *) tick; perl -0pi -e 's/^(### Step 0.*\\n).*/$1**Status:** ✅ Complete/m' $packet/STATUS.md ;;
  esac`;
  const rethink = JSON.stringify({
    verdict: "fail",
    findings: [{ message: "Rethink: use a queue.", blocking: true }],
  });
  const reviewer = `if grep -q '^+code' .git/sluice/change.diff; then ${APPROVE}; else sluice call submit_review '${rethink}'; fi`;
  const { repo, run } = await setUp([packet("A-1", { work, level: 2 })], {}, { reviewer });

  const { branch, packets } = await run();
  expect(packets).toMatchObject([{ status: "succeeded", ticked: 3, boxes: 3, iterations: 2 }]);
  expect(JSON.parse(repo.read("first.json", branch)).verdict).toBe("unavailable");
  expect(repo.read("tasks/A-1/.reviews/R001-plan-step1.md", branch)).toContain("use a queue");
  expect(repo.read("tasks/A-1/STATUS.md", branch)).toMatch(
    /Review Counter:\*\* 2[^]*plan \| 1 \| rethink[^]*code \| 1 \| approve[^]*started \| Step 0[^]*started \| Step 1/,
  );
});

test("overlapping packets never run together, a pause starts none, and an abort keeps the work", async () => {
  const slow = `tick; echo kept > $id.txt; ${waitForFile("../../../../go")}; finish`;
  const packets = [
    packet("A-1", { scope: ["src/*"], work: slow }),
    packet("A-2", { scope: ["src/a.ts"] }),
    packet("A-3", { needs: ["A-1"] }),
  ];
  const { sandbox, sluice, repo, status, atRest } = await setUp(packets, {
    abort_grace_period: 0.5,
  });
  await sluice.call("orch_start", { target: "tasks" });
  const [first, second] = await until(async () => {
    const { packets } = await status();
    return packets[0]?.ticked === 1 && packets.map(({ task }) => ({ id: task }));
  });
  await sluice.held(second, /overlaps that of A-1/);

  await sluice.call("orch_pause", {});
  await expect(sluice.call("orch_pause", {})).rejects.toThrow("is paused");
  await sluice.call("orch_abort", {});
  expect(await atRest()).toMatchObject({ phase: "stopped", counts: { pending: 3 } });
  expect(readFileSync(join(sluice.worktree(first), "A-1.txt"), "utf8")).toBe("kept\n");
  expect(sandbox.agents()).toEqual([]);

  sandbox.write("go", "");
  await expect(sluice.call("orch_resume", {})).rejects.toThrow("force");
  await sluice.call("orch_resume", { force: true });
  const { phase, branch } = await atRest();
  expect([phase, repo.read("A-2.seen", branch)]).toEqual([
    "completed",
    expect.stringContaining("A-1.txt"),
  ]);
});

const WAIT_FOR_FAILURE = `until sluice call get_task '{"task": "A-1 Work"}' | grep -q '"failed"'; do sleep 0.1; done; ${FINISH}`;

test.for([
  {
    name: "a stall under stop-all",
    config: { stall_timeout: 0.03, on_task_failure: "stop-all" },
    work: "sleep 600",
    other: "while :; do tick; echo; sleep 0.1; done",
    phase: "stopped",
    statuses: "A-1 stalled, A-2 pending, A-3 pending",
  },
  {
    name: "a second crash under stop-wave",
    config: { on_task_failure: "stop-wave" },
    work: "exit 1",
    phase: "stopped",
    statuses: "A-1 failed, A-2 succeeded, A-3 pending",
  },
  {
    name: "the iteration limit",
    config: { max_worker_iterations: 2, strict_waves: true },
    work: "tick",
    phase: "paused",
    statuses: "A-1 failed, A-2 succeeded, A-3 succeeded",
  },
  {
    name: "a check that stays red",
    config: { merge: { verify: ["true", "test ! -e red"] } },
    work: "touch red; finish",
    phase: "paused",
    statuses: "A-1 failed, A-2 succeeded, A-3 pending",
  },
  {
    name: "a damaged STATUS.md",
    config: {},
    work: "printf 'x\\0\\0y' >> $packet/STATUS.md",
    phase: "paused",
    statuses: "A-1 failed, A-2 succeeded, A-3 pending",
  },
])(
  "$name leaves the batch $phase",
  async ({ config, work, other = WAIT_FOR_FAILURE, phase, statuses }) => {
    const { run } = await setUp(
      [packet("A-1", { work }), packet("A-2", { work: other }), packet("A-3", { needs: ["A-2"] })],
      config,
    );
    expect(await run()).toMatchObject({
      phase,
      statuses,
      errors: [expect.stringMatching(/^A-1: /)],
    });
  },
);

test("a bad plan starts nothing, a mended one is seen at once, and uncommitted packets are named", async () => {
  const { sandbox, sluice, repo, run } = await setUp([
    packet("A-1", { needs: ["A-2"] }),
    packet("A-2", { needs: ["A-1"] }),
  ]);
  await sluice.call("update_project", { project: "shop", checkout: repo.checkout });
  const refused = await sluice.cli(["batch", "plan", "tasks", "--project", "shop"]);
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/tasks\/A-1\/PROMPT.md:4: .*A-1 → A-2 → A-1/),
  });
  expect(await run()).toMatchObject({ phase: "failed", packets: [] });
  expect(repo.branches()).toEqual(["main"]);

  repo.commit(packet("A-2"));
  sandbox.write(join(repo.checkout, "tasks/A-3/PROMPT.md"), "");
  expect(await sluice.client.settle("orch_plan", { target: "tasks" })).toMatchObject({
    packets: [{ id: "A-1", steps: 3, dependencies: ["A-2"] }, { id: "A-2" }],
    waves: [["A-2"], ["A-1"]],
    warnings: [expect.stringContaining("tasks/A-3/PROMPT.md")],
  });
});

test("a supervising Tech lead hears of a failure, and aborts only with the owner's approval", async () => {
  const { sluice, run, status } = await setUp([packet("A-1", { work: "true" })]);
  const supervise = "! grep -qE 'A-1 failed|is approved' || sluice call orch_abort '{}' || true";
  sluice.configure({ profiles: { supervise } });
  await until(() => sluice.call("create_lead", { kind: "tech", model: "supervise" }));
  await run();

  const ask = await until(async () => (await sluice.call("list_asks", {})).asks[0]);
  expect([ask.title, (await status()).phase]).toEqual([expect.stringContaining("abort"), "paused"]);
  await sluice.call("answer_ask", { ask: ask.id, answer: "approve" });
  await until(async () => (await status()).phase === "stopped");
  expect(JSON.stringify(await sluice.call("list_notes", {}))).toContain("About to abort");
});
