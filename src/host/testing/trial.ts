import type { CheckResult, CheckTerms, Commit } from "../../contract/jobs/index.ts";
import { portVariables, type Variables } from "../environment/variables.ts";
import { describeChanges, readChanges, watchForWrites } from "../git/check-changes.ts";
import { type Checkout, withCheckout } from "../git/checkout.ts";
import { copyFiles, listMaskedValues } from "../git/copied-files.ts";
import type { Mirror } from "../git/mirror.ts";
import { splitNul } from "../git/run.ts";
import { installForCheck } from "../install/for-check.ts";
import { jobMark } from "../jobs/context.ts";
import { runStep, type Step } from "../jobs/prepare.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { endTree } from "../processes/tree.ts";
import { createRedactor } from "../secrets/redact.ts";
import { provideCheckCache } from "../store/check-caches.ts";
import { SetupError } from "../wording/host-error.ts";
import { type Captured, startCapture } from "./capture.ts";
import { having, type TestResult } from "./result.ts";

/** One run of a project's commands on a fresh checkout. */
export interface Trial
  extends Pick<CheckResult, "step" | "passed" | "timed_out" | "changed" | "log">,
    Captured {}

/** For `sluice init`, where a person watches. */
export interface Onlooker {
  readonly onStep?: (step: CheckResult["step"]) => void;
  /** Gets the new files of a check that passed, if git does not ignore them. */
  readonly onLeftovers?: (paths: readonly string[]) => void;
}

export interface TrialOptions extends Onlooker {
  /** A runner may leave out the other tests. Whether the run passes then says nothing. */
  readonly only?: readonly TestResult[];
  readonly variables?: Variables;
}

const BEFORE_TESTS = { changed: [], tests: null, hasRunner: false, problem: null };

export function runTrial(
  mirror: Mirror,
  terms: CheckTerms,
  commit: Commit,
  options: TrialOptions = {},
): Promise<Trial> {
  return withCheckout(mirror, { sha: commit.sha, base: terms.base }, (checkout) =>
    runSteps(mirror, checkout, { ...terms, commit }, options),
  ).catch(blameCommit);
}

/** A commit that cannot be checked out has failed, as one that breaks the setup has. */
function blameCommit(error: unknown): Trial {
  if (!(error instanceof SetupError)) throw error;
  return {
    ...BEFORE_TESTS,
    step: "setup",
    passed: false,
    timed_out: false,
    log: `error: ${error.message}`,
  };
}

async function runSteps(
  mirror: Mirror,
  checkout: Checkout,
  terms: CheckTerms,
  { onStep, onLeftovers, only, variables }: TrialOptions,
): Promise<Trial> {
  const { context } = mirror;
  const { install, setup, copy, timeout_ms } = terms.preparation;
  const { sha } = terms.commit;
  const masked = await listMaskedValues(mirror, copy);
  const leaders: ProcessIdentity[] = [];
  const env = {
    CI: "true",
    SLUICE_BASE_SHA: terms.base.sha,
    ...portVariables(context.ports.reserve(context.key)),
    ...variables,
  };
  const endProcesses = () =>
    endTree({ marks: [jobMark(context.paths, context.key)], leaders, folders: [checkout.folder] });

  async function perform(
    step: CheckResult["step"],
    given: Pick<Step, "command" | "timeoutMs" | "capture">,
  ): Promise<Trial> {
    onStep?.(step);
    const onStart = (leader: ProcessIdentity) => leaders.push(leader);
    return {
      ...BEFORE_TESTS,
      step,
      ...(await runStep(context, checkout.environment, { ...given, env, masked, onStart })),
    };
  }

  /** A failed test fails the check, whatever the exit status. */
  async function runTests(): Promise<Trial> {
    const capture = startCapture(context, checkout, { reports: terms.reports, only });
    const ran = perform("check", { command: terms.command, timeoutMs: terms.timeout_ms, capture });
    await Promise.allSettled([ran]);
    const { tests, ...captured } = capture.collect();
    const redact = createRedactor(process.env, masked);
    const trial = await ran;
    return {
      ...trial,
      ...captured,
      tests:
        tests?.map((test) => ({
          ...test,
          name: redact(test.name),
          output: test.output && redact(test.output),
        })) ?? null,
      passed: trial.passed && having(tests, "failed").length === 0,
    };
  }

  async function judge(): Promise<Trial> {
    const prepared =
      setup === null
        ? undefined
        : await perform("setup", { command: setup, timeoutMs: timeout_ms });
    if (prepared && !prepared.passed) return prepared;
    // With no setup, this is rarely needed, and another fresh checkout can tell it.
    const atStart = prepared || copy.length > 0 ? await readChanges(checkout, sha) : undefined;
    const listNew = async () =>
      onLeftovers
        ? splitNul(await checkout.git(["ls-files", "-z", "--others", "--exclude-standard"]))
        : [];
    const known = new Set(await listNew());
    const isUntouched = watchForWrites(context, checkout);
    const trial = await runTests();
    if (!trial.passed || only) return trial;
    const left = (await listNew()).filter((path) => !known.has(path));
    if (left.length > 0) onLeftovers?.(left);
    if (await isUntouched()) return trial;

    const after = await readChanges(checkout, sha);
    const before =
      atStart ??
      (after.size === 0
        ? after
        : await withCheckout(mirror, { sha }, (fresh) => readChanges(fresh, sha)));
    const changes = await describeChanges(checkout, sha, { before, after }, trial.log, masked);
    return changes ? { ...trial, ...changes, passed: false } : trial;
  }

  try {
    await copyFiles(mirror, checkout, copy);
    if (install) onStep?.("install");
    const packages =
      install && (await installForCheck(mirror, checkout, { install, copy, timeout_ms }, terms));
    if (packages?.failure) return { ...BEFORE_TESTS, step: "install", ...packages.failure };
    const offerCache = await provideCheckCache(mirror, checkout.environment, {
      base: terms.base,
      installed: packages?.name,
      commands: [setup, terms.command],
    });
    const trial = await judge().finally(endProcesses);
    if (trial.passed && !only) await offerCache(sha);
    return trial;
  } finally {
    context.ports.release(context.key);
  }
}
