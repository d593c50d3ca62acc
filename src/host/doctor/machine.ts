import { existsSync } from "node:fs";
import { tryEnvironment } from "../environment/sandbox.ts";
import { expandHome, isTooWide } from "../environment/surroundings.ts";
import type { JobContext } from "../jobs/context.ts";
import { withJobContext } from "../jobs/standalone.ts";
import { findLowDisk } from "../machine/report.ts";
import { run } from "../processes/run.ts";
import { type Finding, ok, problem, warning } from "./finding.ts";
import { examineProfile, PROBE_MS } from "./profile.ts";

/** Git, the agents and their logins, the isolation level and the disk. */
export function examineMachine(home: string): Promise<Finding[]> {
  return withJobContext(home, async (context) => {
    const { config, paths } = context;
    const findings = await Promise.all([
      examineGit(),
      ...config.profiles.map((profile) => examineProfile(context, profile)),
      examineIsolation(context),
    ]).then((all) => all.flat());
    if (config.profiles.length === 0) {
      const fix = `Install Claude Code or Codex, or add a profile to ${paths.config}.`;
      findings.push(problem("agents", "No agent was found.", fix));
    }
    const lowDisk = existsSync(paths.home) ? findLowDisk(paths, config) : null;
    return lowDisk ? [...findings, problem("disk", lowDisk, null)] : findings;
  });
}

async function examineGit(): Promise<Finding> {
  const fix = "Install git 2.38 or later.";
  const ran = await run(["sh", "-c", "git --version"], { env: process.env, timeoutMs: PROBE_MS });
  const [version, major, minor] = /(\d+)\.(\d+)\S*/.exec(ran.stdout) ?? [];
  if (version === undefined) return problem("git", "It was not found.", fix);
  const isRecent = Number(major) > 2 || Number(minor) >= 38;
  return isRecent ? ok("git", version) : problem("git", `${version} is too old.`, fix);
}

async function examineIsolation(context: JobContext): Promise<Finding> {
  const { config, paths, sandbox } = context;
  if (sandbox.problem !== null) return problem("isolation", sandbox.problem, null);
  if (config.wrapper === "none")
    return warning(
      "isolation",
      "cooperative: there is no sandbox, so agents can read and change all your files.",
      `Remove "wrapper" from ${paths.config}.`,
    );
  const wide = config.expose.filter((path) => isTooWide(expandHome(path)));
  if (sandbox.confiner && wide.length > 0)
    return warning(
      "isolation",
      `"expose" has ${wide.join(", ")}, which is too much to show, and stays hidden.`,
      `Name the folders inside it, in ${paths.config}.`,
    );
  if (sandbox.confiner) {
    const packages = sandbox.hasOverlays ? "shared by overlay" : "cloned or copied";
    return ok(
      "isolation",
      `isolated: the sandbox runs, and hides the host's state. Installed packages are ${packages}.`,
    );
  }
  const failure = await tryEnvironment(context);
  const fix = `Correct "wrapper" in ${paths.config}.`;
  if (!failure) return ok("isolation", "isolated: the wrapper runs, and hides the host's state.");
  return failure.isLeak
    ? warning("isolation", "The wrapper does not hide the host's state.", fix)
    : problem("isolation", `The wrapper fails: ${failure.cause}`, fix);
}
