import { foldName } from "../../contract/fold-name.ts";
import { type Change, namesOf } from "./diff.ts";

/** A path's folders, outermost first, and then the path. */
export function withFolders(path: string): string[] {
  return path.split("/").map((_, index, parts) => parts.slice(0, index + 1).join("/"));
}

/**
 * Whether two sets of changes could meet, on any disk: in a file, in a file where the other has a
 * folder, or in a folder that they spell differently.
 */
export function mayOverlap(ours: readonly Change[], theirs: readonly Change[]): boolean {
  const spellingsOf = (changes: readonly Change[]) =>
    changes
      .flatMap(namesOf)
      .flatMap((path) => withFolders(path).map((name) => ({ name, isFile: name === path })));
  // A name that they use for a file, or spell in two ways, can be shared with nothing.
  const folders = new Map<string, string | null>();
  for (const { name, isFile } of spellingsOf(theirs)) {
    const isClear =
      !isFile && (!folders.has(foldName(name)) || folders.get(foldName(name)) === name);
    folders.set(foldName(name), isClear ? name : null);
  }
  return spellingsOf(ours).some(
    ({ name, isFile }) =>
      folders.has(foldName(name)) && (isFile || folders.get(foldName(name)) !== name),
  );
}
