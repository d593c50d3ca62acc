import { spawnSync } from "node:child_process";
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

export function findCheckout(folder: string): string | undefined {
  return tryGit(folder, "rev-parse", "--show-toplevel");
}
