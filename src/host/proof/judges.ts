import { basename } from "node:path";
import type { CheckTerms } from "../../contract/jobs/index.ts";
import { type Change, listChanges } from "../git/diff.ts";
import { readBlob, treeOf } from "../git/history.ts";
import { commitEntries } from "../git/merge.ts";
import type { Mirror } from "../git/mirror.ts";
import { splitNul } from "../git/run.ts";
import type { TestResult } from "../testing/result.ts";
import { type Files, findCalled } from "./called.ts";
import { canPutBack, hasInlineTests } from "./inline.ts";
import { graftSettings, isMakefile, isManifest, undoRedirects } from "./manifests.ts";
import { isFixture, isHelper, isUnderTest } from "./readers.ts";
import { isCode, isInSource, isSettingsPath, isTestPath } from "./test-paths.ts";

const MOST_FILES_READ = 300;

const MAY_HAVE_INLINE = /\.(rs|py|[cm]?[jt]sx?)$/;

/** One path as a commit has it. A mode of zeros means that it is not there. */
interface Version {
  readonly mode: string;
  readonly blob: string;
}

export interface Touched {
  readonly path: string;
  readonly before: Version;
  readonly after: Version;
}

export interface Graft extends Touched {
  readonly texts: readonly [before: string, after: string];
}

/** The parts of a change that touch what judges it. */
export interface Judges {
  /** Tests, helpers, fixtures, the runner's settings, and the scripts that the check calls. */
  readonly files: readonly Touched[];
  /** Manifests in which the runner's settings changed. */
  readonly manifests: readonly Graft[];
  /** Manifests that point the tests away from edited source, each with a text that does not. */
  readonly redirects: readonly (readonly [path: string, text: string])[];
  /** Source files that hold tests. */
  readonly inline: readonly (Graft & { readonly isPutBack: boolean })[];
  /** Scripts that were renamed, under the names by which the base's tests load them. */
  readonly renamed: readonly (readonly [path: string, version: Version])[];
  readonly words: ReadonlySet<string>;
}

export const isThere = ({ mode }: Version): boolean => Number(mode) !== 0;

/** A rename is a removal and an addition, since only one of its names may be a test's. */
function touchedBy({ path, old_path, mode, old_mode, blob, old_blob }: Change): Touched[] {
  const [before, after, none] = [
    { mode: old_mode, blob: old_blob },
    { mode, blob },
    { mode: "0", blob: "0".repeat(blob.length) },
  ];
  return old_path === undefined
    ? [{ path, before, after }]
    : [
        { path: old_path, before, after: none },
        { path, before: none, after },
      ];
}

/** Most tasks of a moment share one base, and a large one has megabytes of names. */
let latest: { sha: string; listing: string } | undefined;

export async function filesOf(mirror: Mirror, sha: string): Promise<Files> {
  const listing =
    latest?.sha === sha
      ? latest.listing
      : await mirror.git(["ls-tree", "-r", "-z", "--name-only", sha]);
  latest = { sha, listing };
  return { paths: new Set(splitNul(listing)), read: (path) => readBlob(mirror, `${sha}:${path}`) };
}

/** Those that a check's command may lead through. */
export function listNearestManifests({ paths }: Files): string[] {
  return [...paths]
    .filter((path) => (basename(path) === "package.json" || isMakefile(path)) && !isTestPath(path))
    .sort((a, b) => a.length - b.length)
    .slice(0, 50);
}

