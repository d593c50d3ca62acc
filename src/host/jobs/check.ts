import { CheckResult, type SpecOf } from "../../contract/jobs/index.ts";
import { portVariables } from "../environment/variables.ts";
import { describeChanges, readChanges, watchForWrites } from "../git/check-changes.ts";
import { type Checkout, withCheckout } from "../git/checkout.ts";
import { copyFiles, listMaskedValues } from "../git/copied-files.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { splitNul } from "../git/run.ts";
import { installForCheck } from "../install/for-check.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { endTree } from "../processes/tree.ts";
import { provideCheckCache } from "../store/check-caches.ts";
import { SetupError } from "../wording/host-error.ts";
import { type JobContext, jobMark } from "./context.ts";
import { runStep } from "./prepare.ts";

type Spec = SpecOf<"check">;
type Verdict = Omit<CheckResult, "kind" | "duration_ms">;

/** For `sluice init`, where a person watches. */
export interface Onlooker {
  readonly onStep?: (step: CheckResult["step"]) => void;
  /** Gets the new files of a check that passed, if git does not ignore them. */
  readonly onLeftovers?: (paths: readonly string[]) => void;
}

export async function check(
  context: JobContext,
  spec: Spec,
  onlooker: Onlooker = {},
): Promise<CheckResult> {
  const began = performance.now();
  const mirror = await openMirror(context, spec.repository);
  await mirror.require(spec.commit);
  await mirror.require(spec.base);

  const wanted = { sha: spec.commit.sha, base: spec.base };
  const verdict = await withCheckout(mirror, wanted, (checkout) =>
    runSteps(mirror, checkout, spec, onlooker),
  ).catch(blameCommit);
  return { kind: "check", ...verdict, duration_ms: Math.round(performance.now() - began) };
}

/** A commit that cannot be checked out has failed, as one that breaks the setup has. */
function blameCommit(error: unknown): Verdict {
  if (!(error instanceof SetupError)) throw error;
  return {
    step: "setup",
    passed: false,
    timed_out: false,
    changed: [],
    log: `error: ${error.message}`,
  };
}

async function runSteps(
  mirror: Mirror,
  checkout: Checkout,
  spec: Spec,
  { onStep, onLeftovers }: Onlooker,
): Promise<Verdict> {
  const { context } = mirror;
  const { install, setup, copy, timeout_ms } = spec.preparation;
  const masked = await listMaskedValues(mirror, copy);
  const leaders: ProcessIdentity[] = [];
  const env = {
    CI: "true",
    SLUICE_BASE_SHA: spec.base.sha,
    ...portVariables(context.ports.reserve(context.key)),
  };

  async function perform(
    step: CheckResult["step"],
    command: string,
    timeoutMs: number,
  ): Promise<Verdict> {
    onStep?.(step);
    const onStart = (leader: ProcessIdentity) => leaders.push(leader);
    return {
      step,
      changed: [],
      ...(await runStep(context, checkout.environment, {
        command,
        timeoutMs,
        env,
        masked,
        onStart,
      })),
    };
  }

  const endProcesses = () =>
    endTree({ marks: [jobMark(context.paths, context.key)], leaders, folders: [checkout.folder] });

  async function judge(): Promise<Verdict> {
    const prepared = setup === null ? undefined : await perform("setup", setup, timeout_ms);
    if (prepared && !prepared.passed) return prepared;
    // With no setup, this is rarely needed, and another fresh checkout can tell it.
    const { sha } = spec.commit;
    const atStart = prepared || copy.length > 0 ? await readChanges(checkout, sha) : undefined;
    const listNew = async () =>
      onLeftovers
        ? splitNul(await checkout.git(["ls-files", "-z", "--others", "--exclude-standard"]))
        : [];
    const known = new Set(await listNew());
    const isUntouched = watchForWrites(context, checkout);
    const verdict = await perform("check", spec.command, spec.timeout_ms);
    if (!verdict.passed) return verdict;
    const left = (await listNew()).filter((path) => !known.has(path));
    if (left.length > 0) onLeftovers?.(left);

    if (await isUntouched()) return verdict;

    const after = await readChanges(checkout, sha);
    const before =
      atStart ??
      (after.size === 0
        ? after
        : await withCheckout(mirror, { sha }, (fresh) => readChanges(fresh, sha)));
    const changes = await describeChanges(checkout, sha, { before, after }, verdict.log, masked);
    return changes ? { ...verdict, ...changes, passed: false } : verdict;
  }

  try {
    await copyFiles(mirror, checkout, copy);
    if (install) onStep?.("install");
    const packages =
      install && (await installForCheck(mirror, checkout, { install, copy, timeout_ms }, spec));
    if (packages?.failure) return { step: "install", changed: [], ...packages.failure };
    const offerCache = await provideCheckCache(mirror, checkout.environment, {
      base: spec.base,
      installed: packages?.name,
      commands: [setup, spec.command],
    });
    const verdict = await judge().finally(endProcesses);
    if (verdict.passed) await offerCache(spec.commit.sha);
    return verdict;
  } finally {
    context.ports.release(context.key);
  }
}
