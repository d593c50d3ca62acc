import {
  type CheckResult,
  type ProofResult,
  type SpecOf,
  TestPlace,
} from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { listProofParts } from "../proof/needs.ts";
import { tryNewTests } from "../proof/new-tests.ts";
import { tryOldTests } from "../proof/old-tests.ts";
import { listConcerned, readsBase } from "../testing/clues.ts";
import { describeFailures, examine, someOf } from "../testing/examine.ts";
import { having } from "../testing/result.ts";
import type { Onlooker } from "../testing/trial.ts";
import type { JobContext } from "./context.ts";

async function openFor(context: JobContext, spec: SpecOf<"check" | "proof">): Promise<Mirror> {
  const mirror = await openMirror(context, spec.repository);
  await mirror.require(spec.commit);
  await mirror.require(spec.base);
  return mirror;
}

export async function check(
  context: JobContext,
  spec: SpecOf<"check">,
  onlooker?: Onlooker,
): Promise<CheckResult> {
  const began = performance.now();
  const mirror = await openFor(context, spec);
  const trial = await examine(mirror, spec, spec.commit, onlooker);
  const { step, passed, timed_out, changed, tests, problem } = trial;
  const failed = having(tests, "failed");
  const duration_ms = Math.round(performance.now() - began);
  return {
    kind: "check",
    step,
    passed,
    timed_out,
    changed,
    duration_ms,
    log: describeFailures(trial),
    tests: {
      is_known: tests !== null,
      passed: having(tests, "passed").length,
      skipped: having(tests, "skipped").length,
      failed: someOf(failed),
      flaky: someOf(trial.flaky).names,
      racy: someOf(trial.racy).names,
      problem: problem && redact(problem).slice(0, 1_000),
    },
    racy_files: [...new Set(trial.racy.map(({ file }) => file.slice(0, LIMITS.path_chars)))],
    is_doubted: trial.isDoubted === true,
    rerunnable:
      trial.narrowing && failed.length <= LIMITS.tests_named
        ? failed.flatMap(({ file, name }) => TestPlace.safeParse({ file, name }).data ?? [])
        : [],
    concerned: spec.is_urgent ? await listConcerned(mirror, spec.commit.sha, failed) : [],
    read_base: (await readsBase(mirror, spec)) ? spec.base.sha : null,
    to_prove: passed && spec.is_head ? await listProofParts(mirror, spec, trial) : [],
  };
}

export async function prove(context: JobContext, spec: SpecOf<"proof">): Promise<ProofResult> {
  const mirror = await openFor(context, spec);
  return {
    kind: "proof",
    found: await (spec.part === "old_tests" ? tryOldTests : tryNewTests)(mirror, spec),
  };
}
