// Runs before each file. Files share a process and its modules, so each must leave nothing behind.
import { afterAll, vi } from "vitest";
import { endSharedThings } from "./per-file.ts";

afterAll(async () => {
  vi.unstubAllEnvs();
  await endSharedThings();
});
