import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { SECOND_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { readText, replaceFile } from "../disk/files.ts";
import { NO_USER_GIT } from "../git/user-git.ts";
import type { HostConfig } from "../home/config.ts";
import type { HostContext } from "../jobs/context.ts";
import { findProgram } from "../processes/find-program.ts";
import { run } from "../processes/run.ts";
import { shorten } from "../wording/text.ts";
import { createBubblewrap } from "./bubblewrap.ts";
import { openEnvironment } from "./environment.ts";
import { saveProvisions } from "./provisions.ts";
import { seatbelt } from "./seatbelt.ts";
import type { Sandbox } from "./view.ts";

const TRIAL_MS = 20 * SECOND_MS;
const LEAKS = 77;
const TRIAL = `
  ! cat "$0" > /dev/null 2>&1 || exit ${LEAKS}
  git init -q && echo tried > file && git add file
  git -c user.name=Sluice -c user.email=sluice@localhost commit -q --no-verify -m Try`;

const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

export const NO_SANDBOX: Sandbox = { problem: null, hasOverlays: false };

export function usesOwnSandbox({ wrapper }: HostConfig): boolean {
  return wrapper === undefined || wrapper === "bubblewrap";
}

/** Finds the system's sandbox, and tries it. There is no falling back on a weaker one. */
export async function proveSandbox(context: Omit<HostContext, "sandbox">): Promise<Sandbox> {
  if (!usesOwnSandbox(context.config)) return NO_SANDBOX;
  const lacking = (cause: string, fix: string): Sandbox => ({
    hasOverlays: false,
    problem: `Agents and checks run only in a sandbox, and ${cause}. ${fix}, or set "wrapper": "none" in ${context.paths.config} to run them without one.`,
  });
  const isMac = process.platform === "darwin" && context.config.wrapper === undefined;
  const bwrap = findProgram("bwrap");
  const confiner = isMac ? seatbelt : bwrap && createBubblewrap(bwrap);
  if (!confiner)
    return lacking(
      "bubblewrap is not installed",
      "Run `sudo apt install bubblewrap` or your system's equivalent",
    );

  let failure: string | undefined;
  // Overlays need bubblewrap 0.10, Linux 5.11, and a disk that is no overlay itself.
  for (const hasOverlays of isMac ? [false] : [true, false]) {
    const sandbox = { confiner, problem: null, hasOverlays };
    failure = (await tryEnvironment({ ...context, sandbox }))?.cause;
    if (failure === undefined) return sandbox;
  }
  return lacking(
    `it does not work here (${failure})`,
    isMac ? "Start the host outside any other sandbox" : linuxFix(bwrap),
  );
}

function linuxFix(bwrap: string | undefined): string {
  return readText(APPARMOR_SWITCH)?.trim() === "1"
    ? `Let AppArmor allow it: \`echo 'profile bwrap ${bwrap} flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap\``
    : "Allow user namespaces: `sudo sysctl user.max_user_namespaces=15000`, or for a container `--privileged`";
}

/** Commits in a checkout, and tries to read a file of the host's. Gives nothing if all is well. */
export async function tryEnvironment(
  context: HostContext,
): Promise<{ cause: string; isLeak: boolean } | undefined> {
  const { paths, sandbox } = context;
  const folder = join(paths.scratch, `trial-${randomUUID()}`);
  const canary = `${folder}.canary`;
  const environment = openEnvironment(context, { folder, user: NO_USER_GIT });
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    replaceFile(canary, "Sluice checks that its sandbox hides this file.\n", 0o600);
    if (sandbox.hasOverlays) {
      mkdirSync(paths.bin, { recursive: true, mode: 0o700 });
      const packages = [{ path: "", lower: paths.bin, upper: folder }];
      saveProvisions(paths, environment.name, { uses: [], packages });
    }
    const { wrapper, variables } = environment.enclose({});
    const options = { cwd: folder, env: variables, timeoutMs: TRIAL_MS };
    const { code, stderr } = await run([...wrapper, "sh", "-ec", TRIAL, canary], options);
    if (code === LEAKS) return { cause: "it does not hide the host's state", isLeak: true };
    if (code === 0 && existsSync(join(folder, "file"))) return undefined;
    const cause = shorten(stderr.trim().replace(/\s+/g, " "), 400) || "git could not commit in it";
    return { cause, isLeak: false };
  } catch (error) {
    return { cause: messageOf(error), isLeak: false };
  } finally {
    rmSync(canary, { force: true });
    await environment.dispose();
  }
}
