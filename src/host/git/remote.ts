import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import picomatch from "picomatch";
import type { Repository } from "../../contract/jobs/index.ts";
import { redact } from "../../contract/redact.ts";
import { shellWord } from "../../contract/words.ts";
import { replaceFile } from "../disk/files.ts";
import { ADD_WORKFLOW_SCOPE, lacksWorkflowScope } from "../forges/cures.ts";
import { HostError, isDiskFull } from "../wording/host-error.ts";
import type { JobContext } from "../jobs/context.ts";
import type { Ran } from "../processes/run.ts";
import { complaintOf } from "./run.ts";

const NOT_ATOMIC =
  "It cannot take an atomic push, which a safe landing needs. Set `receive.advertiseAtomic` to true there, or give the project its forge.";

const LOGIN_TROUBLE =
  /authentication failed|could not read (username|password)|permission.* denied|host key|error: 40[13]/i;

/**
 * Git's own `updateInstead` refuses any uncommitted edit. This updates the files as a fast-forward
 * would: edits elsewhere stay, and one in the way refuses the push with nothing changed.
 */
const PUSH_TO_CHECKOUT = `#!/bin/sh
if ! git symbolic-ref -q HEAD >/dev/null || git rev-parse -q --verify MERGE_HEAD >/dev/null; then
  echo "error: A merge, rebase or bisect is under way in $GIT_WORK_TREE." >&2
  exit 1
fi
export GIT_DIR="$(git rev-parse --absolute-git-dir)" GIT_WORK_TREE="$(git rev-parse --show-toplevel)"
cd "$GIT_WORK_TREE" || exit 1
# Git would overwrite an ignored file without a word, and no commit holds that.
git diff-tree -r -z --name-only --diff-filter=A HEAD "$1" | xargs -0 sh -c '
  for path; do
    until [ -e "$path" ] || [ -L "$path" ]; do path=$(dirname -- "$path"); above=1; done
    if [ "$above" ] && [ -d "$path" ] && [ ! -L "$path" ]; then above=; continue; fi
    above=
    ignored=$(git --literal-pathspecs ls-files --others --ignored --exclude-standard -- "$path")
    [ -z "$ignored" ] || { echo "error: Your ignored file $ignored would be overwritten." >&2; exit 1; }
  done' sh || exit 1
git update-index -q --refresh
exec git read-tree -u -m HEAD "$1"
`;

/** One branch's part in a push. A null `from` means it must not exist; a null `to` deletes it. */
export interface BranchUpdate {
  readonly branch: string;
  /** Undefined overwrites whatever it holds. */
  readonly from: string | null | undefined;
  readonly to: string | null;
}

export type PushOutcome =
  | { readonly state: "pushed" }
  /** `stale`: a branch was not at `from`. `refused`: by a hook or a rule. `failed`: unknown. */
  | { readonly state: "stale" | "refused" | "failed"; readonly reason: string };

export function localPathOf(repo: string): string | undefined {
  if (repo.startsWith("file://")) return resolve(fileURLToPath(repo));
  return isAbsolute(repo) ? resolve(repo) : undefined;
}

export function isCheckout(repo: string): boolean {
  const path = localPathOf(repo);
  return path !== undefined && existsSync(join(path, ".git"));
}

export function isAllowed({ config }: JobContext, repo: string): boolean {
  if (config.repositories === undefined) return true;
  const address = localPathOf(repo) ?? repo;
  const matches = (pattern: string) =>
    pattern === address || picomatch.isMatch(address, pattern, { dot: true });
  return !address.split("/").includes("..") && config.repositories.some(matches);
}

export function requireAllowed(context: JobContext, repo: string): void {
  if (isAllowed(context, repo)) return;
  throw new HostError(
    `This machine does not serve ${redact(repo)}. Add it to "repositories" in ${context.paths.config}.`,
  );
}

export function unreachable({ repo }: Repository, ran: Ran): HostError {
  const fix = LOGIN_TROUBLE.test(ran.stderr)
    ? "It wants a login that this machine lacks: set up a git credential helper or an SSH key."
    : "Check the address, and that this machine can reach it.";
  return new HostError(`Git cannot reach ${redact(repo)}. ${fix} Git said: ${complaintOf(ran)}`);
}

export function pushArguments(updates: readonly BranchUpdate[]): string[] {
  const leases = updates.flatMap(({ branch, from }) =>
    from === undefined ? [] : [`--force-with-lease=refs/heads/${branch}:${from ?? ""}`],
  );
  const refspecs = updates.map(
    ({ branch, from, to }) => `${from === undefined ? "+" : ""}${to ?? ""}:refs/heads/${branch}`,
  );
  const atomic = updates.length > 1 ? ["--atomic"] : [];
  const plain = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no"];
  return [...plain, ...atomic, ...leases, "origin", ...refspecs];
}

/** Lets one push move a branch that the user has checked out. */
export function checkoutReceiver({ paths }: JobContext): string {
  replaceFile(join(paths.hooks, "push-to-checkout"), PUSH_TO_CHECKOUT, 0o700);
  const hooks = shellWord(`core.hooksPath=${paths.hooks}`);
  // Writing the files runs the checkout's filters, which get none of the host's credentials.
  const bare = 'env -i PATH="$PATH" HOME="$HOME" LC_ALL=C';
  return `--receive-pack=${bare} git -c receive.denyCurrentBranch=updateInstead -c ${hooks} receive-pack`;
}

export function readPush(repository: Repository, ran: Ran): PushOutcome {
  if (ran.code === 0) return { state: "pushed" };
  if (ran.stderr.includes("does not support --atomic"))
    return { state: "refused", reason: NOT_ATOMIC };
  const rejections = [...ran.stdout.matchAll(/^!\t.*\t(.*)$/gm)].map((match) => match[1] ?? "");
  if (rejections.length === 0) {
    return { state: "failed", reason: unreachable(repository, ran).message };
  }
  const said = [
    ...ran.stderr.matchAll(/^(?:remote: |error: (?!failed to push|atomic))(.*\S)/gm),
  ].map((match) => match[1]);
  const causes = rejections.filter((rejection) => !rejection.includes("atomic"));
  const reason = redact([...said, ...new Set(causes)].join(" ")).slice(0, 2_000);
  if (reason.includes("stale info")) return { state: "stale", reason };
  if (lacksWorkflowScope(reason))
    return { state: "refused", reason: `${reason}\n${ADD_WORKFLOW_SCOPE}` };
  const isContention =
    isDiskFull(reason) ||
    /cannot lock ref|failed to lock|remote failure|unpacker error|\.lock'/.test(reason);
  return { state: isContention ? "failed" : "refused", reason };
}
