// For the host's own work in a folder that an agent writes to, where any name may be a link out.
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readFileSync,
  rmSync,
  type Stats,
} from "node:fs";
import { dirname, join } from "node:path";
import { hasCode } from "../wording/host-error.ts";

/** What is at a path itself, even if that is a link. */
export function lookAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, "ENOTDIR")) return undefined;
    throw error;
  }
}

function findLink(root: string, path: string): string | undefined {
  return path
    .split("/")
    .map((_, index, parts) => join(root, ...parts.slice(0, index + 1)))
    .find((step) => lookAt(step)?.isSymbolicLink());
}

/** Neither the path nor a folder on the way to it from `root` is a link. It need not exist. */
export function isPlainPath(root: string, path: string): boolean {
  return findLink(root, path) === undefined;
}

export function isPlainFolder(root: string, path: string): boolean {
  return isPlainPath(root, path) && lookAt(join(root, path))?.isDirectory() === true;
}

export function removeLinksOnTheWay(root: string, path: string): void {
  const link = findLink(root, path);
  if (link !== undefined) rmSync(link, { force: true });
}

/** Changes whenever the file does. Empty if it is not there, or only by way of a link. */
export function stampOf(root: string, path: string): string {
  const stat = isPlainPath(root, dirname(path)) ? lookAt(join(root, path)) : undefined;
  return stat ? `${stat.size} ${stat.mtimeMs} ${stat.ino}` : "";
}

/** Reads a file that the agent may have replaced by a link or a pipe. */
export function readAgentsFile(path: string, maxBytes: number = 5_000_000): string | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stat = fstatSync(file);
    return stat.isFile() && stat.size <= maxBytes ? readFileSync(file, "utf8") : undefined;
  } catch (error) {
    if (hasCode(error, "ENOENT", "ELOOP", "EACCES", "ENXIO")) return undefined;
    throw error;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
