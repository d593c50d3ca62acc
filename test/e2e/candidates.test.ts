import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createSandbox, until } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";
import {
  ADDS,
  BREAK,
  COUNTS,
  decided,
  SOURCE,
  testFile,
  write,
} from "../support/tested-project.ts";

shareServer();

/** Each run of the check on a candidate notes the tasks that it holds, and waits for `release`. */
async function startHeld(names: string[], { slots = 4, more = "true" } = {}) {
  const sandbox = createSandbox();
  const [log, gates] = [sandbox.write("runs", ""), sandbox.folder("gates")];
  const wait = `held=$(cat *.task); echo "$held" >> ${log}; until [ -e ${gates}/$held ]; do sleep 0.05; done`;
  const check = `if [ -e newer -a ! -e own ]; then ${wait}; fi; ${more}`;
  const world = await startScripted(
    { check, merge: "manual", max_candidates: 4 },
    {},
    { sandbox, slots, max_load: 1_000 },
  );
  const tasks = [];
  for (const name of names)
    tasks.push(await world.run([`printf ${name} > ${name}.task`], { name }));
  for (const task of tasks) await world.waiting(task);
  world.repo.commit({ newer: "" });
  const runs = () => readFileSync(log, "utf8").split("\n").filter(Boolean);
  for (const [index, task] of tasks.entries()) {
    await world.approve(task);
    await until(() => runs().length === index + 1);
  }
  return {
    ...world,
    tasks,
    runs,
    release: (held: string) => sandbox.write(`${gates}/${held}`, ""),
  };
}

/** A host first looks for edits in each worktree, and the first task to be through would leave alone. */
async function armTogether(sluice, tasks) {
  await sluice.call("pause_workspace", {});
  for (const task of tasks) await sluice.call("arm", { task: task.id });
  await until(async () =>
    (await sluice.call("list_tasks", {})).tasks.every(({ holds }) =>
      holds.every(({ kind }) => kind !== "looking"),
    ),
  );
  await sluice.call("resume_workspace", {});
}

test("a candidate keeps its check when the one ahead of it lands", async () => {
  const { sluice, repo, tasks, runs, release } = await startHeld(["a", "b", "c"]);
  release("a");
  await sluice.merged(tasks[0]);
  release("abc");
  await sluice.merged(tasks[2]);
  expect(runs()).toEqual(["a", "ab", "abc"]);
  expect(repo.git("log --format=%s -3 main").split("\n")).toEqual(["c", "b", "a"]);
  await until(() => String(repo.branches()) === "main");
});

test("a check that reads the base is run again once that has moved", async () => {
  const { sluice, tasks, runs, release } = await startHeld(["a", "b"], {
    more: 'test -n "$SLUICE_BASE_SHA"',
  });
  release("a");
  await sluice.merged(tasks[0]);
  release("ab");
  await sluice.merged(tasks[1]);
  expect(runs()).toEqual(["a", "ab", "ab"]);
});

test("a spare check stops for a task's own, and then starts again", async () => {
  const { sluice, run, waiting, tasks, runs, release } = await startHeld(["a", "b"], { slots: 2 });
  await waiting(await run(["touch own"]));
  await until(() => runs().length === 3);
  release("ab");
  await sluice.merged(tasks[1]);
  expect(runs()).toEqual(["a", "ab", "ab"]);
});

test("the task whose source a failing test loads is left out, and the rest land together", async () => {
  const files = { "src/cart.js": SOURCE, "test/cart.test.js": testFile(ADDS) };
  const policy = { check: "node --test", merge: "manual", max_candidates: 1 };
  const { sluice, run, waiting, repo, heard } = await startScripted(policy, { files });
  const scripts = [
    "touch a",
    write("src/cart.js", SOURCE.replace("all.length", "0")),
    "touch c",
    "touch d",
  ];
  const tasks = [];
  for (const script of scripts) tasks.push(await run([script, "true"]));
  for (const task of tasks) await waiting(task);
  repo.commit({ "test/basket.test.js": testFile(COUNTS) });
  await armTogether(sluice, tasks);

  expect(await until(() => heard(tasks[1], 2), 60_000)).toContain("test/basket.test.js › counts");
  const { landings } = await sluice.call("list_landings", {});
  expect(
    landings.filter(({ state }) => state === "landed").map((each) => each.tasks.length),
  ).toEqual([3]);
  expect(repo.read("src/cart.js")).toContain("all.length");
});

test("a test that cannot pass without the others gets no good task blamed", async () => {
  const files = {
    ".gitignore": "made\n",
    "src/cart.js": SOURCE,
    // Failed tests run first only if that takes under half of the whole check.
    "test/a.test.js": testFile(
      'setTimeout(require("node:fs").writeFileSync, 1500, "made", "");',
      ADDS,
    ),
  };
  const policy = { check: "node --test --test-concurrency=1", merge: "manual", max_candidates: 1 };
  const { sluice, run, waiting, repo } = await startScripted(policy, { files });
  const [good, bad] = [await run(["touch good", "true"]), await run(["touch bad", "true"])];
  for (const task of [good, bad]) await waiting(task);
  const needsOther = `test("is sound", () => assert.deepEqual(["made", "b" + "ad"].map(require("node:fs").existsSync), [true, false]));`;
  repo.commit({ "test/b.test.js": testFile(needsOther) });
  await armTogether(sluice, [good, bad]);

  const blamed = async () => (await sluice.call("list_events", { type: "gate_failed" })).events[0];
  expect((await until(blamed, 60_000)).task).toBe(bad.id);
  await sluice.merged(good);
});

test("proof runs again only the test files that a change edits", async () => {
  const sandbox = createSandbox();
  const log = sandbox.write("runs", "");
  const noting = `require("node:fs").appendFileSync(${JSON.stringify(log)}, "x");`;
  const files = {
    "src/cart.js": SOURCE,
    "test/cart.test.js": testFile(ADDS),
    "test/other.test.js": testFile(noting, COUNTS),
  };
  const { sluice, run } = await startScripted(
    { check: "node --test", merge: "manual" },
    { files },
    { sandbox },
  );
  const task = await run([
    write("test/cart.test.js", testFile(ADDS, COUNTS)) + "; echo >> src/cart.js",
  ]);
  expect((await decided(sluice, task)).verdict).toBe("pass");
  // Once on the head, and once on the base.
  expect(readFileSync(log, "utf8")).toBe("xx");
});

test("proof runs every test again when a new one writes files", async () => {
  const files = { "src/cart.js": SOURCE, "test/cart.test.js": testFile(ADDS) };
  const policy = { check: "node --test --test-concurrency=1", merge: "manual" };
  const { sluice, run } = await startScripted(policy, { files });
  const rewriting = (text: string) =>
    testFile(
      `test("prepares", () => require("node:fs").writeFileSync("src/cart.js", ${JSON.stringify(text)}));`,
    );
  const mends = write("test/a.test.js", rewriting(SOURCE));
  const putsBack = write("test/z.test.js", rewriting(SOURCE.replace("a + b", "a * b")));
  const gate = await decided(sluice, await run([[BREAK, mends, putsBack].join("; ")]));
  expect(gate).toMatchObject({ gate: "proof", reason: expect.stringContaining("adds") });
  expect(gate.verdict).not.toBe("pass");
});
