// A person's git runs outside the sandbox, so a worktree is cleared of what an agent could have it run.
import { existsSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isInside } from "../disk/files.ts";
import { isPlainFolder, lookAt, readAgentsFile } from "../disk/inside.ts";
import type { JobContext } from "../jobs/context.ts";
import { withJobContext } from "../jobs/standalone.ts";
import { HostError } from "../wording/host-error.ts";
import { formatSettings } from "./config-text.ts";
import { ORIGIN } from "./empty-clone.ts";
import { splitNul, trustedGit } from "./run.ts";
import { findTaskRecord, updateTaskRecord } from "./task-record.ts";
import { readUserGit, type Setting } from "./user-git.ts";

/** None of these names a program, or another file of settings. */
const HARMLESS =
  /^(core\.(repositoryformatversion|filemode|bare|symlinks|ignorecase|precomposeunicode|logallrefupdates|autocrlf|eol|safecrlf)|extensions\.(objectformat|refstorage)|(user|author|committer)\.(name|email)|checkout\.\w+|remote\.origin\.fetch|submodule\..+\.active)$/;
const LEADS_ELSEWHERE = ["commondir", "config.worktree"];

/** Gives the folder of a task's worktree, once it is safe to open. Undefined if it is not on this machine. */
export function openWorktree(home: string, task: string): Promise<string | undefined> {
  return withJobContext(home, async (context) => {
    const folder = join(context.paths.worktrees, task);
    const record = findTaskRecord(context.paths, task);
    if (!record || !existsSync(folder)) return undefined;
    if (!isPlainFolder(folder, ".git")) throw unsafe(".git is no longer a plain folder");

    const { forCheckouts } = await readUserGit(context, record.repository);
    const remote: Setting[] = [
      ["remote.origin.url", ORIGIN],
      ["remote.origin.pushurl", "only-sluice-pushes"],
    ];
    let hadHooks = false;
    for (const gitFolder of listGitFolders(realpathSync(folder)))
      hadHooks = (await disarm(context, gitFolder, [...forCheckouts, ...remote])) || hadHooks;
    // The project's setup puts its own hooks back before the agent's next turn.
    if (hadHooks) updateTaskRecord(context.paths, task, { is_prepared: false });
    return folder;
  });
}

function unsafe(what: string): HostError {
  return new HostError(
    `That worktree is not safe to open: ${what}. Use "sluice checkout" instead.`,
  );
}

/** The worktree's own, those of its submodules, and those of any repository that was made in it. */
function listGitFolders(root: string): Set<string> {
  const found = new Set<string>();
  function walk(folder: string, isInGit: boolean): void {
    const entries = readdirSync(folder, { withFileTypes: true });
    if (
      isInGit &&
      entries.some(({ name }) => name === "config" || name === "commondir") &&
      entries.some(({ name }) => name === "HEAD") &&
      !/\/(refs|logs)\//.test(`${folder.slice(root.length)}/`)
    )
      found.add(folder);
    for (const entry of entries) {
      const [path, isGit] = [join(folder, entry.name), entry.name.toLowerCase() === ".git"];
      if (isGit) found.add(entry.isDirectory() ? path : followPointer(root, path));
      if (entry.isDirectory() && !(isInGit && entry.name === "objects"))
        walk(path, isInGit || isGit);
    }
  }
  walk(root, false);
  return found;
}

function followPointer(root: string, file: string): string {
  const [, target] = /^gitdir: (.+)\n?$/.exec(readAgentsFile(file) ?? "") ?? [];
  const path = target && resolve(file, "..", target);
  if (path && existsSync(path) && isInside(join(root, ".git"), realpathSync(path)))
    return realpathSync(path);
  throw unsafe(`${file.slice(root.length + 1)} leads to a repository elsewhere`);
}

/** Says whether it had any hooks. They are set aside, and not deleted. */
async function disarm(
  context: JobContext,
  folder: string,
  trusted: readonly Setting[],
): Promise<boolean> {
  const [config, hooks] = [join(folder, "config"), join(folder, "hooks")];
  const list = ["config", "--file", "-", "--no-includes", "--list", "-z"];
  const listed = await trustedGit(context).attempt(list, { input: readAgentsFile(config) ?? "" });
  const settings = splitNul(listed.stdout).map((entry): Setting => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
  const isKept = ([key, value]: Setting) =>
    HARMLESS.test(key) ||
    (key === "core.worktree" && folder.includes("/modules/") && /^(\.\.\/)+[^.]/.test(value));
  for (const name of ["config", ...LEADS_ELSEWHERE])
    rmSync(join(folder, name), { force: true, recursive: true });
  // The user's own settings may name a folder of hooks inside the worktree.
  writeFileSync(
    config,
    formatSettings([...settings.filter(isKept), ...trusted, ["core.hooksPath", hooks]]),
    { flag: "wx" },
  );

  const hasOwnHooks =
    lookAt(hooks) !== undefined && (!lookAt(hooks)?.isDirectory() || readdirSync(hooks).length > 0);
  if (hasOwnHooks) renameSync(hooks, `${hooks}-set-aside-${Date.now()}`);
  return (
    hasOwnHooks || settings.some(([key, value]) => key === "core.hookspath" && value !== hooks)
  );
}
