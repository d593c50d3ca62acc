import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { LaunchSpec, Place, WorktreePlace } from "../../contract/jobs/index.ts";
import { type Environment, portEnvironment } from "../isolation/environment.ts";
import { removeFolder, replaceFile } from "../disk/files.ts";
import { type Checkout, createCheckout, openCheckout, showBase } from "../git/checkout.ts";
import { copyFiles, listMaskedValues } from "../git/copied-files.ts";
import { diffText } from "../git/diff.ts";
import { findMergeBase } from "../git/history.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { joinNul, splitNul } from "../git/run.ts";
import { describeOverlooked, overlookSetup } from "../git/setup-output.ts";
import { readStatus } from "../git/status.ts";
import { findTaskRecord, updateTaskRecord } from "../git/task-record.ts";
import { type Arrival, enterWorktree } from "../git/worktree.ts";
import { SetupError } from "../wording/host-error.ts";
import type { JobContext } from "../jobs/context.ts";
import { runStep } from "../jobs/prepare.ts";
import { shorten } from "../wording/text.ts";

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
  const { checkout, notices, ...arrival } = await enterWorktree(mirror, place);
  const port = context.ports.reserve(place.task);
  if (!findTaskRecord(context.paths, place.task)?.is_prepared) {
    const env = { ...portEnvironment(port), SLUICE_BASE_SHA: arrival.base_sha };
    notices.push(...(await prepare(mirror, checkout, place, env)));
  }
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

/** Gives what the agent must be told of it. */
async function prepare(
  mirror: Mirror,
  checkout: Checkout,
  { task, preparation }: WorktreePlace,
  env: Environment,
): Promise<string[]> {
  const { context } = mirror;
  const { setup: command, timeout_ms: timeoutMs, copy } = preparation;
  await copyFiles(mirror, checkout, copy);
  let failure: unknown;

  async function run(script: string): Promise<void> {
    const masked = await listMaskedValues(mirror, copy);
    const { passed, log } = await runStep(context, checkout, {
      command: script,
      timeoutMs,
      env,
      masked,
    });
    if (passed) return;
    throw new SetupError(
      `The project's setup failed. Mend it, or change it: ${shorten(script, 300)}\n${shorten(log, 3_000)}`,
    );
  }
  // What a failed run wrote is no more the agent's work than what a good one did.
  const attempt =
    command === null
      ? undefined
      : () => run(command).catch((error: unknown) => void (failure = error));
  const setup = await overlookSetup(checkout, findTaskRecord(context.paths, task)?.setup, attempt);
  updateTaskRecord(context.paths, task, { is_prepared: failure === undefined, setup });
  if (failure !== undefined) throw failure;
  return describeOverlooked(setup);
}

async function enterThrowaway(context: JobContext, place: Extract<Place, { kind: "checkout" }>) {
  const mirror = await openMirror(context, place.repository);
  const baseSha = await mirror.requireTip(place.base);
  if (place.commit) await mirror.require(place.commit);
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
