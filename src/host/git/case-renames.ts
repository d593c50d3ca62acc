import { basename, dirname, join } from "node:path";
import { foldName } from "../../contract/fold-name.ts";
import type { Checkout } from "./checkout.ts";
import { joinNul, splitLines, splitNul } from "./run.ts";

const EXACTLY = ["-c", "core.ignorecase=false"];

/** The marks that `--index-info` drops, with the letters that `ls-files -v` shows for each. */
const MARKS = { "--assume-unchanged": "hs", "--skip-worktree": "Ss" };

interface Entry {
  readonly letter: string;
  readonly mode: string;
  readonly blob: string;
  readonly path: string;
}

interface Rename extends Entry {
  readonly to: string;
}

/** Where case is ignored, git does not see `mv cart.js Cart.js`, and the rename would be lost. */
export async function stageCaseRenames(checkout: Checkout): Promise<void> {
  const { git } = checkout;
  const strays = splitNul(
    await git([...EXACTLY, "ls-files", "-z", "--others", "--exclude-standard"]),
  );
  if (strays.length === 0) return;

  const tracked = await listByFold(checkout);
  const wasCheckedOut = rememberFolders(checkout);
  const renames: Rename[] = [];
  for (const stray of strays) {
    const [entry, twin] = tracked.get(foldName(stray)) ?? [];
    if (!entry || twin) continue;
    // A folder keeps the spelling that git first gave it, whatever later commits call it.
    const folder = respelledFolder(entry.path, stray);
    const isStale = folder !== undefined && (await wasCheckedOut(folder));
    const path = isStale ? join(dirname(entry.path), basename(stray)) : stray;
    if (path.normalize("NFC") === entry.path.normalize("NFC")) continue;
    renames.push({ ...entry, to: path });
  }
  if (renames.length > 0) await renameInIndex(checkout, renames);
}

async function renameInIndex({ git }: Checkout, renames: readonly Rename[]): Promise<void> {
  const updates = renames.flatMap(({ mode, blob, path, to }) => [
    `0 ${blob}\t${path}`,
    `${mode} ${blob}\t${to}`,
  ]);
  await git([...EXACTLY, "update-index", "-z", "--index-info"], { input: joinNul(updates) });
  for (const [mark, letters] of Object.entries(MARKS)) {
    const marked = renames.filter(({ letter }) => letters.includes(letter)).map(({ to }) => to);
    if (marked.length > 0)
      await git([...EXACTLY, "update-index", mark, "-z", "--stdin"], { input: joinNul(marked) });
  }
}

async function listByFold({ git }: Checkout): Promise<Map<string, Entry[]>> {
  const listing = await git(["ls-files", "-z", "-v", "--stage"]);
  const entries = new Map<string, Entry[]>();
  for (const [, letter = "", mode = "", blob = "", path = ""] of listing.matchAll(
    /(?<=^|\0)(\w) (\d+) (\w+) 0\t([^\0]*)/g,
  )) {
    entries.set(foldName(path), [
      ...(entries.get(foldName(path)) ?? []),
      { letter, mode, blob, path },
    ]);
  }
  return entries;
}

/** The outermost folder that the disk spells otherwise than the index. */
function respelledFolder(tracked: string, onDisk: string): string | undefined {
  const [before, now] = [tracked.split("/"), dirname(onDisk).split("/")];
  const index = onDisk.includes("/") ? now.findIndex((name, at) => name !== before[at]) : -1;
  return index === -1 ? undefined : now.slice(0, index + 1).join("/");
}

/** Tells whether any commit that the checkout has been at has a folder of exactly this name. */
function rememberFolders({ git }: Checkout): (folder: string) => Promise<boolean> {
  const answers = new Map<string, boolean>();
  return async (folder) => {
    if (!answers.has(folder)) {
      const commits = splitLines(await git(["rev-list", "--walk-reflogs", "HEAD", "--"]));
      const input = joinNul(commits.map((sha) => `${sha}:${folder}`));
      const types = await git(["cat-file", "-z", "--batch-check=%(objecttype)"], { input });
      answers.set(folder, splitLines(types).includes("tree"));
    }
    return answers.get(folder) === true;
  };
}
