import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, relative } from "node:path";
import { Repository } from "../../contract/jobs/index.ts";
import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { waitAwake } from "../machine/awake-time.ts";
import { listFolder, readText } from "../disk/files.ts";
import { isDiskFull, SetupError } from "../wording/host-error.ts";
import type { JobContext } from "../jobs/context.ts";
import { type Mirror, mirrorFolder, openMirror } from "./mirror.ts";

const DAMAGE =
  /corrupt|bad (object|config|tree|ref)|is empty|unable to (read|parse|unpack|resolve)|could not (read|parse)|missing (blob|tree|commit)|packed-refs|invalid (sha1|object)|broken|necessary objects|inflate|packfile|not a (valid|tree) object|index file .* is too small/i;
const OBJECT_FILE = /objects\/(?:[0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+)/g;

/** Git holds a ref's lock for milliseconds. */
const LOCK_HELD_MS = 2 * SECOND_MS;
const OVERHAUL_EVERY_MS = MINUTE_MS;
const MOST_ROUNDS = 10;

const overhauledAt = new Map<string, number>();

/** Does the work. If that fails in the way of a damaged mirror, mends it and tries once more. */
export async function withMending<Value>(
  context: JobContext,
  repository: Repository,
  work: () => Promise<Value>,
): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    context.signal.throwIfAborted();
    const folder = mirrorFolder(context, repository);
    const complaint = messageOf(error);
    if (error instanceof SetupError || isDiskFull(complaint) || !existsSync(folder)) throw error;

    if (complaint.includes(".lock") && (await removeStaleLocks(folder))) return work();
    const isDue = Date.now() - (overhauledAt.get(folder) ?? 0) > OVERHAUL_EVERY_MS;
    if (
      !DAMAGE.test(complaint) ||
      /read (username|password|from remote)/i.test(complaint) ||
      !isDue
    )
      throw error;
    overhauledAt.set(folder, Date.now());
    if (complaint.includes("bad config")) rmSync(join(folder, "config"));
    const mirror = await openMirror(context, repository);
    await mirror.overhaul(() => overhaul(mirror));
    return work();
  }
}

function listFiles(folder: string): string[] {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return names.map((name) => join(folder, name)).filter((path) => statOf(path)?.isFile());
}

function statOf(path: string): Stats | undefined {
  return statSync(path, { throwIfNoEntry: false });
}

async function removeStaleLocks(folder: string): Promise<boolean> {
  const files = [
    ...listFiles(join(folder, "refs")),
    ...listFolder(folder).map((name) => join(folder, name)),
  ];
  const locks = files.filter((path) => path.endsWith(".lock"));
  if (locks.length === 0) return false;
  const seenAt = Date.now();
  await waitAwake(LOCK_HELD_MS);
  for (const lock of locks)
    if ((statOf(lock)?.ctimeMs ?? Infinity) <= seenAt) rmSync(lock, { force: true });
  return true;
}

/** Worktrees borrow its objects, so it is mended in place: what is unsound goes, and is fetched again. */
async function overhaul(mirror: Mirror): Promise<void> {
  const { git, folder } = mirror;
  const aside = join(folder, "damaged", String(Date.now()));
  mkdirSync(aside, { recursive: true });
  const refs = readRefs(folder);
  writeFileSync(join(aside, "refs.txt"), [...refs].map(([ref, sha]) => `${sha} ${ref}\n`).join(""));

  for (let round = 0; round < MOST_ROUNDS; round++) {
    const { stderr } = await git.attempt(["fsck", "--no-dangling", "--no-progress"]);
    const named = [...new Set(stderr.match(OBJECT_FILE))].map((name) => join(folder, name));
    const unsound = named
      .flatMap((path) => [path, `${path}.pack`, `${path}.idx`])
      .filter(existsSync);
    if (unsound.length === 0) break;
    for (const path of unsound)
      renameSync(path, join(aside, relative(folder, path).replaceAll("/", "-")));
  }

  // A ref that leads to a missing object stops every fetch.
  rmSync(join(folder, "packed-refs"), { force: true });
  for (const path of listFiles(join(folder, "refs"))) rmSync(path);
  try {
    await git([
      "fetch",
      "--quiet",
      "--refetch",
      "--update-shallow",
      "origin",
      "+refs/heads/*:refs/sluice/refetched/*",
    ]);
  } finally {
    for (const [ref, sha] of refs) {
      const walk = await git.attempt(["rev-list", "--objects", "--quiet", sha, "--not", "--all"]);
      if (walk.code === 0) await git(["update-ref", ref, sha]);
    }
  }
}

/** Read from the files, since git refuses to list refs when one of them is damaged. */
function readRefs(folder: string): Map<string, string> {
  const loose = listFiles(join(folder, "refs")).map(
    (path) => `${readText(path)?.trim()} ${relative(folder, path)}`,
  );
  const lines = [readText(join(folder, "packed-refs")), ...loose].join("\n");
  const sound = [...lines.matchAll(/^([0-9a-f]{40,64}) (refs\/\S+)(?<!\.lock)$/gm)];
  return new Map(sound.map(([, sha = "", ref = ""]) => [ref, sha]));
}
