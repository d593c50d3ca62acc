import { HostError } from "../host-error.ts";
import type { Mirror } from "./mirror.ts";
import { isCheckout, localPathOf } from "./remote.ts";
import { gitFailure, splitNul } from "./run.ts";

/** The outcome of a three-way merge. With conflicts, the tree holds their markers. */
export interface Merged {
  readonly tree: string;
  readonly conflicts: readonly string[];
}

export interface Committer {
  readonly name: string;
  readonly email: string;
  readonly signs: boolean;
}

export interface NewCommit {
  readonly tree: string;
  readonly parents: readonly string[];
  readonly message: string;
  readonly author?: { readonly name: string; readonly email: string; readonly date: string };
}

export const DEFAULT_COMMITTER: Committer = {
  name: "Sluice",
  email: "sluice@localhost",
  signs: false,
};

export function treeOf(mirror: Mirror, sha: string): Promise<string> {
  return mirror.remember(`tree ${sha}`, () => mirror.git(["rev-parse", `${sha}^{tree}`]));
}

function mergeBaseQuestion(a: string, b: string): string {
  return `merge-base ${[a, b].sort().join(" ")}`;
}

/** Empty when the two have no commit in common. */
async function findMergeBase(mirror: Mirror, a: string, b: string): Promise<string> {
  if (a === b) return a;
  return mirror.remember(mergeBaseQuestion(a, b), async () => {
    const ran = await mirror.git.attempt(["merge-base", a, b]);
    if (ran.code !== 0 && ran.code !== 1) throw gitFailure(["merge-base"], ran);
    return ran.stdout.trim();
  });
}

export async function mergeBase(mirror: Mirror, base: string, head: string): Promise<string> {
  const found = await findMergeBase(mirror, base, head);
  if (found !== "") return found;
  throw new HostError(
    `Commit ${head.slice(0, 10)} shares no history with the base. Rebase it onto the base.`,
  );
}

export async function isAncestor(mirror: Mirror, older: string, newer: string): Promise<boolean> {
  return (await findMergeBase(mirror, older, newer)) === older;
}

export async function merge(mirror: Mirror, ours: string, theirs: string): Promise<Merged> {
  if (mirror.recall(mergeBaseQuestion(ours, theirs)) === ours) {
    return { tree: await treeOf(mirror, theirs), conflicts: [] };
  }
  const output = await mirror.remember(`merge ${ours} ${theirs}`, async () => {
    const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
    const ran = await mirror.git.attempt(args);
    if (ran.code === 129) throw new HostError("Sluice needs git 2.38 or later. Upgrade git.");
    if (ran.code !== 0 && (ran.code !== 1 || ran.stdout === "")) throw gitFailure(args, ran);
    // A conflict between folders can name no file, and is a conflict all the same.
    return ran.code === 1 && splitNul(ran.stdout).length === 1 ? `${ran.stdout}.\0` : ran.stdout;
  });
  const [tree = "", ...conflicts] = splitNul(output);
  return { tree, conflicts };
}

/** Applies to `onto` the change that leads from `from` to `to`. */
export async function applyChange(
  mirror: Mirror,
  { onto, from, to }: { onto: string; from: string; to: string },
): Promise<Merged> {
  if (onto === from) return { tree: await treeOf(mirror, to), conflicts: [] };
  // Before git 2.40, the only way to choose a merge's base is to give both sides that parent.
  const childOfFrom = (sha: string) =>
    commit(mirror, DEFAULT_COMMITTER, { tree: `${sha}^{tree}`, parents: [from], message: "-" });
  const [ours, theirs] = await Promise.all([childOfFrom(onto), childOfFrom(to)]);
  return merge(mirror, ours, theirs);
}

/** Rebases the commits of `head` that none of `excluded` has. Those that become empty are dropped. */
export async function replay(
  mirror: Mirror,
  committer: Committer,
  plan: { onto: string; head: string; excluded: readonly string[]; trailers?: readonly string[] },
): Promise<{ sha: string; conflicts: readonly string[] }> {
  const format = "--format=%H%x01%P%x01%an%x01%ae%x01%aI%x01%B";
  const range = [plan.head, "--not", ...plan.excluded];
  const order = ["--reverse", "--topo-order", "--no-merges", "--no-show-signature"];
  let sha = plan.onto;
  for (const entry of splitNul(await mirror.git(["log", "-z", format, ...order, ...range]))) {
    const [to = "", from = "", name = "", email = "", date = "", body = ""] = entry.split("\x01");
    const { tree, conflicts } = await applyChange(mirror, { onto: sha, from, to });
    if (conflicts.length > 0) return { sha, conflicts };
    if (tree === (await treeOf(mirror, sha))) continue;
    const message = withTrailers(body, plan.trailers ?? []);
    const author = { name, email, date };
    sha = await commit(mirror, committer, { tree, parents: [sha], message, author });
  }
  return { sha, conflicts: [] };
}

export async function commit(mirror: Mirror, by: Committer, made: NewCommit): Promise<string> {
  const parents = made.parents.flatMap((parent) => ["-p", parent]);
  return mirror.git(["commit-tree", by.signs ? "-S" : "--no-gpg-sign", ...parents, made.tree], {
    input: made.message.replaceAll("\0", ""),
    env: {
      GIT_COMMITTER_NAME: by.name,
      GIT_COMMITTER_EMAIL: by.email,
      GIT_AUTHOR_NAME: made.author?.name || by.name,
      GIT_AUTHOR_EMAIL: made.author?.email ?? by.email,
      ...(made.author && { GIT_AUTHOR_DATE: made.author.date }),
    },
  });
}

/** The user's own identity, as their checkout or else their account has it. */
export async function findCommitter(mirror: Mirror, checkout?: string | null): Promise<Committer> {
  const source = [checkout ?? "", mirror.repository.repo].find(isCheckout);
  const folder = source && localPathOf(source);
  const { stdout } = await mirror.git.attempt(
    ["config", "--type=bool-or-str", "--get-regexp", "^(user\\.(name|email)|commit\\.gpgsign)$"],
    folder ? { env: { GIT_DIR: `${folder}/.git` } } : {},
  );
  const settings = new Map(
    [...stdout.matchAll(/^(\S+) (.+)$/gm)].map((line) => [line[1], line[2]]),
  );
  return {
    name: settings.get("user.name") ?? DEFAULT_COMMITTER.name,
    email: settings.get("user.email") ?? DEFAULT_COMMITTER.email,
    signs: settings.get("commit.gpgsign") === "true",
  };
}

/** The lines of a message's last paragraph, if they are all trailers. */
export function trailersOf(message: string): string[] {
  const paragraphs = message.trimEnd().split("\n\n");
  const lines = paragraphs.length > 1 ? (paragraphs.at(-1) ?? "").split("\n") : [];
  return lines.every((line) => /^[\w-]+: /.test(line)) ? lines : [];
}

export function withTrailers(message: string, trailers: readonly string[]): string {
  if (trailers.length === 0) return message;
  const gap = trailersOf(message).length > 0 ? "\n" : "\n\n";
  return `${message.trimEnd()}${gap}${trailers.join("\n")}\n`;
}
