import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../src/contract/limits.ts";

test("the manual's table of limits is the code's", () => {
  const rows = readFileSync("docs/limits.md", "utf8").matchAll(/^\| `(\w+)` +\| +([\d,]+) \| \S/gm);
  const documented = [...rows].map(([, name, value]) => [name, Number(value.replaceAll(",", ""))]);
  expect(Object.fromEntries(documented)).toEqual(LIMITS);
});
