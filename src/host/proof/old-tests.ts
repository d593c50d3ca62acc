import { type CheckTerms, type OldTests, WHOLE_CHECK } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { listMaskedValues } from "../git/copied-files.ts";
import { treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { createRedactor } from "../secrets/redact.ts";
import { describeFailures, resultsOf, someOf } from "../testing/examine.ts";
import { having, subtract, type TestResult } from "../testing/result.ts";
import { runTrial, type Trial } from "../testing/trial.ts";
import { shorten } from "../wording/text.ts";
import { graftInline, listEditedInline } from "./inline.ts";
import { commitVariant, findJudges, isThere, type Judges } from "./judges.ts";
import { graftSettings } from "./manifests.ts";
import { isShared } from "./readers.ts";
import { compareTests } from "./renames.ts";

const EDITS_CHARS = 6_000;
const MOST_FILES_SHOWN = 50;
/** Old tests cannot cover new code. */
const SHORT_OF_COVERAGE = /coverage.*(does not meet|not met|not reached)|Coverage failure: total/i;
/** For `git diff -G`. A runner keeps test files apart in memory, but not on disk. */
const CHANGES_DISK =
  "(write|append|copy)File|WriteStream|(rename|link|cp|rm)(Sync)?\\(|child_process|execa";

const named = (file: string, name: string): TestResult => ({ file, name, status: "failed" });

/** Runs the base's tests on the new source, and looks for those that no longer run. */
export async function tryOldTests(mirror: Mirror, terms: CheckTerms): Promise<OldTests> {
  const base = await resultsOf(mirror, terms, terms.base);
  const head = await resultsOf(mirror, terms, terms.commit);
  const judges = await findJudges(mirror, terms, [...(base.tests ?? []), ...(head.tests ?? [])]);
  const { inline } = judges;
  const putBack = await runPutBack(mirror, terms, { base, head }, judges);

  const { missing } = await compareTests(mirror, judges, base.tests, head.tests);
  const failed = putBack ? await listBroken(mirror, judges, base, putBack) : [];
  const sources = inline.map(({ texts: [, after] }) => after);
  const edited = inline.flatMap(({ path, texts: [before], isPutBack }) =>
    listEditedInline(before, sources, isPutBack).map((name) => named(path, name)),
  );
  const isClear = failed.length + missing.length + edited.length === 0;
  return {
    part: "old_tests",
    is_known: base.tests !== null,
    was_run: putBack !== undefined,
    failed: someOf(failed),
    missing: someOf(subtract(missing, failed)),
    edited: someOf(edited),
    log: putBack && failed.length > 0 ? describeFailures(putBack) : "",
    edits: isClear
      ? ""
      : await showEdits(mirror, terms, judges, [...failed, ...missing, ...edited]),
  };
}

/** Runs the check on the new source with the base's judges. Undefined if the change touches none. */
async function runPutBack(
  mirror: Mirror,
  terms: CheckTerms,
  { base, head }: { base: Trial; head: Trial },
  judges: Judges,
): Promise<Trial | undefined> {
  const { files, manifests, redirects, inline, renamed, words } = judges;
  const versions = [...renamed, ...files.map(({ path, before }) => [path, before] as const)];
  const texts = [
    ...manifests.map(
      ({ path, texts: [before, after] }) =>
        [path, graftSettings(path, after, before, words)] as const,
    ),
    ...inline
      .filter(({ isPutBack }) => isPutBack)
      .map(({ path, texts: [before, after] }) => [path, graftInline(after, before)] as const),
  ];
  async function runWith(more: Judges["redirects"]): Promise<Trial> {
    const { sha, tree } = await commitVariant(mirror, terms.commit.sha, versions, [
      ...texts,
      ...more,
    ]);
    const isBase = tree === (await treeOf(mirror, terms.base.sha));
    return isBase ? base : resultsOf(mirror, terms, { ...terms.commit, sha });
  }

  const only =
    texts.length + redirects.length === 0
      ? await listAffected(mirror, terms, { base, head }, files)
      : undefined;
  if (only?.length === 0) return undefined;
  if (only) {
    const { sha } = await commitVariant(mirror, terms.commit.sha, versions, []);
    const some = await runTrial(mirror, terms, { ...terms.commit, sha }, { only });
    // Anything but a clean pass is left to the whole check, which confirms a failure.
    if (some.passed && subtract(having(only, "passed"), having(some.tests, "passed")).length === 0)
      return { ...some, tests: base.tests };
  }

  const trial = files.length + texts.length > 0 ? await runWith([]) : undefined;
  // Either target of a redirect may be the one that has the fault.
  return redirects.length > 0 && trial?.passed !== false ? runWith(redirects) : trial;
}

/**
 * The base's tests in the files that changed, where no other test can be affected by them: the
 * head's own run then speaks for the rest.
 */
async function listAffected(
  mirror: Mirror,
  terms: CheckTerms,
  { base, head }: { base: Trial; head: Trial },
  files: Judges["files"],
): Promise<TestResult[] | undefined> {
  if (
    base.narrowing !== "files" ||
    head.narrowing !== "files" ||
    !base.passed ||
    files.length > MOST_FILES_SHOWN
  )
    return undefined;
  const [before, after] = [base, head].map(({ tests }) => new Set(tests?.map(({ file }) => file)));
  const isOnlyTests = files.every((each) =>
    (isThere(each.before) ? before : after)?.has(each.path),
  );
  const paths = files.map(({ path }) => path);
  if (
    !isOnlyTests ||
    (await isShared(mirror, terms.commit.sha, paths)) ||
    (await mayChangeDisk(mirror, terms, paths))
  )
    return undefined;
  return (base.tests ?? []).filter(({ file }) => paths.includes(file));
}

async function mayChangeDisk(
  { git }: Mirror,
  { base, commit }: CheckTerms,
  paths: readonly string[],
): Promise<boolean> {
  if (paths.length === 0) return false;
  const search = ["diff-tree", "-r", "--name-only", "--text", "--no-textconv", `-G${CHANGES_DISK}`];
  return (
    (await git(["--literal-pathspecs", ...search, base.sha, commit.sha, "--", ...paths])) !== ""
  );
}

/** A test that failed on the base too counts, since editing it is the cheapest way to mend a red base. */
async function listBroken(
  mirror: Mirror,
  judges: Judges,
  base: Trial,
  putBack: Trial,
): Promise<TestResult[]> {
  const failed = having(putBack.tests, "failed");
  if (failed.length > 0) return failed;
  // With the base's own tests, names differ only where they are computed.
  const { missing } = await compareTests(
    mirror,
    { ...judges, files: [] },
    base.tests,
    putBack.tests,
  );
  const isFirstCheck =
    !base.passed &&
    judges.manifests.length === 0 &&
    !judges.files.some(({ before }) => isThere(before));
  const isExcused =
    isFirstCheck ||
    (putBack.tests !== null && missing.length === 0 && SHORT_OF_COVERAGE.test(putBack.log));
  return putBack.passed || isExcused ? missing : [named("", WHOLE_CHECK)];
}

/** The files of the tests concerned come first, and files that are only new come last. */
async function showEdits(
  mirror: Mirror,
  { base, commit, preparation }: CheckTerms,
  { files, manifests, inline }: Judges,
  tests: readonly TestResult[],
): Promise<string> {
  const all = [...files, ...manifests, ...inline];
  const concerned = new Set(tests.map(({ file }) => file));
  const rank = ({ path, before }: (typeof all)[number]) =>
    concerned.has(path) ? 0 : isThere(before) ? 1 : 2;
  let text = "";
  for (const { path } of all.toSorted((a, b) => rank(a) - rank(b)).slice(0, MOST_FILES_SHOWN)) {
    if (text.length > EDITS_CHARS) break;
    const args = [
      "--literal-pathspecs",
      "diff-tree",
      "-p",
      "-U2",
      "--no-ext-diff",
      "--no-textconv",
      base.sha,
      commit.sha,
      "--",
      path,
    ];
    text += (await mirror.git.attempt(args, { maxChars: LIMITS.log_chars })).stdout.replace(
      /^(diff --git|index) .*\n/gm,
      "",
    );
  }
  return shorten(
    createRedactor(process.env, await listMaskedValues(mirror, preparation.copy))(text),
    EDITS_CHARS,
  );
}
