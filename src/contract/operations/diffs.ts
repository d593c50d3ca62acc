import * as z from "zod";
import { Cursor, Reference, rawText, TaskRef } from "../fields.ts";
import { Pending } from "../holds.ts";
import { DiffSide, FileImage, FileList, FilePatch } from "../jobs/index.ts";
import { operation } from "../operation.ts";
import { PERSON_ROLES } from "../roles.ts";

const DIFF_READERS = [...PERSON_ROLES, "tech_lead"] as const;

const Comparison = z.strictObject({
  task: TaskRef,
  sha: Reference.optional().describe("One of the task's commits. Default: the newest"),
  since: Reference.optional().describe(
    "Another of its commits. Shows only what the task has changed since, even across a rebase",
  ),
});
const OneFile = Comparison.extend({
  path: rawText(4_096).min(1, "must not be empty").describe("As `list_diff_files` gives it"),
});
const Shown = z.object({ sha: z.string() });

export const getDiff = operation({
  name: "get_diff",
  summary:
    "Show the diff of a task's newest submitted commit, or of an earlier one. If it is too large, the largest files are left out and named in `omitted`.",
  roles: DIFF_READERS,
  effect: "read",
  input: z.strictObject({ task: TaskRef, sha: Reference.optional() }),
  output: z.union([
    Shown.extend({ diff: z.string(), truncated: z.boolean(), omitted: z.array(z.string()) }),
    Pending,
  ]),
});

export const listDiffFiles = operation({
  name: "list_diff_files",
  summary: "List every file that a task's commit changes, with its added and removed lines.",
  roles: DIFF_READERS,
  effect: "read",
  input: Comparison.extend({
    cursor: Cursor.regex(/^\d{1,9}$/, "must be the next_cursor of the page before").optional(),
  }),
  output: z.union([
    Shown.extend({ ...FileList.shape, next_cursor: z.string().nullable() }),
    Pending,
  ]),
});

export const getFileDiff = operation({
  name: "get_file_diff",
  summary: "Show the diff of one file of a task's commit, with the file's old text.",
  roles: DIFF_READERS,
  effect: "read",
  input: OneFile,
  output: z.union([Shown.extend(FilePatch.shape), Pending]),
});

export const getDiffImage = operation({
  name: "get_diff_image",
  summary: "Get a changed image in base64, as it was before or after a task's commit.",
  roles: PERSON_ROLES,
  effect: "read",
  isPlumbing: true,
  input: OneFile.extend({ side: DiffSide }),
  output: z.union([Shown.extend(FileImage.shape), Pending]),
});
