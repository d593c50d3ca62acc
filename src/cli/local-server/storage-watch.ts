import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../contract/words.ts";
import { homePath } from "../paths.ts";
import { damageError, findBrokenFiles } from "./damage.ts";

const LOOK_MS = 1_000;

/** With less than this, SQLite cannot count on growing its log. */
const LEAST_FREE_BYTES = 1_000_000;

export function isDiskFull(folder: string = homePath("server/data")): boolean {
  if (!existsSync(folder)) return isDiskFull(dirname(folder));
  const { blocks, bavail, bsize } = statfsSync(folder);
  // Some network file systems report no size at all.
  return blocks > 0 && bavail * bsize < LEAST_FREE_BYTES;
}

export function diskFullMessage(): string {
  return `The disk that holds ${homePath()} is full.`;
}

function findTrouble(): string | undefined {
  try {
    if (isDiskFull()) return `${diskFullMessage()} Free some space, and Sluice goes on by itself.`;
    const broken = findBrokenFiles();
    return broken.length > 0 ? damageError(broken).message : undefined;
  } catch (error) {
    return `The server's data cannot be read: ${messageOf(error)}`;
  }
}

/**
 * Prints what is wrong with the running server's storage, since workerd tells only its log, which a
 * full disk cannot take. Gives the function that ends the watch.
 */
export function watchStorage(): () => void {
  let seen: string | undefined;
  let told: string | undefined;
  const timer = setInterval(() => {
    const trouble = findTrouble();
    // A file that is being created looks broken for an instant, so it takes two looks.
    if (trouble === seen && trouble !== told) {
      console.error(trouble ?? "The server's storage works again.");
      told = trouble;
    }
    seen = trouble;
  }, LOOK_MS);
  timer.unref();
  return () => clearInterval(timer);
}
