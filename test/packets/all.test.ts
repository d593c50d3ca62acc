import { expect, test } from "vitest";
import { BatchConfig } from "../../src/contract/jobs/index.ts";
import { discover } from "../../src/packets/discovery.ts";

const all = (...paths) => discover(paths, "all", BatchConfig.parse({}));

test("with no areas, all means the pending packets wherever they are", () => {
  const { found, problems } = all(
    "tasks/first/PROMPT.md",
    "tasks/TASK-001-old/PROMPT.md",
    "tasks/TASK-001-old/.DONE",
    "web/work/W-1-form/PROMPT.md",
    "prompts/greeting/PROMPT.md",
  );
  expect(problems).toEqual([]);
  expect(found.filter(({ state }) => state === "pending").map(({ folder }) => folder)).toEqual([
    "tasks/first",
    "web/work/W-1-form",
  ]);
});

test("with no packets, all says how to write one", () => {
  expect(all("README.md").problems).toMatchObject([
    { message: expect.stringContaining("sluice batch new") },
  ]);
});
