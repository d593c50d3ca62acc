import { existsSync } from "node:fs";
import { entryKey, readJournal } from "../sync/journal.ts";
import { launchFolder, tmuxSocket } from "./order.ts";
import { hostPaths } from "../home/paths.ts";
import { launchFiles } from "../supervisor/order.ts";

/** The command that attaches to a session's terminal, if one is open on this machine. */
export function terminalOf(
  home: string,
  session: string,
): { program: string; args: string[] } | null {
  const paths = hostPaths(home);
  const isOpen = readJournal(paths).some((entry) => {
    const { spec } = entry;
    if (spec.kind !== "launch" || spec.session !== session || spec.view !== "terminal")
      return false;
    const files = launchFiles(launchFolder(paths, entryKey(entry)));
    return existsSync(files.progress) && !existsSync(files.exit);
  });
  return isOpen ? { program: "tmux", args: ["-L", tmuxSocket(paths, session), "attach"] } : null;
}
