import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { readBuild } from "../build.ts";
import { argument, command, text } from "../command.ts";
import { call } from "../connection/client.ts";
import { findStoredCredentials } from "../connection/credentials.ts";
import { follow, STOP } from "../connection/follow.ts";
import { Unreachable } from "../../client/index.ts";
import { UserError } from "../errors.ts";
import { findLocalUrl } from "../local-server/state.ts";
import { distPath } from "../paths.ts";
import { runProgram } from "../run-program.ts";
import { INIT_SYSTEMS, NATIVE_INIT_SYSTEM } from "../service/init-system.ts";
import { lines } from "../terminal/layout.ts";
import { say, show } from "../terminal/output.ts";
import { dim } from "../terminal/style.ts";
import { done } from "../views/done.ts";

const LEASE = { holder: "sluice upgrade" };

/** The arguments that make npm replace this very installation. */
function installTarget(): string[] {
  const [, folder, lib] =
    /^(.*?)(\/lib)?\/node_modules\/sluice-agents\/dist\/$/.exec(distPath(".")) ?? [];
  if (folder === undefined) {
    throw new UserError(
      'This Sluice runs from a checkout. Upgrade it with "git pull", then "npm start".',
    );
  }
  return [...(lib ? ["--global", "--install-links"] : []), "--prefix", folder || "/"];
}

/** Waits for running agents to end their turns. False where no server runs, so nothing can start. */
async function takeLease(): Promise<boolean> {
  if (findStoredCredentials() === undefined) return false;
  let hasSaidSo = false;
  try {
    await follow(async () => {
      const { result } = await call("acquire_maintenance", LEASE);
      if (result === "acquired") return STOP;
      if (result === "conflict")
        throw new UserError("Another update holds the maintenance lease. Try again later.");
      if (!hasSaidSo)
        say(dim('Waiting for the running agents. "sluice stop --all" ends their turns now.'));
      hasSaidSo = true;
      return undefined;
    });
    return true;
  } catch (error) {
    if (error instanceof Unreachable) return false;
    throw error;
  }
}

function restart(): string {
  const system = INIT_SYSTEMS[NATIVE_INIT_SYSTEM]();
  if (!existsSync(system.file))
    return 'Restart "sluice up" or "sluice host", where one is running.';
  for (const step of system.restart) runProgram(step);
  return "The service was restarted.";
}

export const upgrade = command({
  name: "upgrade",
  summary: "Replace this installation, once no agent is in a turn",
  parameters: { source: argument(text, "what npm installs: a git URL or a packed file") },
  async run({ source }) {
    const target = installTarget();
    const before = readBuild();
    const isHeld = await takeLease();
    const isLocal = findStoredCredentials()?.url === findLocalUrl();
    let keepsLease = false;
    try {
      runProgram([
        "npm",
        "install",
        ...target,
        "--no-audit",
        "--no-fund",
        "--",
        existsSync(source) ? resolve(source) : source,
      ]);
      const after = readBuild();
      const changed = after.digest !== before.digest;
      // The lease ends by itself when a server of the new build starts.
      keepsLease = changed && isLocal;
      const next =
        changed &&
        lines(restart(), !isLocal && 'Update a server on Cloudflare with "sluice deploy".');
      show({ changed, from: before.version, to: after.version }, () =>
        lines(
          done(
            changed
              ? `Upgraded from ${before.version} to ${after.version}.`
              : "This build is already installed.",
          ),
          next,
          isHeld && keepsLease && "No agent starts until the new server does.",
        ),
      );
    } finally {
      if (isHeld && !keepsLease) await call("release_maintenance", LEASE);
    }
  },
});
