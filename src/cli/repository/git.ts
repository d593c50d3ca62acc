import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { UserError } from "../errors.ts";

function spawnGit(folder: string, args: readonly string[], env: NodeJS.ProcessEnv = {}) {
  const git = spawnSync("git", ["-C", folder, ...args], {
    encoding: "utf8",
    env: { ...process.env, GIT_TERMINAL_PROMPT: "0", ...env },
    maxBuffer: 64_000_000,
  });
  if (git.error) throw new UserError(`Cannot run git: ${git.error.message}. Install git first.`);
  return { ...git, stdout: git.stdout.replace(/\n$/, "") };
}

/** What git prints, or `undefined` when it fails. */
export function tryGit(folder: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnGit(folder, args);
  return status === 0 ? stdout : undefined;
}

export function runGit(folder: string, ...args: string[]): string {
  return runGitWith({}, folder, ...args);
}

export function runGitWith(env: NodeJS.ProcessEnv, folder: string, ...args: string[]): string {
  const { status, stdout, stderr } = spawnGit(folder, args, env);
  if (status !== 0) throw new UserError(`git ${args[0]} failed: ${stderr.trim()}`);
  return stdout;
}

/** Git gives a checkout's real path. A project may name it through a link, or in another case. */
export function isCheckoutAt(checkout: string | undefined, path: string | null): boolean {
  if (path === null || !isAbsolute(path) || !existsSync(path)) return false;
  return realpathSync.native(path) === checkout || path === checkout;
}

export function findCheckout(folder: string): string | undefined {
  return tryGit(folder, "rev-parse", "--show-toplevel");
}
