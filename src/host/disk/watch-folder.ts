import { mkdirSync, watch } from "node:fs";
import { hasCode } from "../wording/host-error.ts";

/** A hint that something changed. Callers also look now and then, since watchers can run out. */
export function watchFolder(folder: string, onChange: () => void): () => void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    const watcher = watch(folder, onChange).on("error", () => watcher.close());
    return () => watcher.close();
  } catch (error) {
    if (hasCode(error, "ENOSPC", "EMFILE", "ENOSYS")) return () => undefined;
    throw error;
  }
}
