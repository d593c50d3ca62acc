import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { shellWord } from "../../contract/words.ts";

const HOMEBREW = /^(.*)\/Cellar\/([^/]+)\/[^/]+\/bin\/node$/;
/** As nvm, fnm, mise, asdf and Volta lay out their installations. */
const VERSION_FOLDER = /^(.*\/)v?\d+\.\d+\.\d+(\/(?:installation\/)?bin\/node)$/;
const IS_RECENT = "process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)";
const NO_NODE =
  "The Node that ran Sluice is gone, and no other was found. Install Node 20 or later.";

/** Homebrew deletes a version's folder when it upgrades, and moves this link to the next. */
function lastingPathOf(node: string): string {
  const [, prefix, formula] = HOMEBREW.exec(node) ?? [];
  const link = `${prefix}/opt/${formula}/bin/node`;
  return prefix !== undefined && existsSync(link) ? link : node;
}

/**
 * The words that run Node, for a command that is stored. Once this Node is gone, they run the one
 * on the PATH, or another version from the same version manager.
 */
export function nodeCommand(node: string = process.execPath): string[] {
  const own = shellWord(lastingPathOf(node));
  const [, before, after = ""] = VERSION_FOLDER.exec(node) ?? [];
  const siblings = before === undefined ? "" : `${shellWord(before)}*${shellWord(after)}`;
  const script = [
    `[ -x ${own} ] && exec ${own} "$@"`,
    `for node in "$(command -v node)" ${siblings}`,
    `do "$node" -e '${IS_RECENT}' 2>/dev/null && PATH="$PATH:\${node%/*}" exec "$node" "$@"`,
    "done",
    `echo '${NO_NODE}' >&2`,
    "exit 127",
  ];
  return ["/bin/sh", "-c", script.join("; "), "node"];
}

const [SHELL = "", ...FIND_NODE] = nodeCommand();
let current = lastingPathOf(process.execPath);

/** The Node to start now. After an upgrade its folder joins the PATH, for agents and checks. */
export function currentNode(): string {
  if (existsSync(current)) return current;
  const { stdout } = spawnSync(SHELL, [...FIND_NODE, "-p", "process.execPath"], {
    encoding: "utf8",
  });
  if (!stdout) return current;
  current = stdout.trim();
  process.env.PATH = [process.env.PATH, dirname(current)].join(delimiter);
  return current;
}