/** `tests` are the results that are known, which may name files that look like no test. */
export async function findJudges(
  mirror: Mirror,
  { command, base, commit }: CheckTerms,
  tests: readonly TestResult[],
): Promise<Judges> {
  const changes = await listChanges(mirror, base.sha, commit.sha);
  const touched = changes.flatMap(touchedBy);
  const tree = await filesOf(mirror, base.sha);
  const changedManifests = touched.filter(
    ({ path, before, after }) =>
      isManifest(path) && !isTestPath(path) && isThere(before) && isThere(after),
  );

  const called = await findCalled(command, tree, [
    ...new Set([...changedManifests.map(({ path }) => path), ...listNearestManifests(tree)]),
  ]);
  const withTexts = (some: readonly Touched[]) =>
    Promise.all(
      some.slice(0, MOST_FILES_READ).map(
        async (each): Promise<Graft> => ({
          ...each,
          texts: [
            await readBlob(mirror, each.before.blob),
            await readBlob(mirror, each.after.blob),
          ],
        }),
      ),
    );

  const withResults = new Set(tests.map(({ file }) => file));
  const scripts = new Set([...called.files].filter((path) => !isInSource(path)));
  for (const { path } of touched)
    if (scripts.has(path) && (await isUnderTest(mirror, base.sha, path))) scripts.delete(path);
  const isJudge = (path: string) => isTestPath(path) || isSettingsPath(path) || scripts.has(path);
  const rest = touched.filter(({ path }) => !isJudge(path));
  // Only a runner that reported on a script can have found tests in it.
  const mayHaveInline = rest.filter(
    ({ path }) => path.endsWith(".rs") || (MAY_HAVE_INLINE.test(path) && withResults.has(path)),
  );
  const withTests = (await withTexts(mayHaveInline)).filter(({ texts }) =>
    texts.some(hasInlineTests),
  );
  const inline = withTests.map((each) => {
    const others = withTests.flatMap((other) => (other === each ? [] : other.texts[1]));
    return {
      ...each,
      isPutBack: isThere(each.before) && isThere(each.after) && canPutBack(...each.texts, others),
    };
  });
  const isOwnFile = ({ path }: Touched) =>
    withResults.has(path) && !inline.some((each) => each.path === path);

  const files = touched.filter((each) => isJudge(each.path) || isOwnFile(each));
  for (const each of rest
    .filter(({ path, before }) => isThere(before) && !isManifest(path))
    .slice(0, MOST_FILES_READ))
    if (
      isCode(each.path)
        ? await isHelper(mirror, base.sha, each.path, isJudge)
        : await isFixture(mirror, base.sha, each.path, isJudge, called.words)
    )
      files.push(each);
  const allManifests = await withTexts(changedManifests);
  const edited = new Set(rest.filter(({ after }) => isThere(after)).map(({ path }) => path));
  const redirects = allManifests.flatMap(({ path, texts: [before, after] }) => {
    const text = undoRedirects(
      path,
      [before, graftSettings(path, after, before, called.words)],
      edited,
    );
    return text === undefined ? [] : [[path, text] as const];
  });
  const manifests = allManifests.filter(
    ({ path, texts: [before, after] }) =>
      graftSettings(path, after, before, called.words) !== after,
  );
  const renamed = changes.flatMap(({ old_path = "", mode, blob }) =>
    /\.(py|[cm]?[jt]sx?)$/.test(old_path) && !files.some(({ path }) => path === old_path)
      ? [[old_path, { mode, blob }] as const]
      : [],
  );
  return { files, manifests, redirects, inline, renamed, words: called.words };
}

/** A commit of `onto` with some paths as other versions have them, and some with a text of their own. */
export async function commitVariant(
  mirror: Mirror,
  onto: string,
  versions: readonly (readonly [path: string, version: Version])[],
  texts: readonly (readonly [path: string, text: string])[],
): Promise<{ sha: string; tree: string }> {
  const entries = versions
    .toSorted(([, a], [, b]) => Number(isThere(a)) - Number(isThere(b)))
    .map(([path, { mode, blob }]) => `${mode} ${blob}\t${path}`);
  for (const [path, input] of texts)
    entries.push(
      `100644 ${await mirror.git(["hash-object", "-w", "--stdin"], { input })}\t${path}`,
    );
  const sha = await commitEntries(mirror, entries, onto);
  return { sha, tree: await treeOf(mirror, sha) };
}
