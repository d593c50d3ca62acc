// An overlay is seen only inside the sandbox. For a person's editor, the folder below it holds a
// link to each package in a read-only copy, which no agent and no check ever reads.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { isPlainFolder, lookAt } from "../disk/inside.ts";
import { copyTree, removeFolder, runTool } from "../disk/trees.ts";
import type { Environment } from "../environment/environment.ts";
import { readProvisions } from "../environment/provisions.ts";
import type { HostPaths } from "../home/paths.ts";
import { draftEntry, recountEntry } from "../store/entries.ts";

const DOOR = ".sluice";

const copying = new Map<string, Promise<void>>();

/** Safe to repeat, and each time it adds the packages that the agent has installed since. */
export async function linkForEditors(
  paths: HostPaths,
  { name, folder }: Environment,
): Promise<void> {
  const { uses, packages = [] } = readProvisions(paths, name);
  const [entry] = uses;
  if (entry === undefined || packages.length === 0) return;
  const copy = join(paths.store, entry, "for-editors");
  for (const { path, lower, upper } of packages) {
    if (!isPlainFolder(folder, path) || !existsSync(lower)) continue;
    // The folder may be moved to where no rule ignores it.
    if (!lookAt(join(folder, path, ".gitignore")))
      writeFileSync(join(folder, path, ".gitignore"), "*\n", { flag: "wx" });
    // A short link fits in its inode, where a long one takes a block.
    const door = join(folder, path, DOOR);
    if (!lookAt(door)) symlinkSync(join(copy, path), door);
    linkEntries(lower, DOOR, join(folder, path));
    linkEntries(upper, upper, join(folder, path));
  }
  if (existsSync(copy) || !existsSync(join(paths.store, entry))) return;
  const made =
    copying.get(copy) ?? makeCopy(paths, entry, copy).finally(() => copying.delete(copy));
  copying.set(copy, made);
  await made;
}

async function makeCopy(paths: HostPaths, entry: string, copy: string): Promise<void> {
  const draft = draftEntry(paths);
  try {
    await copyTree(join(dirname(copy), "files"), join(draft, "copy"));
    await runTool("chmod", ["-R", "a-w", join(draft, "copy")]);
    // Moving a folder takes the right to write to it.
    await runTool("chmod", ["u+w", join(draft, "copy")]);
    renameSync(join(draft, "copy"), copy);
    await recountEntry(paths, entry);
  } finally {
    await removeFolder(draft);
  }
}

/** A workspace's own packages are links into its source, and must stay links into this one's. */
function linkEntries(model: string, target: string, into: string, depth: number = 2): void {
  for (const entry of readdirSync(model, { withFileTypes: true })) {
    const [from, to] = [join(model, entry.name), join(into, entry.name)];
    const isGroup = depth > 1 && entry.isDirectory() && /^(@.*|\.?bin|\.pnpm)$/.test(entry.name);
    const there = lookAt(to);
    if (isGroup && (!there || there.isDirectory())) {
      mkdirSync(to, { recursive: true });
      linkEntries(from, join(isAbsolute(target) ? "" : "..", target, entry.name), to, depth - 1);
    } else if (!there && !entry.isCharacterDevice()) {
      symlinkSync(entry.isSymbolicLink() ? readlinkSync(from) : join(target, entry.name), to);
    }
  }
}
