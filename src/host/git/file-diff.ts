import type { DiffSide, FileImage, FilePatch } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { redactLines } from "../secrets/redact-lines.ts";
import { type Change, GITLINK_MODE } from "./diff.ts";
import type { Mirror } from "./mirror.ts";
import { type GitOptions, gitFailure } from "./run.ts";

/** The user's own settings must not change the format that the dashboard parses. */
const BLOB_DIFF = [
  "-c",
  "diff.suppressBlankEmpty=false",
  "diff",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
  "--unified=3",
];

/** A side that has no file, or has a submodule, reads as empty. */
async function blobOf(mirror: Mirror, change: Change, side: DiffSide): Promise<string> {
  const [mode, blob] =
    side === "old" ? [change.old_mode, change.old_blob] : [change.mode, change.blob];
  if (Number(mode) !== 0 && mode !== GITLINK_MODE) return blob;
  return mirror.remember("empty blob", () =>
    mirror.git(["hash-object", "-w", "--stdin"], { input: "" }),
  );
}

/** Null if git prints more than `maxChars`. */
async function outputWithin(
  mirror: Mirror,
  args: readonly string[],
  options: GitOptions,
): Promise<string | null> {
  const ran = await mirror.git.attempt(args, options);
  if (ran.truncated) return null;
  if (ran.code !== 0) throw gitFailure(args, ran);
  return ran.stdout;
}

async function readHunks(mirror: Mirror, blobs: readonly string[]): Promise<string | null> {
  const maxChars = LIMITS.diff_chars;
  const output = await outputWithin(mirror, [...BLOB_DIFF, ...blobs], { maxChars });
  if (output === null) return null;
  const start = output.indexOf("\n@@ ");
  const hunks = start < 0 ? "" : redactLines(output.slice(start + 1), { isPatch: true });
  return hunks.length > maxChars ? null : hunks;
}

async function readText(mirror: Mirror, blob: string, maxChars: number): Promise<string | null> {
  const output = await outputWithin(mirror, ["cat-file", "blob", blob], { maxChars });
  const text = output === null ? null : redactLines(output);
  return text !== null && text.length <= maxChars ? text : null;
}

/** Blobs are compared by id, so no name has to survive as an argument. */
export async function readFilePatch(mirror: Mirror, change: Change): Promise<FilePatch> {
  const blobs = [await blobOf(mirror, change, "old"), await blobOf(mirror, change, "new")] as const;
  const [patch, sizes] = await Promise.all([
    readHunks(mirror, blobs),
    mirror.git(["cat-file", "--batch-check=%(objectsize)"], { input: `${blobs.join("\n")}\n` }),
  ]);
  const [old_bytes = 0, bytes = 0] = sizes.split("\n").map(Number);
  const old_text = patch
    ? await readText(mirror, blobs[0], LIMITS.diff_chars - patch.length)
    : null;
  return { patch, old_text, old_bytes, bytes };
}

export async function readImage(
  mirror: Mirror,
  change: Change,
  side: DiffSide,
): Promise<FileImage> {
  const args = ["cat-file", "blob", await blobOf(mirror, change, side)];
  const options = { encoding: "latin1", maxChars: LIMITS.diff_image_bytes } as const;
  const bytes = await outputWithin(mirror, args, options);
  if (bytes === null) return { base64: null };
  // An SVG is text, and must not give away what its diff hides.
  const shown = bytes.includes("\0") ? bytes : redactLines(bytes);
  return { base64: Buffer.from(shown, "latin1").toString("base64") };
}
