import { HostError } from "../wording/host-error.ts";
import type { Mirror } from "./mirror.ts";
import { complaintOf, gitFailure, splitNul } from "./run.ts";
import type { Committer } from "./user-git.ts";

const BLOB_CHARS = 2_000_000;
const REMEMBERED_CHARS = 4_000;

export interface NewCommit {
  readonly tree: string;
  readonly parents: readonly string[];
  readonly message: string;
  readonly author?: { readonly name: string; readonly email: string; readonly date?: string };
}

export function treeOf(mirror: Mirror, sha: string): Promise<string> {
  return mirror.remember(`tree ${sha}`, () => mirror.git(["rev-parse", `${sha}^{tree}`]));
}

export function mergeBaseQuestion(a: string, b: string): string {
  return `merge-base ${[a, b].sort().join(" ")}`;
}

/** Empty when the two have no commit in common. */
export async function findMergeBase(mirror: Mirror, a: string, b: string): Promise<string> {
  if (a === b) return a;
  return mirror.remember(mergeBaseQuestion(a, b), async () => {
    const ran = await mirror.git.attempt(["merge-base", a, b]);
    if (ran.code !== 0 && ran.code !== 1) throw gitFailure(["merge-base"], ran);
    return ran.stdout.trim();
  });
}

export async function isAncestor(mirror: Mirror, older: string, newer: string): Promise<boolean> {
  return (await findMergeBase(mirror, older, newer)) === older;
}

/** Whether the base still holds a commit that was once on it. */
export async function stillHolds(
  mirror: Mirror,
  tip: string,
  sha: string | null,
): Promise<boolean> {
  return (
    sha === null || sha === tip || ((await hasCommit(mirror, sha)) && isAncestor(mirror, sha, tip))
  );
}

export async function hasCommit(mirror: Mirror, sha: string): Promise<boolean> {
  if (mirror.recall(`has ${sha}`) !== undefined) return true;
  return mirror.git.test(["rev-parse", "--quiet", "--verify", `${sha}^{commit}`]);
}

export interface Logged extends NewCommit {
  readonly sha: string;
}

/** Parents come before their children. Commits that the mirror lacks are left out of the range. */
export async function listCommits(mirror: Mirror, range: readonly string[]): Promise<Logged[]> {
  const format = "--format=%H%x01%T%x01%P%x01%an%x01%ae%x01%aI%x01%B";
  const flags = ["-z", "--reverse", "--topo-order", "--no-show-signature", "--ignore-missing"];
  return splitNul(await mirror.git(["log", format, ...flags, ...range])).map((entry) => {
    const [sha = "", tree = "", parents = "", name = "", email = "", date = "", ...message] =
      entry.split("\x01");
    const author = { name, email, date };
    return {
      sha,
      tree,
      author,
      parents: parents.split(" ").filter(Boolean),
      message: message.join(""),
    };
  });
}

/** Makes a commit as the user would, signed if theirs are. */
export async function commit(
  mirror: Mirror,
  made: NewCommit,
  by: Committer = mirror.user.committer,
): Promise<string> {
  const parents = made.parents.flatMap((parent) => ["-p", parent]);
  const args = ["commit-tree", by.signs ? "-S" : "--no-gpg-sign", ...parents, made.tree];
  const ran = await mirror.git.attempt(args, {
    input: made.message.replaceAll("\0", ""),
    env: {
      GIT_COMMITTER_NAME: by.name,
      GIT_COMMITTER_EMAIL: by.email,
      GIT_AUTHOR_NAME: made.author?.name || by.author.name,
      GIT_AUTHOR_EMAIL: made.author?.email ?? by.author.email,
      ...(made.author?.date && { GIT_AUTHOR_DATE: made.author.date }),
    },
  });
  if (ran.code === 0) {
    const sha = ran.stdout.trim();
    if (/^\w+$/.test(made.tree)) await mirror.remember(`tree ${sha}`, async () => made.tree);
    for (const parent of made.parents)
      await mirror.remember(mergeBaseQuestion(parent, sha), async () => parent);
    return sha;
  }
  if (!by.signs) throw gitFailure(args, ran);
  throw new HostError(
    `Git is set to sign commits, and the host cannot. Start it where your signing key or agent is at hand. Git said: ${complaintOf(ran)}`,
  );
}

/** The task that a commit of the base landed, by Sluice's own trailer, which comes last. */
export function landedTask(message: string): string | undefined {
  return [...message.matchAll(/^Sluice-Task: (\S+)\s*$/gm)].at(-1)?.[1];
}

/** A file's text, by its id or as `commit:path`. It is empty if there is none, and cut if it is huge. */
export async function readBlob(mirror: Mirror, name: string): Promise<string> {
  if (/^0+$/.test(name)) return "";
  const known = mirror.recall(`text ${name}`);
  if (known !== undefined) return known;
  const { stdout } = await mirror.git.attempt(["cat-file", "blob", name], { maxChars: BLOB_CHARS });
  return stdout.length > REMEMBERED_CHARS
    ? stdout
    : mirror.remember(`text ${name}`, async () => stdout);
}
