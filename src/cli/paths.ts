import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** A path under the folder that holds all local state. */
export function homePath(...parts: string[]): string {
  return resolve(process.env.SLUICE_HOME || join(homedir(), ".sluice"), ...parts);
}

/** A path under the installation's dist/, in which every chunk of this program lies. */
export function distPath(path: string): string {
  return fileURLToPath(new URL(path, import.meta.url));
}
