import { expect, test } from "vitest";
import { createSandbox } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { ADDS, BREAK, SOURCE, testFile, write } from "../support/tested-project.ts";

/** A test that counts its runs outside the checkout, and fails where `failsWhen` holds for `run`. */
function flakyTest(counter: string, failsWhen: string): string {
  const file = JSON.stringify(counter);
  const count = `fs.appendFileSync(${file}, "x"); const run = fs.statSync(${file}).size;`;
  return `test("wobbles", () => {\n  const fs = require("node:fs"); ${count}\n  assert.ok(!(${failsWhen}));\n});`;
}

async function setUp(failsWhen: string) {
  const sandbox = createSandbox();
  const flaky = flakyTest(sandbox.write("runs", ""), failsWhen);
  const files = { "src/cart.js": SOURCE, "test/cart.test.js": testFile(ADDS, flaky) };
  return startScripted({ check: "node --test" }, { files }, { sandbox });
}

async function mergeAll({ run, sluice, heard, events }, count: number) {
  const tasks = [];
  for (let index = 0; index < count; index++) tasks.push(await run([`touch file-${index}`]));
  for (const task of tasks) await sluice.merged(task, 200_000);
  expect(tasks.filter((task) => heard(task, 2) !== undefined)).toEqual([]);
  expect(await events("ask_raised")).toEqual([]);
  expect((await sluice.call("list_asks", {})).asks).toEqual([]);
}

test("a test that fails by chance costs no turn, is listed, and gets a repair in one step", async () => {
  const world = await setUp("run % 5 === 1");
  await mergeAll(world, 2);
  const { sluice } = world;
  expect((await sluice.cli(["flaky"])).stdout).toMatch(/\d+% .* test\/cart.test.js › wobbles/);

  await sluice.call("pause_workspace", {});
  const { task } = await sluice.call("repair_flaky_test", { project: "shop", test: "wobbles" });
  const again = await sluice.cli(["flaky", "--project", "shop", "--repair", "wobbles"]);
  expect(again.stdout).toContain(task.name);
  expect((await sluice.call("list_flaky_tests", {})).tests[0].repair.id).toBe(task.id);
});

test("thirty tasks merge past a test that fails one run in five", {
  timeout: 300_000,
}, async () => {
  const oneInFive = 'require("node:crypto").createHash("md5").update(`${run}`).digest()[0] < 51';
  const world = await setUp(oneInFive);
  await mergeAll(world, 30);
  expect(world.repo.files()).toHaveLength(32);
});

test("a real failure beside a flaky test goes back to its agent", async () => {
  const { run, sluice, heard, repo } = await setUp("run === 1");
  const task = await run([BREAK, `${write("src/cart.js", SOURCE)}; touch mended`]);
  await sluice.merged(task, 60_000);
  expect(heard(task, 2)).toContain("failed 1 test: test/cart.test.js › adds");
  expect(repo.read("src/cart.js")).toContain("a + b");
});

test("a flaky test that the change added goes back to its agent", async () => {
  const files = { "src/cart.js": SOURCE, "test/cart.test.js": testFile(ADDS) };
  const { run, sluice, heard, repo } = await startScripted({ check: "node --test" }, { files });
  const racy = flakyTest(sluice.sandbox.write("runs", ""), "run === 1");
  const task = await run([
    write("test/new.test.js", testFile(racy)),
    "git rm -q test/new.test.js; touch mended",
  ]);
  await sluice.merged(task, 60_000);
  expect(heard(task, 2)).toContain("passes only at times, and this change made it so");
  expect(repo.files()).not.toContain("test/new.test.js");
  expect((await sluice.call("list_flaky_tests", {})).tests).toEqual([]);
});
