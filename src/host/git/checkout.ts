import { randomUUID } from "node:crypto";
import {
  appendFileSync,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  renameSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { Commit } from "../../contract/jobs/index.ts";
import { type Environment, untrustedEnvironment } from "../isolation/environment.ts";
import { removeFolder } from "../disk/files.ts";
import { SetupError } from "../wording/host-error.ts";
import { jobMark } from "../jobs/context.ts";
import { TREE_VARIABLE } from "../processes/tree.ts";
import { wrapperFor } from "../isolation/wrapper.ts";
import { writeEmptyClone } from "./empty-clone.ts";
import { fillLargeFiles, usesLargeFiles } from "./lfs.ts";
import type { Mirror } from "./mirror.ts";
import { localPathOf } from "./remote.ts";
import { complaintOf, createGit, type Git, gitFailure, trustedGit } from "./run.ts";
import { requireNoTwins, wouldRespell } from "./twins.ts";

/** A clone that an agent may have written to. All that runs in it has only an agent's rights. */
export interface Checkout {
  readonly folder: string;
  readonly git: Git;
  readonly wrapper: readonly string[];
  readonly env: Environment;
}

export interface NewCheckout {
  /** Shown as `origin/<branch>`. */
  readonly base?: Commit;
  readonly folder: string;
  readonly sha: string;
  /** With none, the checkout is detached. */
  readonly branch?: string;
}

export function openCheckout(mirror: Mirror, folder: string): Checkout {
  const { context } = mirror;
  const wrapper = wrapperFor(context, { folder, mirror: mirror.folder });
  const env = {
    ...untrustedEnvironment(context.paths),
    [TREE_VARIABLE]: jobMark(context.paths, context.key),
  };
  // The ceiling keeps git from taking a repository above for this one, should `.git` be gone.
  const gitEnv = { ...env, GIT_CEILING_DIRECTORIES: dirname(folder), GIT_LFS_SKIP_SMUDGE: "1" };
  const git = createGit(wrapper, { cwd: folder, env: gitEnv, signal: context.signal });
  return { folder, git, wrapper, env };
}

/** The folder appears whole or not at all. It has its own config, hooks and stash. */
export async function createCheckout(mirror: Mirror, wanted: NewCheckout): Promise<Checkout> {
  await requireNoTwins(mirror, wanted.sha);
  const draft = join(mirror.context.paths.scratch, `draft-${randomUUID()}`);
  try {
    await writeEmptyClone(mirror, draft, wanted.base);
    const checkout = openCheckout(mirror, draft);
    if (await wouldRespell(mirror, wanted.sha))
      await checkout.git(["config", "core.precomposeunicode", "false"]);
    const target = wanted.branch === undefined ? ["--detach"] : ["-B", wanted.branch];
    const lenient = [...mirror.user.filters].flatMap(([name, { isRequired }]) =>
      isRequired ? [] : ["-c", `filter.${name}.required=false`],
    );
    const [, hasLargeFiles] = await Promise.all([
      checkout.git([
        ...lenient,
        "checkout",
        "--quiet",
        "--no-recurse-submodules",
        ...target,
        wanted.sha,
      ]),
      usesLargeFiles(mirror, wanted.sha),
    ]);
    if (hasLargeFiles) await fillLargeFiles(mirror, checkout.git, wanted.sha);
    await fillSubmodules(mirror, checkout);
    mkdirSync(dirname(wanted.folder), { recursive: true });
    renameSync(draft, wanted.folder);
  } catch (error) {
    await removeFolder(draft);
    throw error;
  }
  return openCheckout(mirror, wanted.folder);
}

/** A checkout that lasts as long as the work. */
export async function withCheckout<Value>(
  mirror: Mirror,
  wanted: Omit<NewCheckout, "folder">,
  work: (checkout: Checkout) => Promise<Value>,
): Promise<Value> {
  const { context } = mirror;
  const folder = join(context.paths.scratch, `check-${randomUUID()}`);
  try {
    return await work(await createCheckout(mirror, { ...wanted, folder }));
  } finally {
    context.afterwards(removeFolder(folder));
  }
}

/** Keeps paths out of every commit. A folder's ends with a slash. */
export function exclude({ folder }: Checkout, paths: readonly string[]): void {
  const rules = paths.map(
    (path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}\n`,
  );
  const { O_WRONLY, O_APPEND, O_CREAT, O_NOFOLLOW } = constants;
  // Code that an agent wrote may have put a link there.
  const file = openSync(
    join(folder, ".git/info/exclude"),
    O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW,
  );
  appendFileSync(file, rules.join(""));
  closeSync(file);
}

/** Lets the agent compare with `origin/<base>`, as it would in any clone. */
export async function showBase(checkout: Checkout, base: string, sha: string): Promise<void> {
  await checkout.git(["update-ref", `refs/remotes/origin/${base}`, sha]);
}

/** Brings large files and submodules up to a commit that the host has just checked out or merged. */
export async function refreshContent(mirror: Mirror, { folder, git }: Checkout, sha: string) {
  if (await usesLargeFiles(mirror, sha)) await fillLargeFiles(mirror, git, sha);
  // Without credentials this may fail, and then the agent sees the submodule as out of date.
  if (existsSync(join(folder, ".gitmodules"))) await git.attempt(submoduleUpdate(mirror));
}

async function fillSubmodules(mirror: Mirror, { folder, git, wrapper }: Checkout) {
  if (!existsSync(join(folder, ".gitmodules"))) return;
  const update = submoduleUpdate(mirror);
  // An agent can edit `.gitmodules`, so an isolated host lends it no credentials.
  const ran =
    wrapper.length > 0
      ? await git.attempt(update)
      : await trustedGit(mirror.context, mirror.user.forMirror).attempt(["-C", folder, ...update]);
  if (ran.code === 0) return;
  if (!/did not contain|not our ref|No url found/.test(ran.stderr))
    throw gitFailure(["submodule"], ran);
  throw new SetupError(
    `The commit names a submodule, or a commit of one, that cannot be fetched: ${complaintOf(ran)}`,
  );
}

/** Relative addresses start from the project's own, and only a local project may name local ones. */
function submoduleUpdate({ repository }: Mirror): string[] {
  const isLocal = localPathOf(repository.repo) !== undefined;
  const address = repository.repo.replace(/^(https?:\/\/)[^/@]*@/, "$1");
  return [
    "-c",
    `remote.origin.url=${address}`,
    ...(isLocal ? ["-c", "protocol.file.allow=always"] : []),
    "submodule",
    "--quiet",
    "update",
    "--init",
    "--recursive",
  ];
}
