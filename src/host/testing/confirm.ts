import { WHOLE_CHECK } from "../../contract/jobs/index.ts";
import { LIMITS, MINUTE_MS } from "../../contract/limits.ts";
import { WHOLE_FILE } from "./formats.ts";
import { having, idOf, type TestResult } from "./result.ts";
import type { Trial } from "./trial.ts";

/** Past this, each further run keeps someone waiting, so fewer are spent. */
const QUICK_MS = MINUTE_MS;
const MOST_RUNS = 16;
const RUNS_ON_BASE = 12;

const WHOLE: TestResult = { file: "", name: WHOLE_CHECK, status: "failed" };

export interface Confirmed extends Trial {
  /** They failed and then passed, and the change is not to blame. */
  readonly flaky: readonly TestResult[];
  /** They failed and then passed, and it is. */
  readonly racy: readonly TestResult[];
  /** It has failed once, and was not run again. */
  readonly isDoubted?: boolean;
}

export interface Inquiry {
  /** Runs the same tree again on a fresh checkout, so that no run helps the next. */
  again(only?: readonly TestResult[]): Promise<Trial>;
  /** Undefined if the tree is the base's own. */
  readonly onBase?: (only: readonly TestResult[]) => Promise<Trial>;
  hasHistory(test: TestResult): boolean;
  /** The change added or edited it. */
  isTouched(test: TestResult): Promise<boolean>;
}

interface Suspect {
  readonly test: TestResult;
  readonly isTouched: boolean;
  readonly isKnown: boolean;
  failures: number;
  passes: number;
  /** Its passes since it last failed. */
  streak: number;
}

/** How many failures convict a test, and how many passes in a row clear it. */
function termsFor({ test, isTouched, isKnown, passes }: Suspect, isQuick: boolean) {
  if (isTouched) return { failures: 2, passes: 1 };
  if (isKnown) return { failures: isQuick ? 8 : 3, passes: 1 };
  if (!isQuick) return { failures: 2, passes: 2 };
  return { failures: test === WHOLE && passes === 0 ? 2 : 4, passes: 3 };
}

function didPass(test: TestResult, trial: Trial): boolean {
  if (test === WHOLE) return trial.passed;
  const isSame = (other: TestResult) =>
    test.name === WHOLE_FILE ? other.file === test.file : idOf(other) === idOf(test);
  return having(trial.tests, "passed").some(isSame) && !having(trial.tests, "failed").some(isSame);
}

/** A time limit, a rewritten file or a flood of failures is no chance. */
function mayBeChance(trial: Trial): boolean {
  return trial.step === "check" && !trial.timed_out && trial.changed.length === 0;
}

/**
 * Whether a failure may be reported before it is confirmed. That of a flaky test likely means
 * nothing, and a race that the change wrote might not be seen again.
 */
export async function canWait(trial: Trial, inquiry: Inquiry): Promise<boolean> {
  const failed = having(trial.tests, "failed");
  if (trial.passed || !mayBeChance(trial) || failed.length > LIMITS.tests_named) return false;
  for (const test of failed)
    if (inquiry.hasHistory(test) || (await inquiry.isTouched(test))) return false;
  return true;
}

/**
 * Runs a failure again until it is either sure or shown to be chance. It passes only on a whole run
 * that passes, since a failed test may have kept the rest of the check from running.
 */
export async function confirm(first: Trial, firstMs: number, inquiry: Inquiry): Promise<Confirmed> {
  const suspects = new Map<string, Suspect>();
  const wasChance = (test: TestResult, racy: readonly TestResult[]) =>
    (suspects.get(idOf(test))?.streak ?? 0) > 0 && !racy.some((each) => idOf(each) === idOf(test));
  const sure = (trial: Trial, racy: readonly TestResult[] = []) => ({
    ...trial,
    tests:
      trial.tests?.map(
        (test): TestResult => (wasChance(test, racy) ? { ...test, status: "passed" } : test),
      ) ?? null,

    passed: false,
    flaky: [],
    racy,
  });
  let [latest, failing, isWhole, lastMs] = [first, first, true, firstMs];

  for (let runs = 1; !first.passed; runs++) {
    const failed = having(latest.tests, "failed");
    if (isWhole && !latest.passed) failing = latest;
    if (!latest.passed && !mayBeChance(latest)) return sure(latest);
    if (failed.length > LIMITS.tests_named) return sure(failing);
    for (const test of isWhole && !latest.passed && failed.length === 0 ? [WHOLE] : failed) {
      if (suspects.has(idOf(test))) continue;
      const [isTouched, isKnown] = [await inquiry.isTouched(test), inquiry.hasHistory(test)];
      suspects.set(idOf(test), { test, isTouched, isKnown, failures: 0, passes: 0, streak: 0 });
    }
    const all = [...suspects.values()];
    for (const suspect of all) tally(suspect, latest, isWhole);

    const termsOf = (suspect: Suspect) => termsFor(suspect, lastMs < QUICK_MS);
    const racy = all.filter(({ isTouched, passes }) => isTouched && passes > 0);
    if (racy.length > 0)
      return sure(
        first,
        racy.map(({ test }) => test),
      );
    for (const suspect of all.filter(
      (each) => each.streak === 0 && each.failures >= termsOf(each).failures,
    )) {
      if (suspect.passes === 0 || suspect.isKnown) return sure(failing);
      if (!(await failsOnBase(suspect.test, inquiry))) return sure(failing, [suspect.test]);
      suspects.set(idOf(suspect.test), { ...suspect, isKnown: true, failures: 1 });
    }
    const owed = [...suspects.values()].filter((each) => each.streak < termsOf(each).passes);
    if (owed.length === 0 && isWhole && latest.passed)
      return { ...latest, flaky: all.map(({ test }) => test), racy: [] };
    if (runs >= MOST_RUNS) return sure(failing);

    // The last pass that a test owes may as well be the whole run that is needed anyway.
    const isNearlyClear = owed.every(
      (each) => !each.isTouched && each.streak + 1 >= termsOf(each).passes,
    );
    isWhole = isNearlyClear || owed.some(({ test }) => test === WHOLE);
    const began = performance.now();
    latest = await inquiry.again(isWhole ? undefined : owed.map(({ test }) => test));
    lastMs = performance.now() - began;
  }
  return { ...first, flaky: [], racy: [] };
}

function tally(suspect: Suspect, trial: Trial, isWhole: boolean): void {
  const { test } = suspect;
  const hasFailed = having(trial.tests, "failed").some((each) => idOf(each) === idOf(test));
  if ((isWhole || test !== WHOLE) && didPass(test, trial)) {
    suspect.passes += 1;
    suspect.streak += 1;
  } else if (
    hasFailed ||
    (test === WHOLE ? isWhole && having(trial.tests, "failed").length === 0 : suspect.passes === 0)
  ) {
    suspect.failures += 1;
    suspect.streak = 0;
  }
}

/** A test that keeps failing now and then is excused only if it does so without the change too. */
async function failsOnBase(test: TestResult, { onBase }: Inquiry): Promise<boolean> {
  if (!onBase) return true;
  const began = performance.now();
  for (let runs = 0; runs < RUNS_ON_BASE && performance.now() - began < 2 * QUICK_MS; runs++) {
    const trial = await onBase(test === WHOLE ? [] : [test]);
    if (
      test === WHOLE
        ? !trial.passed
        : having(trial.tests, "failed").some((each) => idOf(each) === idOf(test))
    )
      return true;
  }
  return false;
}
