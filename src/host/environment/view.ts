import { homedir } from "node:os";
import { join, relative } from "node:path";
import { isInside, realPathOf } from "../disk/files.ts";

/** What a confined command finds at one path. All that no entry covers, it can only read. */
export type Entry =
  /** Nothing. Unless it is sealed, what is written there vanishes. */
  | { readonly kind: "hide"; readonly at: string; readonly isSealed?: boolean }
  | { readonly kind: "read" | "write"; readonly at: string; readonly source: string }
  | { readonly kind: "link"; readonly at: string; readonly source: string }
  /** The `lowers`, the first at the bottom. Writes go to `upper`, or with none they vanish. */
  | {
      readonly kind: "overlay";
      readonly at: string;
      readonly lowers: readonly string[];
      readonly upper?: { readonly folder: string; readonly work: string };
    };

/** All that one command may see and do, in terms that every system's sandbox can follow. */
export interface View {
  /** An outer path comes before those inside it. */
  readonly entries: readonly Entry[];
  readonly cwd: string;
  /** It reaches only its own loopback, and whatever listens in a folder that it sees. */
  readonly isOffline: boolean;
}

/** One system's way to hold a command to a view. */
export interface Confiner {
  /** The words to put before the command. */
  wrap(view: View): string[];
  /** The name under which the command finds what the view has at a path. */
  locate(view: View, at: string): string;
}

/** What this machine has shown that it can do. */
export interface Sandbox {
  /** Undefined with `"none"`, and with a wrapper of the user's own. */
  readonly confiner?: Confiner;
  /** Why no agent's code may run here, with the fix. */
  readonly problem: string | null;
  readonly hasOverlays: boolean;
}

export const TEMPORARY = "/tmp";

export const readable = (path: string): Entry => ({ kind: "read", at: path, source: path });

/** Puts entries in order, and leaves out those that would show what is in sight anyway. */
export function arrange(given: readonly Entry[]): Entry[] {
  const depthOf = ({ at }: Entry) => at.split("/").length;
  const entries: Entry[] = [];
  for (const entry of given.toSorted((a, b) => depthOf(a) - depthOf(b))) {
    const outer = findEntry(entries, entry.at);
    const isInSight = entry.kind === "read" && (outer === undefined || outer.kind === "read");
    if (!isInSight || entry.source !== entry.at) entries.push(entry);
  }
  return entries;
}

/** The entry that decides what is at a path. */
export function findEntry(entries: readonly Entry[], path: string): Entry | undefined {
  return entries.findLast(({ at }) => isInside(at, path));
}

/**
 * Where a path is for a confined command. A link in a hidden folder is hidden too, so below such
 * a folder the path keeps its spelling. Any other link is followed.
 */
export function seenAt(hidden: readonly string[], path: string): string {
  const home = homedir();
  const spelled = isInside(home, path) ? join(realPathOf(home), relative(home, path)) : path;
  return hidden.some((root) => isInside(root, spelled)) ? spelled : realPathOf(path);
}

/** For an entry inside a folder that commands write to: that folder on the disk, and the way there. */
export function findBacking(
  { entries }: View,
  entry: Entry,
): { readonly root: string; readonly path: string } | undefined {
  const outer = findEntry(entries.slice(0, entries.indexOf(entry)), entry.at);
  const root =
    outer?.kind === "write" ? outer.source : outer?.kind === "overlay" && outer.upper?.folder;
  return outer && root && outer.at !== entry.at
    ? { root, path: relative(outer.at, entry.at) }
    : undefined;
}
