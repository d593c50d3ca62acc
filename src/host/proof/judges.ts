import { basename, parse } from "node:path";
import picomatch from "picomatch";
import { USUAL_INSTALL_INPUTS } from "../../contract/install-inputs.ts";
import type { CheckTerms } from "../../contract/jobs/index.ts";
import { type Change, listChanges } from "../git/diff.ts";
import { readBlob, treeOf } from "../git/history.ts";
import { commitEntries } from "../git/merge.ts";
import type { Mirror } from "../git/mirror.ts";
import { splitNul } from "../git/run.ts";
import type { TestResult } from "../testing/result.ts";
import { type Files, findCalled } from "./called.ts";
import { hasInlineTests } from "./inline.ts";
import { graftSettings, isManifest } from "./manifests.ts";
import { isCode, isInSource, isSettingsPath, isTestPath } from "./test-paths.ts";

const MOST_FILES_READ = 300;
const isInstallInput = picomatch([...USUAL_INSTALL_INPUTS, "**/tsconfig*.json", "**/.git*"], {
  dot: true,
});
const MAY_HAVE_INLINE = /\.(rs|py|[cm]?[jt]sx?)$/;
const USES_ASSERTIONS =
  /["'](node:)?assert(\/strict)?["']|^\s*(import )?"testing"$|["'](chai|vitest)["']|^import (pytest|unittest)\b/m;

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
  /** Source files that hold tests. */
  readonly inline: readonly Graft[];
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
  const others = [...tree.paths].filter(
    (path) => /(^|\/)(package\.json|Makefile)$/.test(path) && !isTestPath(path),
  );
  const nearest = others.toSorted((a, b) => a.length - b.length).slice(0, 50);
  const called = await findCalled(command, tree, [
    ...new Set([...changedManifests.map(({ path }) => path), ...nearest]),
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
  const isJudge = (path: string) =>
    isTestPath(path) || isSettingsPath(path) || (called.files.has(path) && !isInSource(path));
  const rest = touched.filter(({ path }) => !isJudge(path));
  // Only a runner that reported on a script can have found tests in it.
  const mayHaveInline = rest.filter(
    ({ path }) => path.endsWith(".rs") || (MAY_HAVE_INLINE.test(path) && withResults.has(path)),
  );
  const inline = (await withTexts(mayHaveInline)).filter(({ texts }) => texts.some(hasInlineTests));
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
  const manifests = (await withTexts(changedManifests)).filter(
    ({ path, texts: [before, after] }) =>
      graftSettings(path, after, before, called.words) !== after,
  );
  const renamed = changes.flatMap(({ old_path = "", mode, blob }) =>
    /\.(py|[cm]?[jt]sx?)$/.test(old_path) && !files.some(({ path }) => path === old_path)
      ? [[old_path, { mode, blob }] as const]
      : [],
  );
  return { files, manifests, inline, renamed, words: called.words };
}

/** Data that the tests or the check's commands name, and that the source does not. */
async function isFixture(
  mirror: Mirror,
  sha: string,
  path: string,
  isJudge: (path: string) => boolean,
  words: ReadonlySet<string>,
): Promise<boolean> {
  if (isInstallInput(path) || /\.(md|rst)$/i.test(path)) return false;
  const { dir, name } = parse(path);
  const names = [
    basename(path),
    ...(/^(src|lib|)$/.test(basename(dir))
      ? []
      : [`${basename(dir)}/${name}`, `"${basename(dir)}"`, `'${basename(dir)}'`, `${dir}/$`]),
  ];
  const readers = await listReaders(mirror, sha, path, names, isJudge);
  return readers.every(isJudge) && (readers.length > 0 || words.has(path));
}

/** Code that asserts, outside the source's folders, and that only tests name. */
async function isHelper(
  mirror: Mirror,
  sha: string,
  path: string,
  isJudge: (path: string) => boolean,
): Promise<boolean> {
  const { dir, name } = parse(path);
  if (dir === "" || isInSource(path)) return false;
  if (!USES_ASSERTIONS.test(await readBlob(mirror, `${sha}:${path}`))) return false;
  const names = [`/${name}`, `.${name}`, `/${basename(dir)}"`];
  const readers = await listReaders(mirror, sha, path, names, isJudge);
  // A file that has tests named after it is what they test.
  return readers.length > 0 && readers.every((each) => isJudge(each) && !each.includes(name));
}

async function listReaders(
  mirror: Mirror,
  sha: string,
  path: string,
  names: readonly string[],
  isJudge: (path: string) => boolean,
): Promise<string[]> {
  const search = ["grep", "-lzIF", ...names.flatMap((each) => ["-e", each]), sha];
  return splitNul((await mirror.git.attempt(search)).stdout)
    .map((each) => each.slice(sha.length + 1))
    .filter((each) => each !== path && !/[._]bench/.test(each) && (isCode(each) || isJudge(each)));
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
