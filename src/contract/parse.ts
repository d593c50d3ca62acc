import { type Phrase, phrase } from "./phrase.ts";
import type * as z from "zod";
import { plainIssue } from "./issues.ts";
import { LIMITS, theLimit } from "./limits.ts";
import { Refusal } from "./refusal.ts";

const ISSUES_SHOWN = 5;

/** Reads a caller's JSON against a schema, or refuses with what is wrong and where. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  json: string,
): z.output<Schema> {
  const value = parseJson(json.trim() === "" ? "{}" : json);
  const parsed = schema.safeParse(value, { reportInput: true, error: plainIssue });
  if (parsed.success) return parsed.data;

  const problems = parsed.error.issues
    .slice(0, ISSUES_SHOWN)
    .flatMap((issue) => [" ", ...describeIssue(issue)]);
  throw new Refusal("invalid_input", problems.slice(1), { stage: "validation" });
}

function parseJson(json: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw new Refusal("invalid_input", `The input is not JSON. ${(error as Error).message}.`);
  }
  if (isDeeperThan(value, LIMITS.json_depth)) {
    const message = phrase`The input nests deeper than ${theLimit("json_depth")}.`;
    throw new Refusal("invalid_input", message);
  }
  return value;
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((each) => isDeeperThan(each, depth - 1));
}

/** The keys and choices that a complaint lists are names too. */
function withNames(text: string): Phrase {
  return text
    .split(/\b([a-z]+(?:_[a-z]+)+)\b/)
    .map((part, at) => (at % 2 === 1 ? { name: part } : part));
}

/** One fault of an input, as a sentence that names its field. */
export function describeIssue(issue: z.core.$ZodIssue): Phrase {
  const field = [
    issue.path.length === 0 ? "The input" : { name: issue.path.join(".").slice(0, 100) },
  ];
  if (issue.code === "unrecognized_keys") {
    const keys = withNames(issue.keys.join(", ").slice(0, 200));
    return phrase`${field} has no argument named ${keys}; remove it or check its spelling.`;
  }
  if (issue.input === undefined && issue.path.length > 0) return phrase`${field} is required.`;
  if (issue.message.startsWith("must")) return phrase`${field} ${withNames(issue.message)}.`;
  return phrase`${field}: ${withNames(issue.message)}.`;
}
