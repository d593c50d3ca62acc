import { expect, test } from "vitest";
import { widthOf } from "../../src/cli/terminal/width.ts";
import { trainView } from "../../src/cli/views/train.ts";
import { NODE, SLUICE, until } from "../support/sandbox.ts";
import { startHeldTrain } from "./held-train.ts";

test("train draws the candidates, and --watch follows a search for the culprit to its end", async () => {
  const { sluice, tasks, board, exposeCulprit, pass } = await startHeldTrain(
    ["cart", "search", "rounding"],
    { culprit: "rounding" },
  );
  expect((await sluice.cli(["train"])).stdout).toBe("Nothing has landed yet.\n");
  await board(...tasks);
  const { stdout } = await sluice.cli(["train"]);
  expect(stdout.split("\n")).toEqual([
    "shop:main  3 tasks ready, 3 candidates",
    "  task      testing  testing  testing  lands",
    "  cart         ●        ●        ●     any moment now",
    "  search       ·        ●        ●     any moment now",
    "  rounding     ·        ·        ●     any moment now",
    "",
  ]);

  const watcher = sluice.sandbox.spawn([NODE, SLUICE, "train", "--watch"], {
    env: { SLUICE_HOME: sluice.home },
  });
  let seen = "";
  watcher.stdout.setEncoding("utf8").on("data", (chunk) => (seen += chunk));
  exposeCulprit();
  await until(() => /failed[^]*\? rounding .*✗[^]*\? suspect\n +✗ \S/.test(seen));
  pass();
  await until(() => /Earlier\n[^]*✓ landed +shop:main +just now .*search/.test(seen));
});

test.for([50, 80, 200])("sixteen tasks and eight candidates fit in %i columns", (width) => {
  const tasks = Array.from({ length: 16 }, (_, index) => ({
    id: String(index),
    name: `注文\n${index} ${"long ".repeat(30)}`,
    is_suspect: index < 2,
    lands_at: 120_000,
  }));
  const line = { project: "shop", base: "main" };
  const landings = Array.from({ length: 8 }, (_, index) => ({
    ...line,
    state: index === 7 ? "building" : "testing",
    has_failed: index === 0,
    reason: index === 0 ? "The check failed:\ntotals are off" : null,
    tasks: tasks.slice(0, 2 * index + 2),
    ended_at: null,
  }));
  const rows = trainView({ landings, lines: [{ ...line, tasks }] }, 0, width).split("\n");
  expect(rows).toHaveLength(20);
  expect(Math.max(...rows.map(widthOf))).toBeLessThanOrEqual(width);
  expect(rows[2]).toMatch(/^\? 注文 0.*… +✗( +●){6} +○ +in about 2 min$/);
  expect(rows[17]).toMatch(/^ {2}注文 15.*…( +·){7} +○ +in about 2 min$/);
  expect(rows.join("\n")).toMatch(
    width < 200 ? /✗ failed +● testing +○ building/ : /failed +testing/,
  );
});
