import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startModel } from "../support/model.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

/** Two hosts with homes of their own, and a project that is not pinned to either. */
async function startFleet(work: string, { grants, slots = 4 }: { grants?; slots? } = {}) {
  const settings = { slots, profiles: { work } };
  const sluice = await startSluice({ apart: true, ...settings });
  const box = await sluice.addMachine("box", { grants, ...settings });
  const repo = createRepository(sluice.sandbox);
  await sluice.addProject({ repo: `file://${repo.url}` }, repo);
  const { machines } = await sluice.call("list_machines", {});
  return { sluice, box, repo, laptop: machines.find(({ name }) => name !== "box").name };
}

test("tasks spread over two machines, and one that needs another sees its file there", async () => {
  const work = `ls > "$SLUICE_TASK"; pwd >> "$SLUICE_TASK"; ${waitForFile("../../../../go")}`;
  const { sluice, box, repo, laptop } = await startFleet(work, { slots: 1 });
  const pair = [
    await sluice.start("work", { name: "a" }),
    await sluice.start("work", { name: "b" }),
  ];
  for (const task of pair) await sluice.waitFor(task, ({ is_running }) => is_running);
  const onBox = (await sluice.get(pair[0])).machine === "box" ? pair[0] : pair[1];
  const dependant = await sluice.start("work", { name: "c", needs: [onBox.id], machine: laptop });

  sluice.sandbox.write("go", "");
  for (const task of [...pair, dependant]) await sluice.merged(task);
  const homeOf = ({ name }) => repo.read(name).split("\n").at(-1).split("/work/")[0];
  expect(pair.map(homeOf).sort()).toEqual([box.home, sluice.home]);
  expect([homeOf(onBox), homeOf(dependant)]).toEqual([box.home, sluice.home]);
  expect(repo.read("c").split("\n")).toContain(onBox.name);
});

test("a task moves in the middle of its work, and merges with its uncommitted edit", async () => {
  const work = "if [ -e draft ]; then pwd > finished; else echo unsaved > draft; sleep 600; fi";
  const { sluice, box, repo, laptop } = await startFleet(work);
  const task = await sluice.start("work", { machine: laptop });
  await until(() => existsSync(join(sluice.worktree(task), "draft")));
  await sluice.call("move", { task: task.id, machine: "box" });

  await sluice.merged(task);
  expect([repo.read("draft"), repo.read("finished")]).toEqual(["unsaved", box.worktree(task)]);
  await until(() => repo.branches().join() === "main");
  await until(() => !existsSync(sluice.worktree(task)) && !existsSync(box.worktree(task)));
});

test("a machine linked without `merge` lands nothing, even when it is the only one awake", async () => {
  const { sluice, repo } = await startFleet("touch a", { grants: ["work", "review", "check"] });
  await until(
    async () => (await sluice.call("get_project", { project: "shop" })).project.is_verified,
  );
  await sluice.host.kill("SIGINT");
  const task = await sluice.start("work", { machine: "box" });
  await sluice.waitFor(task, ({ head }) => head !== null);
  const { machines } = await sluice.call("list_machines", {});
  await sluice.call("revoke_machine", { machine: machines.find(({ name }) => name !== "box").id });

  await sluice.held(task, /machine that can merge/);
  expect(repo.commits()).toHaveLength(1);
  await sluice.addMachine("merger", { grants: ["merge"] });
  await sluice.merged(task);
});

async function startWithAgents(profiles = (given) => given) {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const sluice = await startSluice({ sandbox, profiles: profiles(model.profiles) });
  const repo = await sluice.addProject(
    { check: "grep -q pears cart || { echo FAIL wants $(echo pears); exit 1; }" },
    { files: { cart: "pears\n" } },
  );
  return { model, sluice, repo };
}

test.for(["codex", "acp"])(
  "the real %s program takes a task to merged, with a tool call and a resume",
  async (engine) => {
    const { model, sluice, repo } = await startWithAgents();
    model.script("FAIL wants pears", { shell: "echo pears >> cart" }, { say: "Mended." });
    model.script(
      "Do the work",
      { shell: "echo apples > cart" },
      { mcp: "set_status_line", input: { text: "Shopping" } },
      { say: "Apples." },
    );

    const task = await sluice.merged(await sluice.start(engine));
    expect(repo.read("cart")).toBe("apples\npears");
    expect(model.requests.at(-1)).toContain("Apples.");
    const results = (await sluice.transcript(task)).filter(({ kind }) => kind === "tool_result");
    expect(results[1]).toMatchObject({
      is_error: false,
      text: expect.stringContaining("Shopping"),
    });
  },
);

test("Claude Code and Codex wait out a usage limit, across a restart of the server", async () => {
  const { model, sluice, repo } = await startWithAgents();
  const tasks = await Promise.all(
    ["claude", "codex"].map(async (engine) => {
      const times = { reset: 0, resumed: 0 };
      model.script(
        `Work as ${engine}`,
        () => ({ limitedUntil: (times.reset = Math.ceil(Date.now() / 1_000) * 1_000 + 3_000) }),
        () => {
          times.resumed = Date.now();
          return { shell: `touch ${engine}` };
        },
      );
      return { times, ...(await sluice.start(engine, { prompt: `Work as ${engine}` })) };
    }),
  );
  for (const task of tasks) await sluice.held(task, /^quota/);
  await sluice.server.kill();
  await sluice.startServer();

  for (const task of tasks) {
    await sluice.merged(task);
    expect(task.times.resumed).toBeGreaterThanOrEqual(task.times.reset + 30_000);
    const outcomes = (await sluice.details(task)).launches.map(({ outcome }) => outcome);
    expect(outcomes).toEqual(["completed", "limited"]);
  }
  expect(repo.files()).toEqual(["cart", "claude", "codex"]);
  expect((await sluice.call("list_events", { type: "launch_failed" })).events).toEqual([]);
});

test.for([
  ["claude", "codex"],
  ["codex", "claude"],
])("at the limit of %s, its fallback %s finishes the task", async ([first, fallback]) => {
  const { model, sluice, repo } = await startWithAgents((all) => ({
    ...all,
    [first]: { ...all[first], fallback },
  }));
  model.script(
    "Do the work",
    { shell: "touch begun" },
    { limitedUntil: Date.now() + 3_600_000 },
    { shell: "cp begun finished" },
  );
  const task = await sluice.merged(await sluice.start(first));
  expect(repo.files()).toEqual(["begun", "cart", "finished"]);
  const { launches } = await sluice.details(task);
  expect(launches.find(({ outcome }) => outcome === "completed").model).toBe(fallback);
});
