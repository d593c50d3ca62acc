import { cpSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFolder, realPathOf } from "../disk/files.ts";
import { isPlainFolder, isPlainPath, lookAt } from "../disk/inside.ts";
import { copyTree } from "../disk/trees.ts";
import { privateFiles } from "../environment/provisions.ts";
import { withFolders } from "../git/overlap.ts";
import type { HostPaths } from "../home/paths.ts";
import { rewriteFile } from "./outputs.ts";
import type { Installed } from "./run.ts";

/** Nothing but folders, or nothing at all, is on the way to the path. */
export function canHold(folder: string, path: string): boolean {
  return withFolders(dirname(path)).every(
    (step) => lookAt(join(folder, step))?.isDirectory() !== false,
  );
}

/** Copies what the folder lacks, and gives those paths. What a checkout has always wins. */
export async function copyMissing(from: string, folder: string, path: string): Promise<string[]> {
  if (!canHold(folder, path)) return [];
  if (!lookAt(join(folder, path))) {
    mkdirSync(join(folder, dirname(path)), { recursive: true });
    if (lookAt(join(from, path))?.isDirectory())
      await copyTree(join(from, path), join(folder, path));
    else
      cpSync(join(from, path), join(folder, path), {
        verbatimSymlinks: true,
        preserveTimestamps: true,
      });
    return [path];
  }
  if (!isPlainFolder(from, path) || !isPlainFolder(folder, path)) return [];
  const copied: string[] = [];
  for (const name of listFolder(join(from, path)))
    copied.push(...(await copyMissing(from, folder, join(path, name))));
  return copied;
}

/** Writes the files that name the install's folder anew, with the checkout's in its place. */
export function relocate(
  paths: HostPaths,
  installed: Installed,
  { files, folder }: { files: string; folder: string },
  /** Where below which root a file is to go. Undefined leaves it out. */
  placeOf: (path: string) => { root: string; path: string } | undefined,
): void {
  const privateOf = (each: string) => privateFiles(paths, basename(each)).root;
  const inRealHome = (path: string) => path.replace(paths.home, () => realPathOf(paths.home));
  const pairs = [
    [installed.folder, folder],
    [privateOf(installed.folder), privateOf(folder)],
  ] as const;
  const changes = pairs.flatMap(
    ([old, fresh]) =>
      [
        [inRealHome(old), inRealHome(fresh)],
        [old, fresh],
      ] as const,
  );
  for (const path of installed.relocated) {
    const place = placeOf(path);
    if (!place || !isPlainPath(place.root, place.path)) continue;
    const target = join(place.root, place.path);
    mkdirSync(dirname(target), { recursive: true });
    rewriteFile(join(files, path), target, changes);
  }
}
