import { expect, test } from "vitest";
import { createLoadMeter } from "../src/host/machine/load.ts";

test("a load average that is still falling holds nothing on idle cores", () => {
  const core = { user: 0, nice: 0, sys: 0, irq: 0, idle: 0 };
  let [now, average] = [0, 4];
  const load = createLoadMeter({ now: () => now, average: () => average, times: () => [core] });
  function after(seconds: number, spent: "user" | "idle") {
    now += seconds * 1_000;
    core[spent] += seconds * 1_000;
    return load();
  }
  expect([load(), after(5, "user"), after(0.2, "idle")]).toEqual([4, 4, 4]);
  expect([after(5, "idle"), after(5, "user")]).toEqual([0.5, 4]);
  average = 0.1;
  expect(after(5, "idle")).toBe(0.1);
});
