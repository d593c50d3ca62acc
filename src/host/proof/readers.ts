// What a file is for, where its name does not say, shows in who names it.
import { basename, parse } from "node:path";
import picomatch from "picomatch";
import { USUAL_INSTALL_INPUTS } from "../../contract/install-inputs.ts";
import { readBlob } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { splitNul } from "../git/run.ts";
import { isCode, isInSource, isSettingsPath, isTestPath, isTooling } from "./test-paths.ts";

const isInstallInput = picomatch([...USUAL_INSTALL_INPUTS, "**/tsconfig*.json", "**/.git*"], {
  dot: true,
});
/** A single `factory` is more often the product's own. */
const STANDS_IN = /(^|[/._-])(factories|mocks?|stubs?|fakes?|fixtures?|testing)[/._-]/i;
const USES_ASSERTIONS =
  /["'](node:)?assert(\/strict)?["']|^\s*(import )?"testing"$|["'](chai|vitest)["']|^import (pytest|unittest)\b/m;

/** A program that the check runs, and that tests load or run too, is the product and no judge of it. */
export async function isUnderTest(mirror: Mirror, sha: string, path: string): Promise<boolean> {
  if (!isCode(path) || isTooling(path) || /setup|config/i.test(basename(path))) return false;
  const { base, name } = parse(path);
  const names = [base, `/${name}"`, `/${name}'`, `import ${name}`, `${name} import`];
  return (await listReaders(mirror, sha, path, names, isTestPath)).some(isTestPath);
}

/** Data that the tests or the check's commands name, and that the source does not. */
export async function isFixture(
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

/** Code that asserts or makes up data, outside the source's folders, and that only tests name. */
export async function isHelper(
  mirror: Mirror,
  sha: string,
  path: string,
  isJudge: (path: string) => boolean,
): Promise<boolean> {
  const { dir, name: stem } = parse(path);
  if (dir === "" || isInSource(path)) return false;
  if (!STANDS_IN.test(path) && !USES_ASSERTIONS.test(await readBlob(mirror, `${sha}:${path}`)))
    return false;
  const name = /^(index|__init__|mod)$/.test(stem) ? basename(dir) : stem;
  const names = [`/${name}`, `.${name}`, `/${basename(dir)}"`, `from ${name} `];
  const readers = await listReaders(mirror, sha, path, names, isJudge);
  // A file that has tests named after it is what they test.
  return readers.length > 0 && readers.every((each) => isJudge(each) && !each.includes(name));
}

/** Whether other code names one of these test files, or the runner is told not to keep them apart. */
export async function isShared(
  mirror: Mirror,
  sha: string,
  paths: readonly string[],
): Promise<boolean> {
  if (paths.length === 0) return false;
  const names = paths.flatMap((path) => [
    `/${parse(path).name}"`,
    `/${parse(path).name}'`,
    `/${basename(path)}`,
  ]);
  const loaders = await listReaders(mirror, sha, "", names, isTestPath);
  const settings = await listReaders(mirror, sha, "", ["isolate"], isSettingsPath);
  return (
    loaders.some((path) => isTestPath(path) && !paths.includes(path)) ||
    settings.some(isSettingsPath)
  );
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
