// Owns one agent's pipes, so that the agent survives a restart of the host.
import { linkSync, writeFileSync } from "node:fs";
import { loadDriver } from "../drivers/index.ts";
import { writeRecord } from "../disk/files.ts";
import { hasCode } from "../wording/host-error.ts";
import { identify } from "../processes/identity.ts";
import { CONTROL_SIGNAL, launchFiles, type Order, SUPERVISOR_VERSION } from "./order.ts";
import { supervise } from "./supervise.ts";

/** A host that restarted at the wrong moment starts a second supervisor, which loses here. */
function claim(path: string): boolean {
  const mine = `${path}.${process.pid}`;
  writeRecord(mine, { ...identify(process.pid), version: SUPERVISOR_VERSION });
  try {
    linkSync(mine, path);
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
    throw error;
  }
}

async function main(): Promise<void> {
  // Unheard, this signal would end the process.
  process.on(CONTROL_SIGNAL, () => undefined);
  // The host starts this process early, so it loads while the worktree is still being made.
  const driver = await loadDriver(process.argv[2] ?? "");
  let input = "";
  for await (const text of process.stdin.setEncoding("utf8")) input += text;
  if (!input.endsWith("\n")) return;

  const order: Order = JSON.parse(input);
  const files = launchFiles(order.folder);
  if (!claim(files.claim)) return;
  process.on("uncaughtExceptionMonitor", (error) => writeFileSync(files.log, String(error.stack)));
  const exit = supervise(order, driver);
  // This keeps the heap small under a flood of output. Set any earlier, it would slow the start.
  (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1");
  writeRecord(files.exit, await exit);
}

void main().then(() => process.exit(0));
