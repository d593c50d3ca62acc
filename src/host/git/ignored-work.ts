import { lstatSync } from "node:fs";
import { basename, join } from "node:path";
import { LIMITS } from "../../contract/limits.ts";
import type { Checkout } from "./checkout.ts";
import { splitNul } from "./run.ts";

export const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|swift|[ch](pp|xx)?|cc|cs|php|exs?|erl|hs|lua|dart|sh|sql|vue|svelte|s?css|html|proto)$/;
const SETTINGS_OR_PROSE =
  /\.(json[c5]?|ya?ml|toml|ini|conf|xml|md|mdx|txt|csv|svg|prisma|graphql|tf)$/;

/** Where tools put what they download, wherever in the tree that is. */
const DOWNLOADED =
  /(^|\/)(\.[^/]+|node_modules|bower_components|Pods|DerivedData|venv|site-packages|__pycache__|[^/]+\.egg-info)\//;

/** Where tools put what they build. Below `src`, such a name is an ordinary folder's. */
const BUILT =
  /(^|\/)(vendor|dist|build|_build|_site|out|obj|target|deps|coverage|htmlcov|env|te?mp|cache|generated|__generated__|[\w-]*-(report|results)|storybook-static)\//;
const BELOW_SOURCE = /(^|\/)src\//;

/** More files than this in one ignored folder, or a larger one, were not written by hand. */
const MOST_BY_HAND = { files: 50, bytes: 1_000_000 };

function isToolsOwn(path: string): boolean {
  return (
    DOWNLOADED.test(path) ||
    BUILT.test(path.replace(/(^|\/)src\/.*/, "$1")) ||
    path.endsWith(".d.ts")
  );
}

/**
 * New files that git ignores, and that look written by hand. Telling an agent of one costs a turn,
 * so that is for `source` alone. Keeping one costs nothing, so that is for `any`.
 */
export async function listIgnoredWork(
  { git, folder }: Checkout,
  since: number,
  kind: "source" | "any",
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
  function isWork(path: string): boolean {
    const isWanted =
      SOURCE.test(path) ||
      (SETTINGS_OR_PROSE.test(path) && (kind === "any" || BELOW_SOURCE.test(path)));
    const stat =
      isWanted && !isToolsOwn(path)
        ? lstatSync(join(folder, path), { throwIfNoEntry: false })
        : undefined;
    return stat !== undefined && stat.mtimeMs > since && stat.size <= MOST_BY_HAND.bytes;
  }

  const found = new Set<string>();
  for (const entry of (await list("--directory")).filter((path) => !isToolsOwn(path))) {
    const files = (entry.endsWith("/") ? await list("--", entry) : [entry]).filter(isWork);
    if (files.length <= MOST_BY_HAND.files) for (const path of files) found.add(path);
  }
  if (found.size === 0) return [];

  const sources = new Set(
    splitNul(await git(["ls-files", "-z"]))
      .filter((path) => SOURCE.test(path))
      .map(outputKey),
  );
  const isCompiled = (path: string) =>
    /\.([cm]?js|css)$/.test(path) && sources.has(outputKey(path));
  return [...found].filter((path) => !isCompiled(path)).slice(0, LIMITS.findings);
}

/** `git stash --all` puts ignored files among the untracked ones, in the stash's third parent. */
export async function mayHoldIgnored({ git }: Checkout, stash: string): Promise<boolean> {
  if (!(await git.test(["rev-parse", "--quiet", "--verify", `${stash}^3`]))) return false;
  const untracked = await git(["ls-tree", "-r", "-z", "--name-only", `${stash}^3`]);
  // The rules that ignored them may have been stashed with them, or have changed since.
  const changed = await git(["diff-tree", "-r", "-z", "--name-only", "HEAD", stash]);
  if (splitNul(untracked + changed).some((path) => basename(path) === ".gitignore")) return true;
  const ask = ["check-ignore", "--no-index", "-z", "--stdin"];
  return (await git.attempt(ask, { input: untracked })).code !== 1;
}

/** The same for `src/cart.ts` and for `lib/cart.js`, which is built from it. */
function outputKey(path: string): string {
  return path.replace(/(^|\/)(src|lib|es|esm|cjs)\//, "$1").replace(/\.[^/]*$/, "");
}
