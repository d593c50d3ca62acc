// A person's git runs outside the sandbox, so a worktree is cleared of what an agent could have it run.
import { existsSync, readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isInside, realPathOf } from "../disk/files.ts";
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
const ADDRESS = /^(remote\.origin|submodule\..+)\.url$/;
const LEADS_ELSEWHERE = ["commondir", "config.worktree"];
/** What makes `--continue` run a program. A strategy is one, if its name is a path. */
const UNFINISHED = {
  "rebase-merge/git-rebase-todo": /^\s*(x|exec)\s/m,
  "rebase-merge/strategy": /\//,
  "sequencer/opts": /\//,
};

/** Gives the folder of a task's worktree, once it is safe to open. Undefined if it is not on this machine. */
export function openWorktree(home: string, task: string): Promise<string | undefined> {
  return withJobContext(home, async (context) => {
    const folder = join(context.paths.worktrees, task);
    const record = findTaskRecord(context.paths, task);
    if (!record || !existsSync(folder)) return undefined;
    if (!isPlainFolder(folder, ".git")) throw unsafe(".git is no longer a plain folder");

    const { forCheckouts } = await readUserGit(context, record.repository);
    const root = realpathSync(folder);
    const { hidden, bare } = listGitFolders(root);
    for (const gitFolder of bare) await requireHarmless(context, root, gitFolder);
    for (const gitFolder of hidden) requireNothingPending(root, gitFolder);
    let hadHooks = false;
    // The innermost go first, since setting hooks aside moves whatever is among them.
    for (const gitFolder of [...hidden].toSorted((a, b) => b.length - a.length))
      hadHooks = (await disarm(context, root, gitFolder, forCheckouts)) || hadHooks;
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

interface GitFolders {
  /** The worktree's own, those of its submodules, and those of any repository that was made in it. */
  readonly hidden: Set<string>;
  /** Ordinary folders that git takes for a repository once a person is inside them. */
  readonly bare: string[];
}

function listGitFolders(root: string): GitFolders {
  const found: GitFolders = { hidden: new Set(), bare: [] };
  function walk(folder: string, isInGit: boolean, isInModules: boolean): void {
    const entries = readdirSync(folder, { withFileTypes: true });
    const has = (name: string) => entries.some((entry) => entry.name.toLowerCase() === name);
    const isRepository = has("head") && (has("commondir") || (has("objects") && has("refs")));
    if (isRepository && isInGit) found.hidden.add(folder);
    if (isRepository && !isInGit) found.bare.push(folder);
    for (const entry of entries) {
      const [path, name] = [join(folder, entry.name), entry.name.toLowerCase()];
      const holdsModules = isRepository ? name === "modules" : isInModules;
      if (holdsModules && entry.isSymbolicLink())
        throw unsafe(`${relative(root, path)} leads to a repository elsewhere`);
      if (name === ".git") found.hidden.add(entry.isDirectory() ? path : followPointer(root, path));
      if (entry.isDirectory()) walk(path, isInGit || name === ".git", holdsModules);
    }
  }
  walk(root, false, false);
  return found;
}

function followPointer(root: string, file: string): string {
  const [, target] = /^gitdir: (.+)\n?$/.exec(readAgentsFile(file) ?? "") ?? [];
  const path = target && resolve(file, "..", target);
  if (path && existsSync(path) && isInside(join(root, ".git"), realpathSync(path)))
    return realpathSync(path);
  throw unsafe(`${relative(root, file)} leads to a repository elsewhere`);
}

async function readSettings(context: JobContext, text: string): Promise<Setting[]> {
  const list = ["config", "--file", "-", "--no-includes", "--list", "-z"];
  const listed = await trustedGit(context).attempt(list, { input: text });
  return splitNul(listed.stdout).map((entry): Setting => {
    const [key = "", ...value] = entry.split("\n");
    return [key, value.length > 0 ? value.join("\n") : "true"];
  });
}

/** An address with `::` names a program that speaks for the remote. */
function isHarmless([key, value]: Setting): boolean {
  return HARMLESS.test(key) || (ADDRESS.test(key) && !value.includes("::"));
}

/** Its files may be part of the change, as a test's sample is, so they are read and never rewritten. */
async function requireHarmless(context: JobContext, root: string, folder: string): Promise<void> {
  const [config, hooks] = [join(folder, "config"), join(folder, "hooks")];
  const text = lookAt(config) ? readAgentsFile(config) : "";
  const hasHooks =
    lookAt(hooks) !== undefined &&
    (!lookAt(hooks)?.isDirectory() || readdirSync(hooks).some((name) => !name.endsWith(".sample")));
  if (
    text === undefined ||
    hasHooks ||
    LEADS_ELSEWHERE.some((name) => lookAt(join(folder, name))) ||
    !(await readSettings(context, text)).every(isHarmless)
  )
    throw unsafe(
      `${relative(root, folder) || "it"} is a repository with its own settings or hooks`,
    );
}

function requireNothingPending(root: string, folder: string): void {
  for (const [name, runsProgram] of Object.entries(UNFINISHED)) {
    const file = join(folder, name);
    const text = lookAt(file) ? readAgentsFile(file) : "";
    if (text === undefined || runsProgram.test(text))
      throw unsafe(`${relative(root, file)} would have git run a program`);
  }
}

/** Says whether it had any hooks. They are set aside, and not deleted. */
async function disarm(
  context: JobContext,
  root: string,
  folder: string,
  usersOwn: readonly Setting[],
): Promise<boolean> {
  const [config, hooks] = [join(folder, "config"), join(folder, "hooks")];
  const settings = await readSettings(context, readAgentsFile(config) ?? "");
  const isMain = folder === join(root, ".git");
  // A submodule needs its own address, and the way back to its files.
  const isKept = ([key, value]: Setting) =>
    key === "core.worktree"
      ? !isMain && isInside(root, realPathOf(resolve(folder, value)))
      : isHarmless([key, value]) && !(isMain && key === "remote.origin.url");
  const trusted: Setting[] = [
    ...usersOwn,
    ...(isMain ? [["remote.origin.url", ORIGIN] satisfies Setting] : []),
    ["remote.origin.pushurl", "only-sluice-pushes"],
  ];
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
