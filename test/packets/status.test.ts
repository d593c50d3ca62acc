import { expect, test } from "vitest";
import { readPrompt } from "../../src/packets/prompt.ts";
import {
  beginIteration,
  createStatus,
  readProgress,
  recordReviews,
} from "../../src/packets/status.ts";
import { packetTemplate } from "../../src/packets/template.ts";

const AT = "2030-01-02T03:04:05.000Z";
const FRESH = createStatus(readPrompt(packetTemplate({ id: "AB-1", name: "Carts" }), ""));
const statesIn = (status: string) =>
  [...status.matchAll(/^### .*\r?\n\*\*Status:\*\* (\S+)/gm)].map(([, mark]) => mark).join("");

function withStates(...states: string[]): string {
  const rest = [...states];
  return FRESH.replace(/(^### .*\n\*\*Status:\*\* ).*/gm, (_, opening) => opening + rest.shift());
}

test("a start marks and logs only the first incomplete step", () => {
  const begun = beginIteration(
    withStates("✅ Complete", "Incomplete", "🟨 In Progress", "in progress"),
    AT,
  );
  expect(statesIn(begun)).toBe("✅🟨⬜⬜");
  expect(begun).toContain("**Current Step:** Step 1: Implement\n");
  expect(begun.match(/^\| 2030.*/gm)).toEqual([
    "| 2030-01-02 03:04 | Iteration 1 started | Step 1: Implement |",
  ]);
  expect(readProgress(begun.replace("[ ]", "[X]"))).toEqual({
    step: "Step 1: Implement",
    ticked: 1,
    boxes: 5,
  });
});

test("tables only grow, and the worker's own notes and line ends stay", () => {
  const reviews = [{ step: 1, type: "plan", verdict: "revise", findings: "" }] as const;
  const noted = `${FRESH}\n## Notes\n\nThe cache lies.\n`.replaceAll("\n", "\r\n");
  const once = beginIteration(recordReviews(noted, reviews), AT);
  const twice = beginIteration(recordReviews(once, reviews), AT);

  expect(twice.match(/R001-plan-step1/g)).toHaveLength(1);
  expect(twice).toMatch(/Iteration 1 started.*\r\n.*Iteration 2 started[^]*The cache lies\.\r\n$/);
  expect(twice).toMatch(/\*\*Review Counter:\*\* 1\r\n\*\*Iteration:\*\* 2/);
  expect(twice).not.toMatch(/[^\r]\n/);
});

test("a STATUS.md written by hand gains what it lacks", () => {
  const begun = beginIteration("# Mine\n\n### Step 1: Only\n- [ ] A box\n", AT);
  expect(statesIn(begun)).toBe("🟨");
  expect(beginIteration(begun, AT)).toMatch(
    /\*\*Iteration:\*\* 2[^]*- \[ \] A box[^]*## Execution Log/,
  );
});
