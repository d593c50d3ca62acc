import { redact } from "../../contract/redact.ts";
import { type Scan, scanObjects } from "../secrets/objects.ts";
import { listChanges } from "./diff.ts";
import { type Screening, sizeFlaw } from "./flaw.ts";
import { type Fork, ownRange } from "./fork.ts";
import { commit, listCommits, treeOf } from "./history.ts";
import { describeCommits } from "./messages.ts";
import type { Mirror } from "./mirror.ts";
import { splitLines, splitNul } from "./run.ts";

/** A head on its way to the remote. */
export interface Outgoing extends Screening {
  readonly fork: Fork;
  /** The remote has this commit already. */
  readonly synced: string | null;
}

function unpublishedRange({ fork, synced }: Outgoing): string[] {
  return [...ownRange(fork), ...(synced === null ? [] : [synced])];
}

/**
 * Whether the commits that are not pushed yet hold a secret or a huge file that the head's own
 * files do not show: in a message, a name, or a file that was later changed.
 */
export async function hasUnfitHistory(mirror: Mirror, outgoing: Outgoing): Promise<boolean> {
  const { fork, known, cleared } = outgoing;
  const listing = ["rev-list", "--objects", "--no-object-names", ...unpublishedRange(outgoing)];
  const ids = splitLines(await mirror.remember(listing.join(" "), () => mirror.git(listing)));
  const scans = [...(await scanObjects(mirror, ids, known))];
  const idsOf = ([id, scan]: [string, Scan]) =>
    [...scan.secrets, sizeFlaw("", id, scan) ?? []].flat().map((each) => each.id);
  const commits = scans.filter(([, { type }]) => type === "commit");
  if (commits.flatMap(idsOf).some((id) => !cleared.includes(id))) return true;
  if (commits.length <= 1) return false;

  const changed = await mirror.git([
    "log",
    "-z",
    "--format=",
    "--name-only",
    ...unpublishedRange(outgoing),
  ]);
  const final = await listChanges(mirror, fork.sha, fork.head);
  const isGone = (path: string) => !final.some((each) => each.path === path);
  if (splitNul(changed).some((path) => outgoing.copied.includes(path) && isGone(path))) return true;

  const finalBlobs = new Set(final.map(({ blob }) => blob));
  const shown = new Set([...cleared, ...scans.filter(([id]) => finalBlobs.has(id)).flatMap(idsOf)]);
  return scans.flatMap(idsOf).some((id) => !shown.has(id));
}

/** Makes the commits that are not pushed yet into one, which holds only what the head's files do. */
async function fold(mirror: Mirror, outgoing: Outgoing): Promise<string> {
  const { fork, known } = outgoing;
  const commits = await listCommits(mirror, unpublishedRange(outgoing));
  if (commits.length === 0) return fork.head;
  const own = new Set(commits.map(({ sha }) => sha));
  const parents = [...new Set(commits.flatMap((each) => each.parents))].filter(
    (sha) => !own.has(sha),
  );
  const message = redact(await describeCommits(mirror, commits, fork.sha, fork.head), known);
  return commit(mirror, {
    tree: await treeOf(mirror, fork.head),
    parents,
    message: `${message}\n`,
  });
}

export async function needsSigning(mirror: Mirror, outgoing: Outgoing): Promise<boolean> {
  if (!mirror.user.committer.signs) return false;
  const headers = await mirror.git(["rev-list", "--header", ...unpublishedRange(outgoing)]);
  return splitNul(headers).some((each) => !/^gpgsig/m.test(each));
}

/** Makes the commits that are not pushed yet again, as they were, but signed. */
async function sign(mirror: Mirror, outgoing: Outgoing): Promise<string> {
  const signed = new Map<string, string>();
  for (const each of await listCommits(mirror, unpublishedRange(outgoing))) {
    const parents = each.parents.map((parent) => signed.get(parent) ?? parent);
    signed.set(each.sha, await commit(mirror, { ...each, parents }));
  }
  return signed.get(outgoing.fork.head) ?? outgoing.fork.head;
}

/** Gives a commit with the head's files, and a history that is fit to publish. */
export async function seal(
  mirror: Mirror,
  outgoing: Outgoing,
  mustFold: boolean,
): Promise<{ sha: string; isFolded: boolean }> {
  if (mustFold || (await hasUnfitHistory(mirror, outgoing))) {
    const sha = await fold(mirror, outgoing);
    return { sha, isFolded: sha !== outgoing.fork.head };
  }
  const sha = (await needsSigning(mirror, outgoing))
    ? await sign(mirror, outgoing)
    : outgoing.fork.head;
  return { sha, isFolded: false };
}
