import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import { UserError } from "../errors.ts";

/** What git prints, or `undefined` when it fails. */
export function tryGit(folder: string, ...args: string[]): string | undefined {
  const git = spawnSync("git", ["-C", folder, ...args], {
    encoding: "utf8",
    env: { ...process.env, GIT_TERMINAL_PROMPT: "0" },
    maxBuffer: 64_000_000,
  });
  if (git.error) throw new UserError(`Cannot run git: ${git.error.message}. Install git first.`);
  return git.status === 0 ? git.stdout.replace(/\n$/, "") : undefined;
}

/** Git gives a checkout's real path. A project may name it through a link, or in another case. */
export function isCheckoutAt(checkout: string | undefined, path: string | null): boolean {
  if (path === null || !isAbsolute(path) || !existsSync(path)) return false;
  return realpathSync.native(path) === checkout || path === checkout;
}

export function findCheckout(folder: string): string | undefined {
  return tryGit(folder, "rev-parse", "--show-toplevel");
}
