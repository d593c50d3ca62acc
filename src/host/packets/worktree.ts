import { lstatSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { decodeText } from "../../io/decode.ts";
import type { PacketProgress, PacketState, PacketTerms } from "../../contract/jobs/index.ts";
import { DONE_FILE, PROMPT_FILE, STATUS_FILE } from "../../packets/discovery.ts";
import { readPrompt } from "../../packets/prompt.ts";
import {
  beginIteration,
  createStatus,
  isDamaged,
  readProgress,
  recordReviews,
  reviewFile,
} from "../../packets/status.ts";
import { isInside, replaceFile } from "../disk/files.ts";
import type { Mirror } from "../git/mirror.ts";
import { watchFolder } from "../disk/watch-folder.ts";

const LARGEST_FILE_BYTES = 2_000_000;
const GATHER_MS = 300;

/** Brings `STATUS.md` and `.reviews/` up to date before a worker starts. A damaged file is left. */
export function beginPacket(worktree: string, { folder, reviews }: PacketTerms): void {
  const packet = findFolder(worktree, folder);
  if (packet === undefined || lookAt(join(packet, DONE_FILE))) return;
  const before =
    readStatus(packet) ??
    createStatus(readPrompt(readFile(join(packet, PROMPT_FILE)) ?? "", basename(folder)));
  if (isDamaged(before)) return;

  for (const [index, review] of reviews.entries()) {
    const path = join(packet, reviewFile(review, index + 1));
    if (!lookAt(dirname(path))) mkdirSync(dirname(path));
    if (!lookAt(dirname(path))?.isDirectory() || lookAt(path)) continue;
    replaceFile(
      path,
      `# Step ${review.step}, ${review.type}: ${review.verdict}\n\n${review.findings}\n`,
      0o644,
    );
  }
  const status = beginIteration(recordReviews(before, reviews), new Date().toISOString());
  replaceFile(join(packet, STATUS_FILE), status, 0o644);
}

export async function readPacketState(
  mirror: Mirror,
  worktree: string,
  head: string,
  folder: string,
): Promise<PacketState> {
  const marker = await mirror.git.attempt(["cat-file", "-e", `${head}:${folder}/${DONE_FILE}`]);
  return { is_done: marker.code === 0, progress: progressIn(worktree, folder) };
}

/** Reports the ticked boxes while the agent works. Gives the function that ends the watch. */
export function watchProgress(
  worktree: string,
  folder: string,
  report: (progress: PacketProgress) => void,
): () => void {
  const packet = findFolder(worktree, folder);
  if (packet === undefined) return () => undefined;
  let reported = "";
  const gather = setTimeout(() => {
    const progress = progressIn(worktree, folder);
    if (progress && JSON.stringify(progress) !== reported) report(progress);
    reported = JSON.stringify(progress);
  }, GATHER_MS);
  const unwatch = watchFolder(packet, () => gather.refresh());
  return () => {
    unwatch();
    clearTimeout(gather);
  };
}

function progressIn(worktree: string, folder: string): PacketProgress | null {
  const packet = findFolder(worktree, folder);
  const status = (packet && readStatus(packet)) ?? "";
  return isDamaged(status) ? null : readProgress(status);
}

/** The agent may have put a link anywhere on the way, and the host must not follow it out. */
function findFolder(worktree: string, folder: string): string | undefined {
  if (!lookAt(join(worktree, folder))?.isDirectory()) return undefined;
  const real = realpathSync(join(worktree, folder));
  return isInside(realpathSync(worktree), real) ? real : undefined;
}

/** Anything there that is no readable file counts as damaged. */
function readStatus(packet: string): string | undefined {
  const path = join(packet, STATUS_FILE);
  return lookAt(path) && (readFile(path) ?? "\0");
}

function readFile(path: string): string | undefined {
  const stat = lookAt(path);
  return stat?.isFile() && stat.size <= LARGEST_FILE_BYTES
    ? decodeText(readFileSync(path))
    : undefined;
}

function lookAt(path: string) {
  return lstatSync(path, { throwIfNoEntry: false });
}
