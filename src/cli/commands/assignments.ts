import { UsageError } from "../errors.ts";

function parseValue(given: string, current: unknown): unknown {
  if (Array.isArray(current) && !given.startsWith("[")) return given.split(",").filter(Boolean);
  if (given === "" || given === "none") return null;
  if (typeof current === "boolean" && (given === "on" || given === "off")) return given === "on";
  try {
    return JSON.parse(given);
  } catch {
    return given;
  }
}

/**
 * Reads `key=value` words as changes to `current`. `schema` accepts or refuses each value, so
 * `check=true` is the shell command where `review=true` is the boolean.
 */
export function parseAssignments<Changes extends object>(
  words: readonly string[],
  current: object,
  schema: {
    readonly shape: Record<string, { safeParse(value: unknown): { success: boolean } }>;
    safeParse(value: unknown): {
      data?: Changes;
      error?: { issues: { path: PropertyKey[]; message: string }[] };
    };
  },
): Changes {
  const entries = words.map((word) => {
    const [name = "", ...parts] = word.split("=");
    const key = name.replaceAll("-", "_");
    const field = Object.hasOwn(schema.shape, key) ? schema.shape[key] : undefined;
    if (parts.length === 0 || field === undefined) {
      throw new UsageError(
        `"${word}" is not key=value with one of: ${Object.keys(schema.shape).join(", ")}.`,
      );
    }
    const given = parts.join("=");
    const value = parseValue(given, Reflect.get(current, key));
    return [key, !field.safeParse(value).success && field.safeParse(given).success ? given : value];
  });
  const { data, error } = schema.safeParse(Object.fromEntries(entries));
  if (data) return data;
  const problems = error?.issues.map(
    ({ path, message }) => `${path.map(String).join(".")}: ${message}`,
  );
  throw new UsageError(`${problems?.join("; ")}.`);
}

export function valueText(value: unknown): string {
  if (value === null) return "none";
  return typeof value === "string" ? value : JSON.stringify(value);
}
