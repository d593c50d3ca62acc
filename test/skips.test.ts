import { resolve } from "node:path";
import { expect, test } from "vitest";
import { listSkips } from "../scripts/skips.js";

const LINUX = { platform: "linux", runsLong: false };

function reasonsFor(file: string, fullName: string, status: string, run = LINUX) {
  const testResults = [{ name: resolve(file), assertionResults: [{ fullName, status }] }];
  return listSkips({ testResults }, run).map(({ reason }) => reason ?? "unexpected");
}

test("a test that did not run is unexpected, however it was left out", () => {
  for (const status of ["skipped", "pending", "todo"])
    expect(reasonsFor("test/a.test.ts", "works", status)).toEqual(["unexpected"]);
  for (const status of ["passed", "failed"])
    expect(reasonsFor("test/a.test.ts", "works", status)).toEqual([]);
});

test("a long test may be skipped unless it was asked for, and its neighbours may not", () => {
  const [file, name] = [
    "test/e2e/main-job.test.ts",
    "the same happens in a clone of Sluice itself",
  ];
  expect(reasonsFor(file, name, "skipped")).toEqual(["long: set SLUICE_TEST_LONG=1"]);
  expect(reasonsFor(file, name, "skipped", { ...LINUX, runsLong: true })).toEqual(["unexpected"]);
  expect(reasonsFor(file, "another story", "skipped")).toEqual(["unexpected"]);
});

test("a test of Linux's own may be skipped only on macOS", () => {
  const [file, name] = [
    "test/host/network.test.ts",
    "on Linux, a command reaches only the listed hosts",
  ];
  const macos = { ...LINUX, platform: "darwin" };
  expect(reasonsFor(file, name, "skipped", macos)).toEqual(["cannot run on macOS"]);
  expect(reasonsFor(file, name, "skipped")).toEqual(["unexpected"]);
});
