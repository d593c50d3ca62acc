import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Commit, Repository } from "../../contract/jobs/index.ts";
import { short } from "../../contract/words.ts";
import { gitCredentials } from "../forges/access.ts";
import type { JobContext } from "../jobs/context.ts";
import { HostError } from "../wording/host-error.ts";
import { createMirror, isRepository } from "./create-mirror.ts";
import {
  type BranchUpdate,
  checkoutReceiver,
  isCheckout,
  type PushOutcome,
  pushArguments,
  readPush,
  requireAllowed,
  unreachable,
} from "./remote.ts";
import { type Git, gitFailure, trustedGit } from "./run.ts";
import { readUserGit, type Setting, type UserGit } from "./user-git.ts";

const REMEMBERED_FACTS = 10_000;
const FETCH = ["fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules"];

/**
 * The host's bare copy of a project, and the only place where git has credentials. Worktrees
 * borrow its objects, so it never prunes any.
 */
export interface Mirror {
  readonly folder: string;
  readonly context: JobContext;
  readonly repository: Repository;
  readonly user: UserGit;
  readonly git: Git;
  /** What these branches hold at the remote now; with none named, all. Missing ones are left out. */
  tips(branches: readonly string[]): Promise<Map<string, string>>;
  /** A branch's tip at the remote, now or among `tips`, with its objects fetched. */
  findTip(branch: string, tips?: ReadonlyMap<string, string>): Promise<string | undefined>;
  requireTip(branch: string, tips?: ReadonlyMap<string, string>): Promise<string>;
  /** Fetches a commit if the mirror lacks it. False if the remote lacks it too. */
  obtain(commit: Commit): Promise<boolean>;
  require(commit: Commit): Promise<void>;
  /** Takes refs from a worktree, among which `sha` is known to be. */
  takeFrom(
    worktree: { folder: string; uploadPack(): string },
    refspecs: readonly string[],
    sha: string,
  ): Promise<void>;
  /** All of the updates happen, or none. */
  push(updates: readonly BranchUpdate[], options?: { movesBase: boolean }): Promise<PushOutcome>;
  /** A line of id and name for each tag that came with a fetch. */
  tags(): Promise<string>;
  /** Answers a question about commits, which never change, once. */
  remember(question: string, answer: () => Promise<string>): Promise<string>;
  /** The answer to such a question, if it has been asked. */
  recall(question: string): string | undefined;
  /** Runs work that takes objects away, between fetches, and forgets all that was known. */
  overhaul(work: () => Promise<void>): Promise<void>;
}

interface Shared {
  /** Fetches from the remote go one at a time, so that thirty starts cost one download. */
  fetching: Promise<unknown>;
  readonly facts: Map<string, string>;
}
const sharedByFolder = new Map<string, Shared>();

export function mirrorFolder({ paths }: JobContext, { id }: Repository): string {
  return join(paths.mirrors, `${id}.git`);
}

