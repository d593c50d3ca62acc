// Two changes to a lockfile conflict where their manifests do not. The project's own tool settles that.
import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MINUTE_MS } from "../../contract/limits.ts";
import { shellWord } from "../../contract/words.ts";
import { isPlainPath, readAgentsFile } from "../disk/inside.ts";
import { type Checkout, withCheckout } from "../git/checkout.ts";
import type { Fork } from "../git/fork.ts";
import { treeOf } from "../git/history.ts";
import { commitEntries, type Merged, scaffold } from "../git/merge.ts";
import type { Mirror } from "../git/mirror.ts";
import { jobMark } from "../jobs/context.ts";
import { runStep } from "../jobs/prepare.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { endTree } from "../processes/tree.ts";

const TIMEOUT_MS = 5 * MINUTE_MS;
const LOCKFILE_BYTES = 50_000_000;

interface Tool {
  readonly command: string;
  /** What it starts from: the file with its conflicts, which it merges itself, the base's, or both sides' lines. */
  readonly from: "conflicts" | "base" | "both";
}

const NPM: Tool = {
  from: "conflicts",
  command: "npm install --package-lock-only --ignore-scripts --no-audit --no-fund",
};
const TOOLS: Readonly<Record<string, Tool>> = {
  "package-lock.json": NPM,
  "npm-shrinkwrap.json": NPM,
  "pnpm-lock.yaml": {
    from: "conflicts",
    command: "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
  },
  "yarn.lock": {
    from: "conflicts",
    command:
      "if grep -q '^__metadata' yarn.lock; then yarn install --mode update-lockfile; else yarn install --ignore-scripts; fi",
  },
  "Cargo.lock": { from: "base", command: "cargo update --workspace" },
  "uv.lock": { from: "base", command: "uv lock" },
  "poetry.lock": { from: "base", command: "poetry lock" },
  "go.sum": { from: "both", command: "go mod tidy" },
};

const MARKER = /^(<{7}|={7}|>{7}|\|{7})( .*)?\r?\n/gm;
/** A digest of the manifest is new whenever either side changed that. */
const ALWAYS_NEW = /^content-hash/;

/** The merge with its lockfiles made anew, if those are all that conflict. Otherwise it is as it was. */
export async function settleLockfiles(mirror: Mirror, fork: Fork, merged: Merged): Promise<Merged> {
  const { conflicts } = merged;
  if (conflicts.length === 0 || !conflicts.every((path) => Object.hasOwn(TOOLS, basename(path))))
    return merged;

  const marked = await scaffold(mirror, merged.tree, [fork.tip]);
  const entries = await withCheckout(mirror, { sha: marked }, async (checkout) => {
    const made: string[] = [];
    for (const path of conflicts) {
      const input = await regenerate(mirror, checkout, fork, path);
      if (input === undefined) return undefined;
      made.push(`100644 ${await mirror.git(["hash-object", "-w", "--stdin"], { input })}\t${path}`);
    }
    return made;
  });
  return entries
    ? { tree: await treeOf(mirror, await commitEntries(mirror, entries, marked)), conflicts: [] }
    : merged;
}

async function regenerate(
  mirror: Mirror,
  { folder, environment }: Checkout,
  fork: Fork,
  path: string,
): Promise<string | undefined> {
  const { context } = mirror;
  const tool = TOOLS[basename(path)];
  const read = () =>
    isPlainPath(folder, path) ? readAgentsFile(join(folder, path), LOCKFILE_BYTES) : undefined;
  const [before = "", ours = "", theirs = ""] = await Promise.all(
    [fork.sha, fork.tip, fork.head].map(
      async (sha) => (await mirror.git.attempt(["cat-file", "blob", `${sha}:${path}`])).stdout,
    ),
  );
  const marked = read();
  // One side has deleted it, which no tool can decide.
  if (!tool || marked === undefined || ours === "" || theirs === "") return undefined;
  writeFileSync(
    join(folder, path),
    { conflicts: marked, base: ours, both: marked.replace(MARKER, "") }[tool.from],
  );

  const leaders: ProcessIdentity[] = [];
  const { passed } = await runStep(context, environment, {
    command: `cd ${shellWord(`./${dirname(path)}`)} && ${tool.command}`,
    timeoutMs: TIMEOUT_MS,
    env: {},
    masked: [],
    onStart: (leader) => leaders.push(leader),
  }).finally(() =>
    endTree({ marks: [jobMark(context.paths, context.key)], leaders, folders: [folder] }),
  );
  const made = passed ? read() : undefined;
  const isWhole =
    made !== undefined &&
    made.search(MARKER) === -1 &&
    [ours, theirs].every((side) => keepsAdditions(before, side, made));
  return isWhole ? made : undefined;
}

/** A version that one side pinned must not be lost, nor quietly replaced by another. */
export function keepsAdditions(before: string, side: string, made: string): boolean {
  const count = (text: string) => {
    const counts = new Map<string, number>();
    for (const line of text.split("\n").map((each) => each.trim().replace(/,$/, "")))
      if (/\d/.test(line) && !ALWAYS_NEW.test(line)) counts.set(line, (counts.get(line) ?? 0) + 1);
    return counts;
  };
  const [old, now] = [count(before), count(made)];
  return [...count(side)].every(
    ([line, times]) => times <= (old.get(line) ?? 0) || (now.get(line) ?? 0) >= times,
  );
}
