import type { JobSpec } from "../../contract/jobs/index.ts";
import { SAMPLE_CHECK, SAMPLE_PROFILE } from "../../contract/sample.ts";
import { realPathOf } from "../disk/files.ts";
import type { HostPaths } from "../home/paths.ts";
import { NO_SANDBOX } from "./sandbox.ts";
import type { Sandbox } from "./view.ts";

/** Where the sandbox does not work, the sample still runs, as long as all of its code is Sluice's own. */
export function sandboxFor(sandbox: Sandbox, paths: HostPaths, spec: JobSpec): Sandbox {
  return sandbox.problem !== null && isSample(paths, spec) ? NO_SANDBOX : sandbox;
}

function isSample(paths: HostPaths, spec: JobSpec): boolean {
  const where = "place" in spec ? spec.place : spec;
  if (
    !("repository" in where) ||
    realPathOf(where.repository.repo) !== realPathOf(paths.sampleRepository)
  )
    return false;
  if ("preparation" in where && (where.preparation.setup !== null || where.preparation.install))
    return false;
  if (spec.kind === "launch") return spec.profile === SAMPLE_PROFILE;
  return !("command" in spec) || spec.command === SAMPLE_CHECK;
}
