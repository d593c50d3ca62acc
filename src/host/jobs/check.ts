import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { CheckResult, SpecOf } from "../../contract/jobs/index.ts";
import { portEnvironment } from "../environment.ts";
import { removeFolder } from "../files.ts";
import { createCheckout } from "../git/checkout.ts";
import { openMirror } from "../git/mirror.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { endTree } from "../processes/tree.ts";
import { type JobContext, jobMark } from "./context.ts";
import { copyFiles, runStep } from "./prepare.ts";

export async function check(
  context: JobContext,
  spec: SpecOf<"check">,
  onStep?: (step: CheckResult["step"]) => void,
): Promise<CheckResult> {
  const began = performance.now();
  const mirror = await openMirror(context, spec.repository);
  await mirror.require(spec.commit);
  const folder = join(context.paths.scratch, `check-${randomUUID()}`);
  const checkout = await createCheckout(context, mirror, { folder, sha: spec.commit.sha });

  const leaders: ProcessIdentity[] = [];
  const env = { CI: "true", ...portEnvironment(context.ports.reserve(context.key)) };
  async function perform(step: CheckResult["step"], command: string, timeoutMs: number) {
    onStep?.(step);
    const onStart = (leader: ProcessIdentity) => leaders.push(leader);
    const result = await runStep(context, checkout, { command, timeoutMs, env, onStart });
    const duration_ms = Math.round(performance.now() - began);
    return { kind: "check", step, ...result, duration_ms } as const;
  }

  try {
    await copyFiles(context, checkout, spec.preparation);
    const { setup, timeout_ms } = spec.preparation;
    const prepared = setup === null ? undefined : await perform("setup", setup, timeout_ms);
    if (prepared && !prepared.passed) return prepared;
    return await perform("check", spec.command, spec.timeout_ms);
  } finally {
    await endTree({ marks: [jobMark(context.paths, context.key)], leaders });
    context.ports.release(context.key);
    context.afterwards(removeFolder(folder));
  }
}
