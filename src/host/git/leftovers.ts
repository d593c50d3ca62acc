import { rmSync } from "node:fs";
import { join } from "node:path";
import type { WorktreeState } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { describeFiles } from "../../contract/message.ts";
import { redact } from "../../contract/redact.ts";
import { shellWord } from "../../contract/words.ts";
import { HostError, isDiskFull } from "../wording/host-error.ts";
import { shorten } from "../wording/text.ts";
import type { Checkout } from "./checkout.ts";
import { listInnerWork } from "./inner-repositories.ts";
import { joinNul, splitNul } from "./run.ts";
import { listOverlooked, scratchIndex } from "./scratch-index.ts";
import { readStatus, type Status } from "./status.ts";

type Uncommitted = WorktreeState["uncommitted"];

/** Call this only once no process is at work in the checkout. */
export function removeStaleLocks({ folder }: Checkout, branch: string): void {
  for (const lock of ["index", "HEAD", `refs/heads/${branch}`]) {
    rmSync(join(folder, ".git", `${lock}.lock`), { force: true });
  }
}

/** Puts all that an agent left on the task's branch, or says what stands in the way. */
export async function commitLeftovers(
  checkout: Checkout,
  {
    branch,
    message,
    excused,
  }: { branch: string; message: string | null; excused: readonly string[] },
): Promise<{ head: string; uncommitted: Uncommitted }> {
  const status = await readStatus(checkout, { mayWrite: true });
  const inner = await listInnerWork(checkout, status.hasFolders);
  const open = inner.filter(({ id }) => !excused.includes(id)).slice(0, LIMITS.findings);
  const output = shorten(open.map(({ advice }) => advice).join("\n"), 4_000);
  let uncommitted: Uncommitted =
    open.length > 0
      ? { cause: "repository", output, ids: open.map(({ id }) => id) }
      : await findUnresolved(checkout, status);
  if (status.branch === branch && status.head !== undefined && !status.isDirty) {
    return { head: status.head, uncommitted };
  }

  if (!status.isRebasing && status.branch !== branch) await returnTo(checkout, branch, status);
  if (!uncommitted && status.isDirty) {
    const without = inner.map(({ path }) => path);
    const made = await commitAll(checkout, branch, message ?? describeFiles(status.changed), {
      changed: status.changed,
      without,
    });
    if (typeof made === "string") return { head: made, uncommitted };
    uncommitted = made;
  }
  return { head: await checkout.git(["rev-parse", `refs/heads/${branch}`]), uncommitted };
}

/** A commit of everything in the folder, and of the ignored files in `also`. It runs no hooks. */
export async function snapshot(
  checkout: Checkout,
  parent: string,
  also: readonly string[] = [],
): Promise<string> {
  const [staged, marked] = await Promise.all([
    checkout.git.attempt(["write-tree"]),
    listOverlooked(checkout),
  ]);
  const overlooked = [...marked.keys()];
  const git = scratchIndex(checkout);
  await git(["read-tree", staged.code === 0 ? staged.stdout.trim() : parent]);
  // What can be added is worth keeping, even if some file cannot be.
  const attempt = (args: string[], paths?: readonly string[]) =>
    git(args, paths && joinNul(paths)).catch(unlessDiskFull);
  if (overlooked.length > 0)
    await attempt(["update-index", "--assume-unchanged", "-z", "--stdin"], overlooked);
  // Or else git would store every file again.
  await attempt(["update-index", "-q", "--refresh"]);
  await attempt(["add", "--all", "--ignore-errors"]);
  if (also.length > 0) await attempt(["update-index", "--add", "-z", "--stdin"], also);
  return git([
    "commit-tree",
    "--no-gpg-sign",
    "-p",
    parent,
    "-m",
    describeFiles([]),
    await git(["write-tree"]),
  ]);
}

function unlessDiskFull(error: unknown): void {
  if (!(error instanceof HostError) || isDiskFull(error.message)) throw error;
}

async function findUnresolved({ git }: Checkout, status: Status): Promise<Uncommitted> {
  if (status.isRebasing) {
    const output = "A rebase is unfinished. Finish it with `git rebase --continue`, or abort it.";
    return { cause: "conflict", output };
  }
  if (status.unmerged.length === 0) return null;
  // An agent in a sandbox can resolve a conflict but cannot stage it, so the text decides.
  const paths = status.unmerged.map((path) => `:(literal)${path}`);
  const marked = await git.attempt(["grep", "-lzE", "^(<{7}|>{7}) ", "--", ...paths]);
  if (marked.code !== 0) return null;
  const files = [...new Set(splitNul(marked.stdout))].join("\n");
  return { cause: "conflict", output: shorten(`Conflict markers remain in:\n${files}`, 4_000) };
}

/** The agent detached HEAD or made a branch of its own. Its work counts all the same. */
async function returnTo({ git }: Checkout, branch: string, status: Status): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const tip = (await git.attempt(["rev-parse", "--quiet", "--verify", ref])).stdout.trim();
  const { head } = status;
  if (
    head !== undefined &&
    tip !== "" &&
    !(await git.test(["merge-base", "--is-ancestor", tip, head]))
  ) {
    const onlyLookedBack = await git.test(["merge-base", "--is-ancestor", head, tip]);
    if (onlyLookedBack && (await git.attempt(["checkout", "--quiet", branch, "--"])).code === 0) {
      return;
    }
    await git(["update-ref", `refs/heads/sluice-kept/${tip}`, tip]);
  }
  if (head !== undefined) await git(["update-ref", ref, head]);
  await git(["symbolic-ref", "HEAD", ref]);
}

/** Past this many, naming the changed files saves less than it costs. */
const MOST_NAMED = 100;

/**
 * Given the whole folder, git stores every file that is as young as the index again, since it cannot
 * touch the mirror's copy. So the changed files are tried first, though git refuses some such lists.
 */
function commitScript(changed: readonly string[], without: readonly string[]): string {
  const add = (args: readonly string[]) => `git ${args.map(shellWord).join(" ")} < /dev/null`;
  const named = ["--literal-pathspecs", "add", "--all", "--", ...changed];
  const isFew = without.length === 0 && changed.length <= MOST_NAMED;
  return `${isFew ? `${add(named)} > /dev/null 2>&1 ||` : ""} ${add(addAllBut(without))} >&2 || exit 128
    git commit --quiet --cleanup=whitespace --file=- >&2 && exec git rev-parse "refs/heads/$1"`;
}

/** Gives the branch's new head, or else what stood in the way. */
async function commitAll(
  { git, script }: Checkout,
  branch: string,
  message: string,
  { changed, without }: Record<"changed" | "without", readonly string[]>,
): Promise<string | Uncommitted> {
  const ran = await script(commitScript(changed, without), [branch], message.replaceAll("\0", ""));
  if (ran.code === 0) return ran.stdout.trim();
  // Git exits with 1 when a hook refuses or nothing is left to commit, and with 128 for the rest.
  const wasDeclined = ran.code === 1;
  if (wasDeclined && (await git.test(["diff", "--cached", "--quiet"]))) return null;
  const output = shorten(redact(`${ran.stdout}${ran.stderr}`.trim()), LIMITS.log_chars);
  if (isDiskFull(output)) throw new HostError(output);
  return { cause: wasDeclined ? "hook" : "git", output };
}

export function addAllBut(paths: readonly string[]): string[] {
  return ["add", "--all", "--", ".", ...paths.map((path) => `:(exclude,literal)${path}`)];
}
