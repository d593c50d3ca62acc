import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import {
  type CheckTerms,
  type Commit,
  type SomeTests,
  WHOLE_CHECK,
} from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { listFolder, readText, replaceFile } from "../disk/files.ts";
import { listChanges } from "../git/diff.ts";
import { readBlob, treeOf } from "../git/history.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { shareWork } from "../jobs/share.ts";
import { isTestPath } from "../proof/test-paths.ts";
import { digestOf, shorten } from "../wording/text.ts";
import { type Confirmed, confirm } from "./confirm.ts";
import { having, idOf, type TestResult } from "./result.ts";
import { findTest, withoutLayout } from "./source.ts";
import { type Onlooker, runTrial, type Trial } from "./trial.ts";

const RUNS_KEPT = 400;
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

/** Runs the check on a commit, confirms a failure, and keeps the results of a pass. */
export async function examine(
  mirror: Mirror,
  terms: CheckTerms,
  commit: Commit,
  onlooker?: Onlooker,
): Promise<Confirmed> {
  const { base, flaky } = terms;
  const began = performance.now();
  const first = await runTrial(mirror, terms, commit, onlooker);
  const hasHistory = (test: TestResult) => flaky?.includes(nameOf(test)) === true;
  const result =
    flaky === null
      ? { ...first, flaky: [], racy: [] }
      : await confirm(first, performance.now() - began, {
          hasHistory,
          again: (only) => runTrial(mirror, terms, commit, { only }),
          onBase:
            commit.sha === base.sha ? undefined : (only) => runTrial(mirror, terms, base, { only }),
          isTouched: (test) =>
            isTouched(mirror, { from: base.sha, to: commit.sha }, test, hasHistory(test)),
        });
  if (result.passed) await keep(mirror, terms, commit, result);
  return result;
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

async function fileOf(
  mirror: Mirror,
  { preparation, command, reports }: CheckTerms,
  { sha }: Commit,
) {
  const { repo, env, network } = mirror.repository;
  const { install, setup, copy } = preparation;
  const key = digestOf([
    repo,
    env,
    network,
    await treeOf(mirror, sha),
    install,
    setup,
    copy,
    command,
    reports,
  ]);
  return join(mirror.context.paths.results, key);
}

/** The whole list stays on this machine. The workspace gets only counts and differences. */
async function keep(
  mirror: Mirror,
  terms: CheckTerms,
  commit: Commit,
  result: Confirmed,
): Promise<void> {
  const text = gzipSync(JSON.stringify({ ...result, log: "" })).toString("base64");
  replaceFile(await fileOf(mirror, terms, commit), text, 0o600);
  const folder = mirror.context.paths.results;
  const all = listFolder(folder).map((name) => join(folder, name));
  if (all.length < 2 * RUNS_KEPT) return;
  const ages = new Map(
    all.map((path) => [path, statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0]),
  );
  for (const path of all
    .toSorted((a, b) => (ages.get(b) ?? 0) - (ages.get(a) ?? 0))
    .slice(RUNS_KEPT))
    rmSync(path, { force: true });
}

/** The results of an earlier pass on this machine. One that a power cut spoilt counts as none. */
export async function recall(
  mirror: Mirror,
  terms: CheckTerms,
  commit: Commit,
): Promise<Confirmed | undefined> {
  const text = readText(await fileOf(mirror, terms, commit));
  try {
    return text === undefined
      ? undefined
      : JSON.parse(gunzipSync(Buffer.from(text, "base64")).toString());
  } catch {
    return undefined;
  }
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
