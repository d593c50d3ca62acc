// The work in the user's checkout that the project's remote does not have.
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Project } from "../../client/index.ts";
import { describeFiles } from "../../contract/message.ts";
import { plural } from "../../contract/words.ts";
import { UserError } from "../errors.ts";
import { findCheckout, isCheckoutAt, runGit, runGitWith, tryGit } from "./git.ts";

/** The current checkout, if it is the project's own or one of its git worktrees. */
function findOwnCheckout({ checkout, repo }: Project): string | undefined {
  const here = findCheckout(process.cwd());
  const shared = here && tryGit(here, "rev-parse", "--path-format=absolute", "--git-common-dir");
  const isOwn = [here, shared && dirname(shared)].some(
    (folder) => isCheckoutAt(folder, checkout) || isCheckoutAt(folder, repo),
  );
  return isOwn ? here : undefined;
}

export function describeLeftOut(project: Project, base: string | null): string | undefined {
  const here = findOwnCheckout(project);
  if (here === undefined) return undefined;
  const published = isCheckoutAt(here, project.repo) ? `refs/heads/${base}` : "--remotes";
  const commits = Number(tryGit(here, "rev-list", "--count", "HEAD", "--not", published) ?? 0);
  const files =
    tryGit(here, "--no-optional-locks", "status", "--porcelain")?.split("\n").filter(Boolean)
      .length ?? 0;
  const parts = [
    commits > 0 && plural(commits, "unpushed commit"),
    files > 0 && plural(files, "changed file"),
  ].filter(Boolean);
  return parts.length > 0
    ? `It starts without your ${parts.join(" and ")}. To include such work, add --from HEAD.`
    : undefined;
}

/** The commit that `--from` names. For HEAD it has the uncommitted files too, and nothing in the checkout changes. */
export function commitToStartFrom(project: Project, revision: string): string {
  const here = findOwnCheckout(project);
  if (here === undefined)
    throw new UserError(
      `--from works only in the checkout of ${project.name} in which "sluice init" was run.`,
    );
  const sha = tryGit(
    here,
    "rev-parse",
    "--quiet",
    "--verify",
    "--end-of-options",
    `${revision}^{commit}`,
  );
  if (sha === undefined)
    throw new UserError(
      `--from names no commit here: ${revision}. Give HEAD, a branch or a commit.`,
    );
  if (revision !== "HEAD") return sha;
  if (runGit(here, "ls-files", "--unmerged") !== "")
    throw new UserError("Your checkout has unresolved conflicts. Resolve them first.");

  const scratch = mkdtempSync(join(tmpdir(), "sluice-"));
  const env = { GIT_INDEX_FILE: join(scratch, "index") };
  try {
    const index = runGit(here, "rev-parse", "--path-format=absolute", "--git-path", "index");
    // By the index's own time, git notices a file that was edited in the second of its staging.
    if (existsSync(index)) cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    runGitWith(env, here, "add", "--all");
    const changed = runGitWith(env, here, "diff", "--cached", "--name-only", "-z", sha)
      .split("\0")
      .filter(Boolean);
    if (changed.length === 0) return sha;
    const isAnonymous = tryGit(here, "var", "GIT_COMMITTER_IDENT") === undefined;
    return runGit(
      here,
      ...(isAnonymous ? ["-c", "user.name=Sluice", "-c", "user.email=sluice@localhost"] : []),
      "commit-tree",
      "--no-gpg-sign",
      "-p",
      sha,
      "-m",
      describeFiles(changed),
      runGitWith(env, here, "write-tree"),
    );
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
