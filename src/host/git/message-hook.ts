import { join, resolve } from "node:path";
import { readText } from "../disk/files.ts";
import type { Mirror } from "./mirror.ts";

/** Where repositories keep the hook that their tools install. */
export const COMMITTED_HOOKS = [".husky/commit-msg", ".githooks/commit-msg"];

/** The hook that the user's own git would run, if it is not one that the repository holds. */
export function readUsersHook({ user }: Mirror): string | undefined {
  const folders = [
    ...user.hookFolders,
    ...(user.checkout ? [resolve(user.checkout, ".git/hooks")] : []),
  ];
  return folders.map((folder) => readText(join(folder, "commit-msg"))).find(Boolean);
}

export async function hasMessageHook(mirror: Mirror, base: string): Promise<boolean> {
  const committed = await mirror.remember(`message hook ${base}`, () =>
    mirror.git(["ls-tree", "--name-only", base, "--", ...COMMITTED_HOOKS]),
  );
  return committed !== "" || readUsersHook(mirror) !== undefined;
}
