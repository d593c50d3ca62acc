import { join } from "node:path";
import { shellWord } from "../../src/contract/words.ts";
import type { Sandbox } from "./sandbox.ts";

/** A file's new text, or null to delete it. */
export type Files = Record<string, string | null>;

export interface RepositoryOptions {
  name?: string;
  base?: string;
  files?: Files;
  /** False leaves only the user's own checkout. A string is a remote that exists already. */
  remote?: boolean | string;
}

export type TestRepository = ReturnType<typeof createRepository>;

/** A user's checkout with one commit, and by default a bare remote. */
export function createRepository(sandbox: Sandbox, options: RepositoryOptions = {}) {
  const {
    name = "shop",
    base = "main",
    files = { "README.md": "# Shop\n" },
    remote = true,
  } = options;
  const checkout = sandbox.folder("repositories", name);
  const bare = typeof remote === "string" ? remote : `${checkout}.git`;
  const url = remote ? bare : checkout;
  const here = (script: string) => sandbox.sh(script, checkout);

  /** Runs git on the newest state of where merges land. */
  function git(args: string): string {
    if (url.startsWith("/")) return sandbox.sh(`git ${args}`, url);
    const copy = sandbox.folder("repositories", `${name}-copy.git`);
    const fetch = `git init -q --bare; git fetch -q --prune ${shellWord(url)} '+refs/heads/*:refs/heads/*'`;
    return sandbox.sh(`${fetch}; git ${args}`, copy);
  }

  function record(changes: Files, message: string, branch: string): string {
    for (const [path, content] of Object.entries(changes)) {
      if (content === null) here(`git rm -q -- ${shellWord(path)}`);
      else sandbox.write(join(checkout, path), content);
    }
    here(`git add -A; git commit -q --allow-empty -m ${shellWord(message)}`);
    if (remote) here(`git push -q origin HEAD:refs/heads/${shellWord(branch)}`);
    return here("git rev-parse HEAD");
  }

  here(`git init -q -b ${shellWord(base)}`);
  if (remote === true) here(`git init -q --bare -b ${shellWord(base)} ${shellWord(bare)}`);
  if (remote) here(`git remote add origin ${shellWord(bare)}`);
  record(files, "Begin", base);

  return {
    name,
    base,
    url,
    checkout,
    git,
    /** Runs a shell script in the user's checkout. */
    sh: here,
    /** Someone commits to a branch, which starts from `from` if it is new. */
    commit(changes: Files, { branch = base, from = base, message = "Change something" } = {}) {
      if (remote) {
        const [tip, start] = [branch, from].map((name) => shellWord(`origin/${name}`));
        here(
          `git fetch -q --prune; git checkout -q --detach ${tip} || git checkout -q --detach ${start}`,
        );
      }
      return record(changes, message, branch);
    },
    tip: (branch = base) => git(`rev-parse refs/heads/${shellWord(branch)}`),
    read: (path: string, ref = base) => git(`show ${shellWord(`${ref}:${path}`)}`),
    files: (ref = base) =>
      git(`ls-tree -r -z --name-only ${shellWord(ref)}`)
        .split("\0")
        .slice(0, -1),
    branches: () => git("for-each-ref --format='%(refname:lstrip=2)' refs/heads").split("\n"),
    /** The base's own commits, oldest first. */
    commits: () => git(`rev-list --reverse --first-parent ${shellWord(base)}`).split("\n"),
  };
}
