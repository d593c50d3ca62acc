// What a check's commands and failures say about the files that matter to it.
import { basename, dirname, join } from "node:path";
import type { CheckTerms } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Mirror } from "../git/mirror.ts";
import { findCalled } from "../proof/called.ts";
import { filesOf, listNearestManifests } from "../proof/judges.ts";
import type { TestResult } from "./result.ts";

const READS_BASE =
  /SLUICE_BASE_SHA|\borigin\/|\bmerge-base\b|--(changed|since|affected)|\baffected\b/;
const LOADS = /["'](\.\.?\/[^"']+)["']|^\s*(?:from|import) ([\w.]+)/gm;

const stemOf = (path: string) => path.replace(/(\/(index|__init__))?\.\w+$/, "");

/** Whether the check's command, or a script that it calls, looks at the base. */
export async function readsBase(
  mirror: Mirror,
  { command, preparation, base }: CheckTerms,
): Promise<boolean> {
  const commands = `${preparation.setup ?? ""}\n${command}`;
  const answer = await mirror.remember(`reads ${base.sha} ${commands}`, async () => {
    const tree = await filesOf(mirror, base.sha);
    const { words, files } = await findCalled(commands, tree, listNearestManifests(tree));
    const scripts = await Promise.all([...files].map((path) => tree.read(path)));
    return String([...words, ...scripts].some((text) => READS_BASE.test(text)));
  });
  return answer === "true";
}

/** The files of some tests, the source that they load, and the source that they are named after. */
export async function listConcerned(
  mirror: Mirror,
  sha: string,
  tests: readonly TestResult[],
): Promise<string[]> {
  if (tests.length === 0) return [];
  const tree = await filesOf(mirror, sha);
  const own = [...new Set(tests.slice(0, LIMITS.tests_named).map(({ file }) => file))].filter(
    (path) => tree.paths.has(path),
  );
  const stems: string[] = [];
  for (const path of own) {
    stems.push(stemOf(basename(path)).replace(/^test_|[._-](test|spec)$/, ""));
    for (const [, relative, dotted = ""] of (await tree.read(path)).matchAll(LOADS))
      stems.push(relative ? stemOf(join(dirname(path), relative)) : dotted.replaceAll(".", "/"));
  }
  const isLoaded = (path: string) => stems.some((stem) => `/${stemOf(path)}`.endsWith(`/${stem}`));
  return [...new Set([...own, ...[...tree.paths].filter(isLoaded)])]
    .filter((path) => path.length <= LIMITS.path_chars)
    .slice(0, LIMITS.findings);
}
