// A small project with real tests, for the `proof` gate.
import { shellWord } from "../../src/contract/words.ts";
import type { Files } from "./repository.ts";
import { until } from "./sandbox.ts";

export const testFile = (...tests: string[]) =>
  [
    'const assert = require("node:assert");',
    'const test = require("node:test");',
    'const cart = require("../src/cart.js");',
    ...tests,
    "",
  ].join("\n");

export const ADDS = 'test("adds", () => {\n  assert.equal(cart.total(2, 3), 5);\n});';
export const COUNTS = 'test("counts", () => {\n  assert.equal(cart.count([1]), 1);\n});';
export const SOURCE = "exports.total = (a, b) => a + b;\nexports.count = (all) => all.length;\n";
export const BREAK = "sed -i.bak 's/a + b/a * b/' src/cart.js; rm src/cart.js.bak";

/** A script that gives a file this text. */
export const write = (path: string, text: string) => `printf %s ${shellWord(text)} > ${path}`;

export const manifest = (test: string, more = {}) =>
  JSON.stringify({ name: "shop", version: "1.0.0", scripts: { test }, ...more }, null, 2);

export const TESTED: Files = {
  "src/cart.js": SOURCE,
  "test/cart.test.js": testFile(ADDS, COUNTS),
};

export async function gateOf(sluice, task, name = "proof") {
  const { gates } = (await sluice.call("get_task", { task: task.id })).task;
  return gates.find(({ gate }) => gate === name);
}

/** Waits until the gate has decided, or the check has failed. */
export function decided(sluice, task) {
  return until(async () => {
    const [ci, gate] = [await gateOf(sluice, task, "ci"), await gateOf(sluice, task)];
    if (ci?.verdict === "fail") return ci;
    return gate?.verdict !== "wait" && gate;
  }, 90_000).catch(async () => {
    throw new Error(`Never decided: ${JSON.stringify(await sluice.details(task))}`);
  });
}
