import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, onTestFailed, onTestFinished } from "vitest";
import { LOCAL } from "../../src/cli/local-server/state.ts";
import { callDirectory, createClient } from "../../src/client/index.ts";
import { linkMachine } from "../../src/host/home/links.ts";
import { perFile } from "./per-file.ts";
import { reservePort } from "./ports.ts";
import { NODE, SLUICE } from "./sandbox.ts";

let isSharing = false;
let workspaces = 0;

/**
 * Gives each test of this file a workspace and a host of its own, but on one server. A new server
 * compiles all of its code again, which is a quarter of a short test.
 */
export function shareServer(): void {
  beforeAll(() => void (isSharing = true));
  afterAll(() => void (isSharing = false));
}

/** For a test of such a file that stops the server, or needs its files or its secret. */
export function useOwnServer(): void {
  const before = isSharing;
  isSharing = false;
  onTestFinished(() => void (isSharing = before));
}

export const isServerShared = () => isSharing;

const refuse = (): never => {
  throw new Error("This file's tests share their server. Call useOwnServer() first.");
};

/** Stands for the server's process, which no single test may touch. */
export const SHARED_PROCESS = {
  get pid() {
    return refuse();
  },
  output: refuse,
  kill: refuse,
};

const server = perFile(startServer, ({ stop }) => stop());

/** Leaves a home as `sluice up` would: signed in to a new workspace, and linked as its own machine. */
export async function joinSharedServer(home: string): Promise<void> {
  const { url, secret, log } = await server();
  const logged = log().length;
  onTestFailed(() => console.error(`The shared server said:\n${log().slice(logged)}`));
  const name = `test-${++workspaces}`;
  const { workspace, token } = await callDirectory({ url, token: secret }, "create_workspace", {
    name,
  });
  const credentials = { url, workspace, token };
  const owner = createClient(credentials);
  const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (time_zone && time_zone !== "Etc/Unknown") await owner.call("update_settings", { time_zone });
  const { code } = await owner.call("create_link_code", {});
  await linkMachine({ home, url, code, isLocal: true });
  writeFileSync(join(home, "credentials.json"), JSON.stringify(credentials), { mode: 0o600 });
}

async function startServer() {
  const home = mkdtempSync(join(tmpdir(), "sluice-server-"));
  const port = await reservePort();
  const args = [SLUICE, "up", "--port", String(port), "--no-host", "--no-sign-in", "--json"];
  const child = spawn(NODE, args, { cwd: home, env: { HOME: home, SLUICE_HOME: home } });
  const said = text(child.stderr);
  const died = said.then((words) => Promise.reject(new Error(`sluice up ended: ${words}`)));
  await Promise.race([once(child.stdout, "data"), died]);

  const read = (path: string) => readFileSync(join(home, path), "utf8");
  async function stop() {
    child.kill("SIGTERM");
    await said;
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
  return {
    url: `http://127.0.0.1:${port}`,
    secret: JSON.parse(read("secrets.json"))[LOCAL],
    log: () => read("server/server.log"),
    stop,
  };
}
