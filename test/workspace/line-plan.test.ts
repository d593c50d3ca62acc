import { expect, test } from "vitest";
import { planLine } from "../../src/workspace/core/landings/plan.ts";

const like = (ids: string) =>
  ids.split("").map((id) => ({ id, trainKind: "usual", mustGoAlone: false }));
const MIXED = like("abcde").map(({ id }) => ({
  id,
  trainKind: id === "b" ? "other" : "usual",
  mustGoAlone: id === "e",
}));

/** Tasks are letters. An open candidate is shown in brackets. */
function plan({ open = {}, suspects = "", accused = "", likeliest, ...facts }) {
  const candidates = Object.entries(open).map(([tasks, state]) => ({
    tasks: tasks.split(""),
    skipped: [],
    state: state === "ending" ? "testing" : state,
    isEnding: state === "ending",
  }));
  const { wanted } = planLine({
    ready: like("abcdefgh"),
    allowance: 99,
    width: 1,
    candidates,
    suspects: suspects.split(""),
    accused: accused.split(""),
    likeliest: () => likeliest,
    ...facts,
  });
  return wanted
    .map((each) => (each.open ? `[${each.open.tasks.join("")}]` : each.tasks.join("")))
    .join(" ");
}

test.each([
  ["takes all that are like the first", { ready: MIXED }, "acde"],
  ["keeps within the allowance", { ready: MIXED, allowance: 2 }, "ac"],
  ["takes nobody past the allowance", { allowance: -1 }, ""],
  ["takes alone one that must go alone", { ready: MIXED.toReversed() }, "e"],
  ["halves the suspects that are still ready", { ready: MIXED, suspects: "czde" }, "cd"],
  ["tests newcomers on top of those ahead", { width: 3, open: { ab: "testing" } }, "[ab] abcdefgh"],
  ["lets them wait without room", { open: { ab: "testing" } }, "[ab]"],
  ["lets them wait for a build", { width: 3, open: { ab: "building" } }, "[ab]"],
  [
    "does not pass over a task of another kind",
    { width: 3, ready: MIXED, open: { a: "testing" } },
    "[a]",
  ],
  ["adds none to a train whose kind it cannot see", { width: 3, open: { z: "testing" } }, "[z]"],
  [
    "cuts a failed train evenly, and confirms it",
    { width: 4, open: { abcdefgh: "doubted" } },
    "abcd ab abcdef [abcdefgh]",
  ],
  ["leaves out the likeliest suspect", { open: { abcd: "failed" }, likeliest: "b" }, "acdefgh"],
  ["does so only once", { open: { abcd: "failed", acdefgh: "failed" }, likeliest: "b" }, "ab"],
  ["leaves out each of a few", { width: 8, open: { ab: "failed" } }, "a bcdefgh acdefgh"],
  [
    "drops what holds all the suspects",
    { width: 8, open: { a: "ending", ab: "failed", abc: "testing" } },
    "[a]",
  ],
  [
    "narrows down what shorter trains will not tell",
    { width: 3, open: { ab: "testing", abcdef: "failed" } },
    "[ab] abcd abcde",
  ],
  ["goes on without an accused task", { width: 2, open: { c: "doubted" } }, "[c] abdefgh"],
])("the plan for a line %s", (_, facts, wanted) => {
  expect(plan(facts)).toBe(wanted);
});
