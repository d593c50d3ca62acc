import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { LaunchSpec, Place, WorktreePlace } from "../../contract/jobs/index.ts";
import { replaceFile } from "../disk/files.ts";
import { removeFolder } from "../disk/trees.ts";
import { type Checkout, createCheckout, openCheckout, showBase } from "../git/checkout.ts";
import { diffText } from "../git/diff.ts";
import { findMergeBase } from "../git/history.ts";
import { openMirror } from "../git/mirror.ts";
import { joinNul, splitNul } from "../git/run.ts";
import { readStatus } from "../git/status.ts";
import { takeUntoldEdits } from "../git/task-record.ts";
import { type Arrival, enterWorktree } from "../git/worktree.ts";
import type { JobContext } from "../jobs/context.ts";
import { prepareWorktree } from "./prepare.ts";

const REVIEW_DIFF = ".git/sluice/change.diff";
const REVIEW_DIFF_CHARS = 30_000_000;
const AGENT_FILES = [
  "**/CLAUDE.md",
  "**/CLAUDE.local.md",
  "**/AGENTS.md",
  "**/AGENTS.override.md",
  "**/GEMINI.md",
  ".mcp.json",
  "**/.claude",
  "**/.codex",
  "**/.gemini",
  "**/.agents",
].flatMap((glob) => [`:(glob,icase)${glob}`, `:(glob,icase)${glob}/**`]);

/** Where a launch runs. It is kept on disk, for a host that restarts before the launch ends. */
export interface Entered extends Partial<Arrival> {
  readonly cwd: string;
  readonly port: number;
  readonly mirror?: string;

  /** The commit to which a read-only launch's worktree goes back. */
  readonly restore_to?: string;
  readonly notice?: string;
}

/** Named after its launch, so that a restarted host does not sweep it away. */
function throwawayFolder(context: JobContext): string {
  return join(context.paths.scratch, `${context.key}.${randomUUID().slice(0, 8)}`);
}

export function enterPlace(context: JobContext, spec: LaunchSpec): Promise<Entered> {
  const { place } = spec;
  switch (place.kind) {
    case "worktree":
      return enterTaskWorktree(context, place, spec.permission_mode === "plan");
    case "checkout":
      return enterThrowaway(context, place);
    case "folder":
      return enterFolder(context, place);
  }
}

async function enterTaskWorktree(context: JobContext, place: WorktreePlace, isReadOnly: boolean) {
  const mirror = await openMirror(context, place.repository);
  const { checkout, notices, isNew, ...arrival } = await enterWorktree(mirror, place);
  const port = context.ports.reserve(place.task);
  const start = { port, baseSha: arrival.base_sha, isNew, isReadOnly };
  notices.push(...(await prepareWorktree(mirror, checkout, place, start)));
  if (!isReadOnly) notices.push(...takeUntoldEdits(context.paths, place.task));
  if (place.packet && isReadOnly) await showStep(checkout, place.packet.baseline, place.base);
  else if (place.packet)
    (await import("../packets/worktree.ts")).beginPacket(checkout.folder, place.packet);
  // Unfinished work from an earlier launch could not be told from this one's, so it all stays.
  const status = isReadOnly ? await readStatus(checkout) : undefined;
  return {
    cwd: checkout.folder,
    port,
    mirror: mirror.folder,
    ...arrival,
    restore_to: status && !status.isDirty ? status.head : undefined,
    notice: notices.join("\n") || undefined,
  };
}

/** For the reviewer of a packet's step. With no usable baseline, it sees the whole packet. */
async function showStep({ git, folder }: Checkout, baseline: string | null, base: string) {
  const diff = (range: string) =>
    git.attempt(["diff", "--no-ext-diff", "--no-color", range, "--"], {
      maxChars: REVIEW_DIFF_CHARS,
    });
  const step = baseline === null ? undefined : await diff(`${baseline}..HEAD`);
  const { stdout } = step?.code === 0 ? step : await diff(`origin/${base}...HEAD`);
  // The agent has had this folder, so a link in its place is removed rather than followed.
  await removeFolder(join(folder, ".git", "sluice"));
  replaceFile(join(folder, REVIEW_DIFF), stdout, 0o644);
}

async function enterThrowaway(context: JobContext, place: Extract<Place, { kind: "checkout" }>) {
  const mirror = await openMirror(context, place.repository);
  const baseSha = await mirror.requireTip(place.base);
  for (const commit of [place.commit ?? [], place.others ?? []].flat())
    await mirror.require(commit);
  const sha = place.commit?.sha ?? baseSha;
  const checkout = await createCheckout(mirror, {
    folder: throwawayFolder(context),
    sha,
    base: { branch: place.base, sha: baseSha },
  });

  if (place.commit) {
    const from = place.judged_from ?? (await findMergeBase(mirror, baseSha, sha));
    const { diff } = await diffText(mirror, { from, to: sha, maxChars: REVIEW_DIFF_CHARS });
    replaceFile(join(checkout.folder, REVIEW_DIFF), diff, 0o644);
    await restoreAgentFiles(checkout, baseSha, sha);
  }
  return {
    cwd: checkout.folder,
    base_sha: baseSha,
    mirror: mirror.folder,
    port: context.ports.reserve(context.key),
  };
}

/** The commit under review must not instruct or configure its own reviewer. */
async function restoreAgentFiles({ git }: Checkout, baseSha: string, sha: string): Promise<void> {
  const listing = ["diff-tree", "-r", "-z", "--name-only", baseSha, sha, "--", ...AGENT_FILES];
  const changed = splitNul(await git(listing));
  if (changed.length === 0) return;
  await git(["restore", `--source=${baseSha}`, "--pathspec-from-file=-", "--pathspec-file-nul"], {
    input: joinNul(changed.map((path) => `:(literal)${path}`)),
  });
}

async function enterFolder(context: JobContext, place: Extract<Place, { kind: "folder" }>) {
  const cwd = join(context.paths.folders, place.folder);
  const port = context.ports.reserve(context.key);
  if (place.source === null) {
    mkdirSync(cwd, { recursive: true });
    return { cwd, port };
  }
  const { repository, base } = place.source;
  const mirror = await openMirror(context, repository);
  const sha = await mirror.requireTip(base);
  const checkout = existsSync(cwd)
    ? openCheckout(mirror, cwd)
    : await createCheckout(mirror, { folder: cwd, sha, branch: base });
  // It follows each new tip of the base, as long as that disturbs nothing done in it.
  await mirror.remember(`offered ${sha} to ${cwd}`, async () => {
    await showBase(checkout, base, sha);
    return (await checkout.git.attempt(["merge", "--quiet", "--ff-only", sha])).stdout;
  });
  return { cwd, port, base_sha: sha, mirror: mirror.folder };
}
