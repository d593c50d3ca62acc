import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { openEnvironment } from "../environment/environment.ts";
import { describeHiddenPaths, findHiddenPaths, recallMissed } from "../environment/hidden-paths.ts";
import { namedVariables } from "../environment/variables.ts";
import type { Mirror } from "../git/mirror.ts";
import { type Finding, warning } from "./finding.ts";

/** What a project's commands want of this machine, and would not get. */
export async function examineEnvironment(
  mirror: Mirror,
  commands: readonly string[],
): Promise<Finding[]> {
  const { context, repository } = mirror;
  const { env = [], install_env = [], network } = repository;
  const unset = [...env, ...install_env].filter(
    (name) => Object.keys(namedVariables([name])).length === 0,
  );
  const findings = await examinePaths(mirror, commands);
  if (unset.length > 0)
    findings.push(
      warning(
        "variables",
        `This shell does not have ${unset.join(", ")}.`,
        "Set each where the host runs, or commands go without it.",
      ),
    );
  if (network && !context.sandbox.confiner && context.sandbox.problem === null)
    findings.push(
      warning(
        "network",
        `The project's "network" limits nothing on this machine.`,
        `Remove "wrapper" from ${context.paths.config}, to use Sluice's sandbox.`,
      ),
    );
  return findings;
}

/** The paths that the commands name, and those that their last failure here did. */
async function examinePaths(
  { context, repository, user }: Mirror,
  commands: readonly string[],
): Promise<Finding[]> {
  if (!context.sandbox.confiner) return [];
  const folder = join(context.paths.scratch, `doctor-${randomUUID()}`);
  const environment = openEnvironment(context, { folder, repository, user });
  try {
    mkdirSync(folder, { recursive: true });
    const { view } = environment.enclose({});
    const named = [...commands, ...recallMissed(context, repository)].join("\n");
    const hidden = view ? findHiddenPaths(context, view, named) : [];
    const { detail, fix } = describeHiddenPaths(context, hidden);
    return hidden.length === 0 ? [] : [warning("sandbox", detail, fix)];
  } finally {
    await environment.dispose();
  }
}
