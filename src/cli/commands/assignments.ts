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

function parseValue(given: string, current: unknown): unknown {
  const isCleared = given === "" || given === "none";
  const value = parseJson(given);
  if (Array.isArray(current) && !Array.isArray(value)) return isCleared ? [] : splitList(given);
  if (typeof current === "boolean" && (given === "on" || given === "off")) return given === "on";
  return isCleared ? null : value;
}

/**
 * Reads `key=value` words as changes to `current`. `schema` accepts or refuses each value, so
 * `check=true` is the shell command where `review=true` is the boolean.
 */
export function parseAssignments<Schema extends z.ZodObject>(
  words: readonly string[],
  current: object,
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
    const value = parseValue(given, Reflect.get(current, key));
    return [key, !field.safeParse(value).success && field.safeParse(given).success ? given : value];
  });
  const parsed = schema.safeParse(Object.fromEntries(entries), {
    reportInput: true,
    error: plainIssue,
  });
  if (parsed.success) return parsed.data;
  throw new UsageError(parsed.error.issues.map((issue) => inWords(describeIssue(issue))).join(" "));
}

function valueText(value: unknown): string {
  if (Array.isArray(value)) return value.join(", ") || "none";
  if (value === null) return "none";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Each value is written as it would be typed. */
export function valueTable(values: object, keys: readonly string[]): string {
  return table(keys.map((key) => [key, valueText(Reflect.get(values, key))]));
}
