import { existsSync, mkdirSync } from "node:fs";
import { messageOf } from "../../contract/words.ts";
import { untrustedEnvironment } from "../isolation/environment.ts";
import { examineProfile, PROBE_MS } from "./profile.ts";
import { type Finding, ok, problem, warning } from "./finding.ts";
import type { JobContext } from "../jobs/context.ts";
import { findLowDisk } from "../machine/report.ts";
import { run } from "../processes/run.ts";
import { withJobContext } from "../jobs/standalone.ts";
import { wrapperFor } from "../isolation/wrapper.ts";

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
  const { config, paths } = context;
  if (config.isolation === "cooperative") {
    return ok(
      "isolation",
      "cooperative: agents get no credentials, but run as you and can read your files.",
    );
  }
  const folder = paths.scratch;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const probe = [...wrapperFor(context, { folder }), "sh", "-c", '! cat "$0"', paths.config];
  const options = { cwd: folder, env: untrustedEnvironment(paths), timeoutMs: PROBE_MS };
  const fix = `Correct "wrapper" in ${paths.config}.`;
  try {
    const ran = await run(probe, options);
    if (ran.code === 0)
      return ok("isolation", "isolated: the wrapper runs, and hides the host's state.");
    if (ran.stdout !== "")
      return warning("isolation", "The wrapper does not hide the host's state.", fix);
    return problem("isolation", `The wrapper fails: ${ran.stderr.trim()}`, fix);
  } catch (error) {
    return problem("isolation", messageOf(error), fix);
  }
}
