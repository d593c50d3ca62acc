// Runs before each file. Files share a process and its modules, so each must leave nothing behind.
import { afterAll, beforeEach, vi } from "vitest";
import { isListed, LONG } from "../../scripts/long-tests.js";
import { endSharedThings } from "./per-file.ts";

beforeEach(({ task, skip }) => {
  const isLong = isListed(LONG, task.file.name, task.fullTestName.replaceAll(" > ", " "));
  skip(isLong && !process.env.SLUICE_TEST_LONG);
});

afterAll(async () => {
  vi.unstubAllEnvs();
  await endSharedThings();
});