export async function openMirror(context: JobContext, repository: Repository): Promise<Mirror> {
  requireAllowed(context, repository.repo);
  const folder = mirrorFolder(context, repository);
  const own = await readUserGit(context, repository);
  const { author = own.committer.author } = repository;
  const user = { ...own, committer: { ...own.committer, author } };
  const settings: Setting[] = [
    ...user.forMirror,
    // A merge driver may be the repository's own code, so none runs here.
    ["core.attributesFile", "/dev/null"],
    // Paths in arguments come from trees, and must stay as those spell them.
    ["core.precomposeUnicode", "false"],
    ["remote.origin.url", repository.repo],
    ["gc.pruneExpire", "never"],
    ["gc.cruftPacks", "true"],
    ["http.lowSpeedLimit", "1"],
    ["http.lowSpeedTime", "300"],
    ...(await gitCredentials(repository)),
  ];
  const git = trustedGit(context, settings, { GIT_DIR: folder }, user.checkout);
  const shared = sharedByFolder.get(folder) ?? { fetching: Promise.resolve(), facts: new Map() };
  sharedByFolder.set(folder, shared);
  const { facts } = shared;

  function inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    const turn = shared.fetching.then(work, work);
    shared.fetching = turn;
    return turn;
  }

  function learn(question: string, answer: string): string {
    if (facts.size >= REMEMBERED_FACTS) facts.clear();
    facts.set(question, answer);
    return answer;
  }

  async function isWhole(sha: string): Promise<boolean> {
    if (facts.has(`has ${sha}`)) return true;
    // A fetch that was cut short can leave a commit without its files.
    const walk = await git.attempt(["rev-list", "--objects", "--quiet", sha, "--not", "--all"]);
    if (walk.code === 0) learn(`has ${sha}`, "");
    return walk.code === 0;
  }

  async function fetchCommit({ sha, branch }: Commit): Promise<boolean> {
    // The branch may be gone, or have moved on, while the remote still serves the commit.
    for (const source of [`refs/heads/${branch}`, sha]) {
      if (await isWhole(sha)) return true;
      const ran = await git.attempt([
        ...FETCH,
        "--update-shallow",
        "origin",
        `+${source}:${seenRef(branch)}`,
      ]);
      facts.delete("tags");
      const isMissing = /couldn't find remote ref|not our ref|unadvertised/.test(ran.stderr);
      if (ran.code !== 0 && !isMissing) throw unreachable(repository, ran);
    }
    return isWhole(sha);
  }

  const mirror: Mirror = {
    folder,
    context,
    repository,
    user,
    git,
    async tips(branches) {
      const refs = branches.map((branch) => `refs/heads/${branch}`);
      const ran = await git.attempt(["ls-remote", "--heads", "origin", ...refs]);
      if (ran.code !== 0) throw unreachable(repository, ran);
      const lines = [...ran.stdout.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)];
      return new Map(lines.map(([, sha = "", branch = ""]) => [branch, sha]));
    },
    async findTip(branch, tips) {
      const sha = (tips ?? (await mirror.tips([branch]))).get(branch);
      if (sha !== undefined) await mirror.require({ sha, branch });
      return sha;
    },
    async requireTip(branch, tips) {
      const sha = await mirror.findTip(branch, tips);
      if (sha === undefined) throw missingBranch(repository, branch);
      return sha;
    },
    async obtain(commit) {
      return facts.has(`has ${commit.sha}`) || inTurn(() => fetchCommit(commit));
    },
    async require(commit) {
      if (await mirror.obtain(commit)) return;
      throw new HostError(
        `Commit ${short(commit.sha)} is neither on this machine nor on the branch ` +
          `${commit.branch} of ${repository.name}. Push it there again.`,
      );
    },
    async takeFrom(worktree, refspecs, sha) {
      const args = [
        ...FETCH,
        "--no-tags",
        `--upload-pack=${worktree.uploadPack()}`,
        "--",
        worktree.folder,
        ...refspecs,
      ];
      const ran = await git.attempt(args);
      if (ran.code !== 0) throw gitFailure(args, ran);
      learn(`has ${sha}`, "");
    },
    async push(updates, options) {
      await context.confirm();
      const intoCheckout = options?.movesBase && isCheckout(repository.repo);
      const receiver = intoCheckout ? [checkoutReceiver(context)] : [];
      const ran = await git.attempt(["push", ...receiver, ...pushArguments(updates)]);
      for (const { to } of updates) if (ran.code === 0 && to !== null) learn(`has ${to}`, "");
      return readPush(repository, ran);
    },
    tags: () =>
      mirror.remember("tags", () =>
        git(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]),
      ),
    recall: (question) => facts.get(question),
    overhaul: (work) => inTurn(work).finally(() => facts.clear()),
    async remember(question, answer) {
      return facts.get(question) ?? learn(question, await answer());
    },
  };

  if (!isRepository(folder)) {
    await inTurn(async () => {
      if (isRepository(folder)) return;
      facts.clear();
      await createMirror(mirror, trustedGit(context, settings, {}, user.checkout));
    });
  }
  return mirror;
}

/** These only tell the remote what need not be sent again, so branches may share them. */
function seenRef(branch: string): string {
  return `refs/sluice/seen/${createHash("sha256").update(branch).digest("hex").slice(0, 2)}`;
}

export function missingBranch(repository: Repository, branch: string): HostError {
  return new HostError(
    `${repository.name} has no branch ${branch}. Create it, or choose another base.`,
  );
}
