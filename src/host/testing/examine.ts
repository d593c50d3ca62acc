import {
  type CheckTerms,
  type Commit,
  type SomeTests,
  type SpecOf,
  WHOLE_CHECK,
} from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { listChanges } from "../git/diff.ts";
import { readBlob } from "../git/history.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { shareWork } from "../jobs/share.ts";
import { isTestPath } from "../proof/test-paths.ts";
import { shorten } from "../wording/text.ts";
import { type Confirmed, canWait, confirm, type Inquiry } from "./confirm.ts";
import { fileOf, keep, recall, takeDoubted } from "./kept-runs.ts";
import { having, idOf, subtract, type TestResult } from "./result.ts";
import { findTest, withoutLayout } from "./source.ts";
import { type Onlooker, runTrial, type Trial } from "./trial.ts";

const MOST_FILES_READ = 200;
const OUTPUT_CHARS = 1_500;

/** As the workspace and people know it. */
export function nameOf(test: TestResult): string {
  return idOf(test)
    .replace(/[\p{Cc}\p{Cf}]+/gu, " ")
    .slice(0, LIMITS.test_name_chars)
    .toWellFormed();
}

export function someOf(tests: readonly TestResult[]): SomeTests {
  return { count: tests.length, names: tests.slice(0, LIMITS.tests_named).map(nameOf) };
}

/** The failing tests with their own output, ahead of the log. */
export function describeFailures({ tests, log }: Trial): string {
  const failures = having(tests, "failed")
    .slice(0, LIMITS.tests_named)
    .map((test) => `✗ ${nameOf(test)}\n${shorten(test.output ?? "", OUTPUT_CHARS).trim()}`.trim());
  if (failures.length === 0) return log;
  const first = failures.join("\n\n").slice(0, LIMITS.log_chars / 2);
  return `${first}\n\nThe check's log:\n${shorten(log, LIMITS.log_chars / 2 - 100)}`;
}

/** For one of several candidates. */
type Haste = Partial<Pick<SpecOf<"check">, "is_hasty" | "first" | "first_ms">>;

/** Runs the check on a commit, confirms a failure, and keeps the results of a pass. */
export async function examine(
  mirror: Mirror,
  terms: CheckTerms & Haste,
  commit: Commit,
  onlooker?: Onlooker,
): Promise<Confirmed> {
  const { base, flaky } = terms;
  const began = performance.now();
  const doubted = await takeDoubted(mirror, terms, commit);
  const early = doubted ? undefined : await failEarly(mirror, terms, commit);
  // A test may fail only for want of the others, so confirming this begins with a whole run.
  if (early) return { ...early, flaky: [], racy: [], isDoubted: true };

  const first = doubted ?? (await runTrial(mirror, terms, commit, onlooker));
  const hasHistory = (test: TestResult) => flaky?.includes(nameOf(test)) === true;
  const inquiry: Inquiry = {
    hasHistory,
    again: (only) => runTrial(mirror, terms, commit, { only }),
    onBase: commit.sha === base.sha ? undefined : (only) => runTrial(mirror, terms, base, { only }),
    isTouched: (test) =>
      isTouched(mirror, { from: base.sha, to: commit.sha }, test, hasHistory(test)),
  };
  const isDoubted = flaky !== null && terms.is_hasty === true && (await canWait(first, inquiry));
  const result =
    flaky === null || isDoubted
      ? { ...first, flaky: [], racy: [], isDoubted }
      : await confirm(first, performance.now() - began, inquiry);
  if (result.passed || isDoubted) await keep(mirror, terms, commit, result);
  return result;
}

/** Tries the tests that failed on a longer candidate, and gives that run if one fails here too. */
async function failEarly(
  mirror: Mirror,
  terms: CheckTerms & Haste,
  commit: Commit,
): Promise<Trial | undefined> {
  const { first = [], first_ms = 0 } = terms;
  if (first.length === 0 || first_ms === 0) return undefined;
  const only = first.map((test): TestResult => ({ ...test, status: "failed" }));
  const trial = await runTrial(mirror, { ...terms, timeout_ms: first_ms }, commit, { only });
  const hasFailed = subtract(only, having(trial.tests, "failed")).length < only.length;
  return hasFailed && !trial.timed_out ? trial : undefined;
}

/** Whether a change added or edited a test. A neighbour in the same file does not count. */
async function isTouched(
  mirror: Mirror,
  { from, to }: { from: string; to: string },
  test: TestResult,
  hasHistory: boolean,
): Promise<boolean> {
  const changes = await listChanges(mirror, from, to);
  if (test.name === WHOLE_CHECK) return !hasHistory && changes.some(({ path }) => isTestPath(path));
  const own = changes.filter(({ path }) => path === test.file);
  const isFile = /^\S+\.\w{1,4}$/.test(test.file) && !/^[\w-]+\.\w+\//.test(test.file);
  const places = isFile
    ? own
    : changes.filter(({ path }) => isTestPath(path) || path.endsWith(".rs"));
  for (const { blob, old_blob } of places.slice(0, MOST_FILES_READ)) {
    const text = findTest(await readBlob(mirror, blob), test);
    if (text !== undefined)
      return !withoutLayout(await readBlob(mirror, old_blob)).includes(withoutLayout(text));
  }
  return own.length > 0 && !hasHistory;
}

const running = shareWork<Confirmed>();

/** A commit's results, from one run however many jobs need them. */
export async function resultsOf(
  mirror: Mirror,
  terms: CheckTerms,
  commit: Commit,
): Promise<Confirmed> {
  return (
    (await recall(mirror, terms, commit)) ??
    running(mirror.context, await fileOf(mirror, terms, commit), async (context) =>
      examine(await openMirror(context, mirror.repository), terms, commit),
    )
  );
}
