import { inWords } from "../../contract/phrase.ts";
import type * as z from "zod";
import { splitList } from "../../client/format.ts";
import { plainIssue } from "../../contract/issues.ts";
import { describeIssue } from "../../contract/parse.ts";
import { UsageError } from "../errors.ts";
import { table } from "../terminal/layout.ts";

function parseJson(given: string): unknown {
  try {
    return JSON.parse(given);
  } catch {
    return given;
  }
}

function accepts(field: z.ZodType, value: unknown): boolean {
  return field.safeParse(value).success;
}

function parseValue(given: string, field: z.ZodType): unknown {
  const isList = accepts(field, []) || accepts(field, splitList(given));
  // An empty list is a value of its own: as `network`, it allows no host at all.
  if (given === "" || given === "none") return isList && !accepts(field, null) ? [] : null;
  if (accepts(field, true) && (given === "on" || given === "off")) return given === "on";
  const value = parseJson(given);
  return isList && !Array.isArray(value) ? splitList(given) : value;
}

/**
 * Reads `key=value` words. `schema` accepts or refuses each value, so
 * `check=true` is the shell command where `review=true` is the boolean.
 */
export function parseAssignments<Schema extends z.ZodObject>(
  words: readonly string[],
  schema: Schema,
): z.output<Schema> {
  const entries = words.map((word) => {
    const [name = "", ...parts] = word.split("=");
    const key = name.replaceAll("-", "_");
    if (parts.length === 0 || !Object.hasOwn(schema.shape, key)) {
      const keys = Object.keys(schema.shape).join(", ");
      throw new UsageError(`"${word}" is not key=value with one of: ${keys}.`);
    }
    const field: z.ZodType = schema.shape[key];
    const given = parts.join("=");
    const value = parseValue(given, field);
    return [key, !accepts(field, value) && accepts(field, given) ? given : value];
  });
  const parsed = schema.safeParse(Object.fromEntries(entries), {
    reportInput: true,
    error: plainIssue,
  });
  if (parsed.success) return parsed.data;
  throw new UsageError(parsed.error.issues.map((issue) => inWords(describeIssue(issue))).join(" "));
}

function valueText(value: unknown, field: z.ZodType): string {
  if (Array.isArray(value)) return value.join(", ") || (accepts(field, null) ? "[]" : "none");
  if (value === null) return "none";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Each value is written as it would be typed. */
export function valueTable(values: object, { shape }: z.ZodObject, shown: object = shape): string {
  return table(
    Object.keys(shown).map((key) => [key, valueText(Reflect.get(values, key), shape[key])]),
  );
}
