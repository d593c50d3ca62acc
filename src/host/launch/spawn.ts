import { type ChildProcess, spawn } from "node:child_process";
import { dirname, join } from "node:path";
import type { LaunchSpec } from "../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import type { JobContext } from "../jobs/context.ts";
import { currentNode } from "../processes/node-program.ts";
import { ignoreClosedPipe } from "../processes/run.ts";

const SPARE_KEPT_MS = 10 * MINUTE_MS;

/** What a supervisor is started with. All else reaches it in its order. */
interface Kind {
  readonly driver: string;
  readonly certificates: string | undefined;
}

/** A chat has no clone to make, behind which a supervisor could start, so one waits for it. */
let spare: { readonly kind: string; readonly child: ChildProcess; dismiss(): void } | undefined;

/** It waits for its order on stdin, and exits if that closes without one. */
export function takeSupervisor(
  context: JobContext,
  spec: LaunchSpec,
  engine: string,
): ChildProcess {
  const kind = kindFor(spec, engine);
  const child = spare?.kind === JSON.stringify(kind) ? spare.child : undefined;
  if (!child?.stdin?.writable) return start(context, kind);
  spare = undefined;
  return child;
}

export function prepareSpare(context: JobContext, spec: LaunchSpec, engine: string): void {
  spare?.dismiss();
  const kind = kindFor(spec, engine);
  const child = start(context, kind);
  function dismiss(): void {
    if (spare?.child !== child) return;
    spare = undefined;
    child.stdin?.end();
  }
  setTimeout(dismiss, SPARE_KEPT_MS).unref();
  spare = { kind: JSON.stringify(kind), child, dismiss };
}

function kindFor({ view, permission_mode }: LaunchSpec, engine: string): Kind {
  return {
    driver: view === "terminal" ? "terminal" : engine,
    // Reading extra certificates can treble Node's start, and only asking the owner needs them.
    certificates: permission_mode === "interactive" ? process.env.NODE_EXTRA_CA_CERTS : undefined,
  };
}

function start({ sluiceProgram }: JobContext, { driver, certificates }: Kind): ChildProcess {
  const child = spawn(currentNode(), [join(dirname(sluiceProgram), "supervisor.cjs"), driver], {
    cwd: "/",
    env: { PATH: process.env.PATH, NODE_EXTRA_CA_CERTS: certificates },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // One that could not start has no pid, and is reported when it is followed.
  child.on("error", () => undefined).unref();
  child.stdin?.on("error", ignoreClosedPipe);
  return child;
}
