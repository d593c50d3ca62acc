// Owns one agent's pipes, so that the agent survives a restart of the host.
import { linkSync } from "node:fs";
import { text } from "node:stream/consumers";
import { loadDriver } from "../drivers/index.ts";
import { writeRecord } from "../files.ts";
import { hasCode } from "../host-error.ts";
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

// Unheard, this signal would end the process.
process.on(CONTROL_SIGNAL, () => undefined);

// The host starts this process early, so it loads while the worktree is still being made.
const [driver, input] = await Promise.all([loadDriver(process.argv[2] ?? ""), text(process.stdin)]);
if (input.endsWith("\n")) {
  const order: Order = JSON.parse(input);
  const files = launchFiles(order.folder);
  if (claim(files.claim)) writeRecord(files.exit, await supervise(order, driver));
}
process.exit(0);
