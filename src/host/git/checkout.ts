import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Commit } from "../../contract/jobs/index.ts";
import { shellWord } from "../../contract/words.ts";
import { isPlainPath, lookAt } from "../disk/inside.ts";
import {
  type Environment,
  openEnvironment,
  removeEnvironment,
} from "../environment/environment.ts";
import type { Variables } from "../environment/variables.ts";
import { jobMark } from "../jobs/context.ts";
import { type Ran, run } from "../processes/run.ts";
import { TREE_VARIABLE } from "../processes/tree.ts";
import { SetupError } from "../wording/host-error.ts";
import { ORIGIN, writeEmptyClone } from "./empty-clone.ts";
import { fillLargeFiles, usesLargeFiles } from "./lfs.ts";
import type { Mirror } from "./mirror.ts";
import { createGit, GIT_TIMEOUT_MS, type Git, gitFailure, trustedGit } from "./run.ts";
import { fillSubmodules, submoduleUpdate } from "./submodules.ts";
import { requireNoTwins, wouldRespell } from "./twins.ts";

/** A clone that an agent may have written to. All that runs in it has only an agent's rights. */
export interface Checkout {
  readonly folder: string;
  readonly git: Git;
  /** Runs a script of git commands, which then pay for one sandbox and not for one each. */
  readonly script: (script: string, args: readonly string[], input: string) => Promise<Ran>;
  readonly environment: Environment;
  /** The command that serves its objects. Outside the sandbox, its `alternates` could name any repository. */
  uploadPack(): string;
}

export interface NewCheckout {
  /** Shown as `origin/<branch>`. */
  readonly base?: Commit;
  readonly folder: string;
  readonly sha: string;
  /** With none, the checkout is detached. */
  readonly branch?: string;
}

/** These run hooks, which may download what they need, or fetch by themselves. */
const MAY_GO_ONLINE = ["merge", "submodule"];

export function openCheckout(mirror: Mirror, folder: string, name?: string): Checkout {
  const { context, user, repository } = mirror;
  const environment = openEnvironment(context, {
    folder,
    name,
    user,
    repository,
    mirror: mirror.folder,
  });
  const ofGit: Variables = {
    [TREE_VARIABLE]: jobMark(context.paths, context.key),
    // The ceiling keeps git from taking a repository above for this one, should `.git` be gone.
    GIT_CEILING_DIRECTORIES: dirname(folder),
    GIT_LFS_SKIP_SMUDGE: "1",
  };
  const enclose = (mayGoOnline: boolean) => {
    const { wrapper, variables } = environment.enclose({
      isGit: true,
      hosts: mayGoOnline ? [] : undefined,
    });
    return { wrapper, variables: { ...variables, ...ofGit } };
  };
  const base = { cwd: folder, signal: context.signal };
  return {
    folder,
    environment,
    git: createGit(base, (args) => enclose(args.some((word) => MAY_GO_ONLINE.includes(word)))),
    uploadPack() {
      const { wrapper, variables } = enclose(false);
      if (wrapper.length === 0) return "git-upload-pack";
      const words = [`PATH=${variables.PATH}`, ...wrapper, "git", "upload-pack"].map(shellWord);
      return `cd ${shellWord(folder)} && exec env -i GIT_PROTOCOL="$GIT_PROTOCOL" ${words.join(" ")}`;
    },
    async script(script, args, input) {
      const { wrapper, variables } = enclose(true);
      return run([...wrapper, "sh", "-c", script, "sh", ...args], {
        ...base,
        env: variables,
        input,
        timeoutMs: GIT_TIMEOUT_MS,
      });
    },
  };
}

/** In a clone that the host has just written, and with no filter to run, git runs nobody's code. */
function inertGit({ context }: Mirror, folder: string): Git {
  return trustedGit(
    context,
    [],
    { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" },
    folder,
  );
}

/** The folder appears whole or not at all. It has its own config, hooks and stash. */
export async function createCheckout(mirror: Mirror, wanted: NewCheckout): Promise<Checkout> {
  await requireNoTwins(mirror, wanted.sha);
  const draft = join(mirror.context.paths.scratch, `draft-${randomUUID()}`);
  try {
    await writeEmptyClone(mirror, draft, wanted.base);
    const checkout = openCheckout(mirror, draft, basename(wanted.folder));
    if (await wouldRespell(mirror, wanted.sha))
      await checkout.git(["config", "core.precomposeunicode", "false"]);
    const target = wanted.branch === undefined ? ["--detach"] : ["-B", wanted.branch];
    const lenient = [...mirror.user.filters].flatMap(([name, { isRequired }]) =>
      isRequired ? [] : ["-c", `filter.${name}.required=false`],
    );
    const git = mirror.user.filters.size === 0 ? inertGit(mirror, draft) : checkout.git;
    const [, hasLargeFiles] = await Promise.all([
      git([...lenient, "checkout", "--quiet", "--no-recurse-submodules", ...target, wanted.sha]),
      usesLargeFiles(mirror, wanted.sha),
    ]);
    if (hasLargeFiles) await fillLargeFiles(mirror, checkout.git, wanted.sha);
    await fillSubmodules(mirror, checkout, wanted);
    mkdirSync(dirname(wanted.folder), { recursive: true });
    renameSync(draft, wanted.folder);
  } catch (error) {
    await removeEnvironment(mirror.context, draft, basename(wanted.folder));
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
    context.afterwards(removeEnvironment(context, folder));
  }
}

const EXCLUDES = ".git/info/exclude";

/** Keeps paths out of every commit. A folder's ends with a slash. */
export function exclude({ folder }: Checkout, paths: readonly string[]): void {
  const rules = paths.map(
    (path) => `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}\n`,
  );
  // Code that an agent wrote may have put a link or a pipe there.
  const file = join(folder, EXCLUDES);
  if (!isPlainPath(folder, EXCLUDES) || lookAt(file)?.isFile() === false)
    throw new SetupError(
      `${file} is no longer a plain file. Remove it, or the link that leads to it.`,
    );
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, rules.join(""));
}

/** Lets the agent compare with `origin/<base>`, as it would in any clone. */
export async function showBase(checkout: Checkout, base: string, sha: string): Promise<void> {
  const script = `git update-ref "refs/remotes/origin/$1" $2 && { ! test -d ${ORIGIN} || git --git-dir=${ORIGIN} update-ref "refs/heads/$1" $2; }`;
  const ran = await checkout.script(script, [base, sha], "");
  if (ran.code !== 0) throw gitFailure(["update-ref"], ran);
}

/** Brings large files and submodules up to a commit that the host has just checked out or merged. */
export async function refreshContent(mirror: Mirror, { folder, git }: Checkout, sha: string) {
  if (await usesLargeFiles(mirror, sha)) await fillLargeFiles(mirror, git, sha);
  // Without credentials this may fail, and then the agent sees the submodule as out of date.
  if (existsSync(join(folder, ".gitmodules"))) await git.attempt(submoduleUpdate(mirror));
}
