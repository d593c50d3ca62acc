import { lstatSync } from "node:fs";
import { basename, join } from "node:path";
import { LIMITS } from "../../contract/limits.ts";
import type { Checkout } from "./checkout.ts";
import { splitNul } from "./run.ts";

const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|swift|[ch](pp|xx)?|cc|cs|php|exs?|erl|hs|lua|dart|sh|sql|vue|svelte|s?css|html|proto)$/;

/** Where tools put what they download or build. */
const TOOLS_OWN =
  /(^|\/)(\.[^/]+|node_modules|bower_components|vendor|dist|build|_build|out|obj|target|deps|Pods|DerivedData|coverage|htmlcov|venv|env|site-packages|__pycache__|te?mp|cache|generated|__generated__|[\w-]*-report|storybook-static|[^/]+\.egg-info)\//;

/** More files than this in one ignored folder were not written by hand. */
const MOST_BY_HAND = 30;

/** New files that look like source, and that git ignores. They would go with the worktree. */
export async function listIgnoredSource(
  { git, folder }: Checkout,
  since: number,
): Promise<string[]> {
  const list = async (...more: string[]) =>
    splitNul(
      await git([
        "--literal-pathspecs",
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        ...more,
      ]),
    );
  const isNewSource = (path: string) =>
    SOURCE.test(path) &&
    !TOOLS_OWN.test(path) &&
    (lstatSync(join(folder, path), { throwIfNoEntry: false })?.mtimeMs ?? 0) > since;

  const found = new Set<string>();
  for (const entry of (await list("--directory")).filter((path) => !TOOLS_OWN.test(path))) {
    const files = (entry.endsWith("/") ? await list("--", entry) : [entry]).filter(isNewSource);
    if (files.length <= MOST_BY_HAND) for (const path of files) found.add(path);
  }
  if (found.size === 0) return [];

  // `lib/cart.js` is built from `src/cart.ts`.
  const stemOf = (path: string) => basename(path).split(".")[0];
  const builtFrom = new Set(
    splitNul(await git(["ls-files", "-z"]))
      .filter((path) => /\.([cm]?tsx?|coffee|scss|proto)$/.test(path))
      .map(stemOf),
  );
  const isBuilt = (path: string) =>
    /\.([cm]?js|d\.[cm]?ts|css)$/.test(path) && builtFrom.has(stemOf(path));
  return [...found].filter((path) => !isBuilt(path)).slice(0, LIMITS.findings);
}
