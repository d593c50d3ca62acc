import * as z from "zod";
import { Sha } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { ChangedFile, Commit, Paths, Repository } from "./repository.ts";

export const DiffFile = ChangedFile.omit({ bytes: true }).extend({
  /** As git writes them, such as 100644. A side that does not exist has zeros for both. */
  old_mode: z.string(),
  mode: z.string(),
  old_blob: z.string(),
  blob: z.string(),
  lines_added: z.number(),
  lines_removed: z.number(),
  is_binary: z.boolean(),
  /** The earlier commit conflicts with the newer base here, so the old side has conflict markers. */
  had_conflict: z.boolean(),
});
export type DiffFile = z.infer<typeof DiffFile>;

export const FileList = z.object({
  files: z.array(DiffFile).max(LIMITS.diff_page_files),
  total: z.number(),
});
export type FileList = z.infer<typeof FileList>;

export const FilePatch = z.object({
  /** Its hunks, with no header. Null if they are too large to show. */
  patch: z.string().max(LIMITS.diff_chars).nullable(),
  /** The whole old file, for more context. Null if it is not text, or does not fit beside them. */
  old_text: z.string().max(LIMITS.diff_chars).nullable(),
  old_bytes: z.number(),
  bytes: z.number(),
});
export type FilePatch = z.infer<typeof FilePatch>;

/** Null if it is too large to show. */
export const FileImage = z.object({ base64: z.string().nullable() });
export type FileImage = z.infer<typeof FileImage>;

export const DiffSide = z.enum(["old", "new"]);
export type DiffSide = z.infer<typeof DiffSide>;

const WantedPart = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("files"), offset: z.number() }),
  z.object({ kind: z.literal("file"), path: z.string() }),
  z.object({ kind: z.literal("image"), path: z.string(), side: DiffSide }),
]);
export type WantedPart = z.infer<typeof WantedPart>;

const FoundPart = z.discriminatedUnion("kind", [
  FileList.extend({ kind: z.literal("files") }),
  FilePatch.extend({ kind: z.literal("file") }),
  FileImage.extend({ kind: z.literal("image") }),
  z.object({ kind: z.literal("missing"), what: z.enum(["commit", "file"]) }),
]);
export type FoundPart = z.infer<typeof FoundPart>;

/** The diff of a commit against the commit `from`: one part of it, or else all that fits. */
export const DiffSpec = z.object({
  kind: z.literal("diff"),
  repository: Repository,
  from: Sha,
  commit: Commit,
  /** An earlier version of the same change, to compare with instead. */
  since: z.object({ from: Sha, commit: Commit }).optional(),
  part: WantedPart.optional(),
});
export const DiffResult = z.object({
  kind: z.literal("diff"),
  diff: z.string().max(LIMITS.diff_chars),
  truncated: z.boolean(),
  omitted: Paths.optional(),
  part: FoundPart.optional(),
});
