import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Repository } from "../../contract/jobs/index.ts";
import { isInside, readRecord, realPathOf, writeRecord } from "../disk/files.ts";
import type { HostContext } from "../jobs/context.ts";
import { digestOf } from "../wording/text.ts";
import { expandHome, surroundingsOf } from "./surroundings.ts";
import { findEntry, seenAt, type View } from "./view.ts";

const PATH = /(?<![\w./~-])(?:~|\$HOME|\$\{HOME\})?(?:\/[^\s:'"`‘’,;()<>[\]|&$]+)+/g;
const MOST_NAMED = 3;
/** Hiding these is the point, so nobody is told to expose them. */
const LOGINS = /\/\.(ssh|gnupg|netrc|git-credentials|claude|codex|config\/gh)(\.json|\/|$)/;

/** The paths in a command or its output that this machine has, and that the command cannot see. */
export function findHiddenPaths(context: HostContext, view: View, text: string): string[] {
  const { hidden } = surroundingsOf(context);
  const isHidden = (path: string) => {
    const at = seenAt(hidden, path);
    const entry = findEntry(view.entries, at);
    // A folder on the way to something that is shown is there, and says nothing.
    if (entry === undefined || view.entries.some((each) => isInside(at, each.at))) return false;
    if (entry.kind !== "write") return entry.kind === "hide";
    return entry.source !== entry.at && !existsSync(join(entry.source, at.slice(entry.at.length)));
  };
  const named = [...text.matchAll(PATH)].map(([path]) =>
    expandHome(path.replace(/^\$\{?HOME\}?/, "~").replace(/\.+$/, "")),
  );
  return (
    [...new Set(named)]
      .filter((path) => existsSync(path) && !LOGINS.test(path))
      // A link in sight may lead out of it.
      .flatMap((path) => [path, realPathOf(path)].find(isHidden) ?? [])
      .filter((path) => !isInside(realPathOf(context.paths.home), realPathOf(path)))
      .slice(0, MOST_NAMED)
  );
}

export function describeHiddenPaths({ paths }: HostContext, hidden: readonly string[]) {
  const names = hidden.map((path) =>
    isInside(homedir(), path) ? `~${path.slice(homedir().length)}` : path,
  );
  // A program in a `bin` needs the rest of its installation.
  const wanted = new Set(
    names.map((name) => (/[^~]\/bin$/.test(dirname(name)) ? dirname(dirname(name)) : name)),
  );
  return {
    detail: `The sandbox hides ${names.join(", ")}.`,
    fix: `If that is needed, and agents may read it, add "expose": ${JSON.stringify([...wanted])} to ${paths.config}.`,
  };
}

function recordOf({ paths }: HostContext, { repo }: Repository): string {
  return join(paths.notes, `${digestOf(repo)}.missed.json`);
}

/** Keeps what the last failure named, for `sluice doctor`. */
export function rememberMissed(
  context: HostContext,
  repository: Repository,
  hidden: readonly string[],
): void {
  writeRecord(recordOf(context, repository), hidden);
}

export function recallMissed(context: HostContext, repository: Repository): string[] {
  return readRecord(recordOf(context, repository)) ?? [];
}
