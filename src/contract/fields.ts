import * as z from "zod";
import { LIMITS } from "./limits.ts";

/** Any text up to a size. NUL is refused: no shell, environment or git argument can carry it. */
export function rawText(maxChars: number): z.ZodString {
  return z
    .string()
    .max(maxChars, `must be at most ${maxChars} characters`)
    .refine((value) => !value.includes("\0"), "must not contain a NUL character")
    .overwrite((value) => value.toWellFormed());
}

/** Trimmed, and not empty. */
export function text(maxChars: number): z.ZodString {
  return rawText(maxChars).trim().min(1, "must not be empty");
}

/** A `text` of one line. */
export function line(maxChars: number): z.ZodString {
  return text(maxChars).refine((value) => !/\p{Cc}/u.test(value), "must be one line of plain text");
}

export function listOf<Entry extends z.ZodType>(entry: Entry): z.ZodArray<Entry> {
  return z
    .array(entry)
    .max(LIMITS.list_entries, `must have at most ${LIMITS.list_entries} entries`);
}

export function pageSize(fallback: number, max: number = LIMITS.page_entries) {
  return z.number().int().min(1).max(max).default(fallback);
}

export const Name = line(LIMITS.name_chars);
export const Reference = line(LIMITS.reference_chars);
export const TaskRef = Reference.describe("A task's name, project/name, id, id prefix or #PR");
export const SessionRef = Reference.describe("A task, chat or lead: its name, id or id prefix");
export const ProjectRef = Reference.describe("A project's name or id");
export const SeenCommit = Reference.regex(/^[0-9a-f]{4,64}$/, "must be a commit's id, or its start")
  .optional()
  .describe("The commit that you looked at. If the task has moved on, the call is refused");
export const Message = text(LIMITS.message_chars);
export const Prompt = text(LIMITS.prompt_chars);
export const Glob = line(LIMITS.glob_chars);
/** A scope that leads outside would match no file, and so fail every commit. */
export const InnerGlob = Glob.refine(
  (glob) => !/^\.\.(\/|$)/.test(glob),
  "must lie inside the repository, such as src/**",
);
export const Cursor = line(LIMITS.reference_chars);

export const IsNew = z
  .boolean()
  .optional()
  .describe("Refuse a name that is in use, instead of replacing what has it");

export const Priority = z.enum(["urgent", "blocking", "normal", "background"]);
export type Priority = z.infer<typeof Priority>;

export const ModelRole = z.enum(["plan", "implement", "review", "scope"]);
export type ModelRole = z.infer<typeof ModelRole>;

export const ModelName = line(200).regex(
  /^[^/-][^/]*(\/[^-].*)?$/,
  "must be profile or profile/model",
);

export const Model = z
  .union([ModelName, z.partialRecord(ModelRole, ModelName)])
  .describe("`profile` or `profile/model`, or one for each of plan, implement, review and scope");
export type Model = z.infer<typeof Model>;

export const TimeZone = line(100).refine(isTimeZone, "must be a time zone such as Europe/Oslo");

function isTimeZone(timeZone: string): boolean {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).format(0) !== "";
  } catch {
    return false;
  }
}

export const Nothing = z.strictObject({});
export const Done = z.object({ ok: z.literal(true) });
