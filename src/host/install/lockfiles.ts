// Two changes to a lockfile conflict where their manifests do not. The project's own tool settles that.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MINUTE_MS } from "../../contract/limits.ts";
import { shellWord } from "../../contract/words.ts";
import { isPlainPath, lookAt, readAgentsFile } from "../disk/inside.ts";
import { type Checkout, withCheckout } from "../git/checkout.ts";
import type { Fork } from "../git/fork.ts";
import { treeOf } from "../git/history.ts";
import { commitEntries, type Merged, scaffold } from "../git/merge.ts";
import type { Mirror } from "../git/mirror.ts";
import { jobMark } from "../jobs/context.ts";
import { runStep } from "../jobs/prepare.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { endTree } from "../processes/tree.ts";
import { scanObjects } from "../secrets/objects.ts";
import { SetupError } from "../wording/host-error.ts";
import { inventsNothing, keepsAdditions } from "./lockfile-pins.ts";
import { findTool, MARKER } from "./lockfile-tools.ts";

const TIMEOUT_MS = 5 * MINUTE_MS;
const LOCKFILE_BYTES = 50_000_000;

/** The merge with its lockfiles made anew, if those are all that conflict. Otherwise it is as it was. */
export async function settleLockfiles(mirror: Mirror, fork: Fork, merged: Merged): Promise<Merged> {
  const { conflicts } = merged;
  if (conflicts.length === 0 || !conflicts.every(findTool)) return merged;
  if (mirror.context.sandbox.problem !== null) return merged;

  const marked = await scaffold(mirror, merged.tree, [fork.tip]);
  const entries = await withCheckout(mirror, { sha: marked }, async (checkout) => {
    const made: string[] = [];
    for (const path of conflicts) {
      const input = await regenerate(mirror, checkout, { ...fork, marked }, path);
      if (input === undefined) return undefined;
      const blob = await mirror.git(["hash-object", "-w", "--stdin"], { input });
      if (await addsSecret(mirror, fork, path, blob)) return undefined;
      made.push(`100644 ${blob}\t${path}`);
    }
    return made;
  }).catch(unlessUnfit);
  return entries
    ? { tree: await treeOf(mirror, await commitEntries(mirror, entries, marked)), conflicts: [] }
    : merged;
}

/** A tree that this machine cannot check out is still a conflict that an agent can be told of. */
function unlessUnfit(error: unknown): undefined {
  if (error instanceof SetupError) return undefined;
  throw error;
}

async function regenerate(
  mirror: Mirror,
  checkout: Checkout,
  commits: Fork & { readonly marked: string },
  path: string,
): Promise<string | undefined> {
  const tool = findTool(path);
  const texts = await Promise.all(
    [commits.sha, commits.tip, commits.head, commits.marked].map(
      async (sha) => (await mirror.git.attempt(["cat-file", "blob", `${sha}:${path}`])).stdout,
    ),
  );
  const [before = "", ours = "", theirs = "", marked = ""] = texts.map(withPlainEnds);
  const file = join(checkout.folder, path);
  const isPlain = () => isPlainPath(checkout.folder, path) && lookAt(file)?.isFile() === true;
  // If one side has deleted it, no tool can decide.
  if (!tool || ours === "" || theirs === "" || !isPlain()) return undefined;
  writeFileSync(file, tool.from({ before, ours, theirs, marked }));

  const command = `cd ${shellWord(`./${dirname(path)}`)} && ${tool.command}`;
  if (!(await runTool(mirror, checkout, command)) || !isPlain()) return undefined;
  const made = withPlainEnds(readAgentsFile(file, LOCKFILE_BYTES) ?? "");
  const isMerge =
    made !== "" &&
    made.search(MARKER) === -1 &&
    inventsNothing([ours, theirs], made) &&
    [ours, theirs].every((side) => keepsAdditions(before, side, made));
  if (!isMerge) return undefined;
  // Some tools keep a file's line ends and some do not. The base's stay.
  return texts[1]?.includes("\r\n") ? made.replaceAll("\n", "\r\n") : made;
}

function withPlainEnds(text: string): string {
  return text.replaceAll("\r\n", "\n");
}

/**
 * It gets neither `install_env` nor copied files. A tool's settings in the checkout can name code
 * that an agent wrote, and what it writes is pushed.
 */
async function runTool(
  { context }: Mirror,
  { folder, environment }: Checkout,
  command: string,
): Promise<boolean> {
  const leaders: ProcessIdentity[] = [];
  const { passed } = await runStep(context, environment, {
    command,
    timeoutMs: TIMEOUT_MS,
    env: {},
    masked: [],
    onStart: (leader) => leaders.push(leader),
  }).finally(() =>
    endTree({ marks: [jobMark(context.paths, context.key)], leaders, folders: [folder] }),
  );
  return passed;
}

/** What either side holds has been pushed already. */
async function addsSecret(
  mirror: Mirror,
  { tip, head }: Fork,
  path: string,
  blob: string,
): Promise<boolean> {
  const secretsIn = async (blobs: readonly string[]) =>
    [...(await scanObjects(mirror, blobs, [])).values()].flatMap(({ secrets }) =>
      secrets.map(({ id }) => id),
    );
  const found = await secretsIn([blob]);
  if (found.length === 0) return false;
  const sides = [tip, head].map((sha) => mirror.git(["rev-parse", `${sha}:${path}`]));
  const pushed = await secretsIn(await Promise.all(sides));
  return found.some((id) => !pushed.includes(id));
}
