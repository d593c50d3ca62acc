import type { Finding } from "../../../contract/views/tasks.ts";

const SIGNATURE_CHARS = 500;

// oxlint-disable-next-line no-control-regex -- colour codes begin with the escape character
const COLOUR = /\u001b\[[0-9;?]*[A-Za-z]/g;
const TIMESTAMP =
  /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d:\d\d:\d\d(?:\.\d+)?\b/g;
const DURATION = /[([]?\b\d{1,9}(?:\.\d{1,9})? ?(?:ms|µs|ns|s|secs?|seconds?|m|min)\b[)\]]?/g;
const COMMIT = /\b(?=[0-9a-f]{0,39}\d)[0-9a-f]{7,64}\b/g;

/** Node's runner and ESLint put their ✖ before a heading and a total too, which name no test. */
const FAILING_TEST =
  /^(?:(?:--- )?FAIL(?:ED)?\b:?|[×✗✕]|✖(?! failing tests| \d+ problem)|not ok \d+ -) ?(.*)/;
const ERROR = /error|\bfail|\bpanic|\bfatal|exception/i;
const RUNNER_EXIT =
  /exit(?:ed)? (?:with )?(?:code|status)|^npm (?:ERR!|error)|ELIFECYCLE|^make: \*\*\*/i;

/** Leaves out what differs between two runs of the same failure. */
function normalize(line: string): string {
  const stable = line.replace(COLOUR, "").replace(TIMESTAMP, "").replace(DURATION, "");
  return stable.replace(COMMIT, "").replace(/\s+/g, " ").trim();
}

function sortedSet(parts: readonly string[]): string {
  return [...new Set(parts)].sort().join(" | ");
}

export function stripColour(log: string): string {
  return log.replace(COLOUR, "");
}

/** The failing tests, or else the first error. Null when the log shows neither. */
export function failureOf(log: string | null): string | null {
  const lines = (log ?? "").split("\n").map(normalize);
  const tests = lines.flatMap((line) => FAILING_TEST.exec(line)?.[1] ?? []);
  if (tests.length > 0) return sortedSet(tests);
  return lines.find((line) => ERROR.test(line) && !RUNNER_EXIT.test(line)) ?? null;
}

export function ciSignature(
  checks: readonly { name: string; log: string | null }[],
): string | null {
  const parts = checks.map(({ name, log }) => [name, failureOf(log)]);
  if (parts.some(([, failure]) => failure === null)) return null;
  return sortedSet(parts.map((part) => part.join(": "))).slice(0, SIGNATURE_CHARS);
}

export function reviewSignature(findings: readonly Finding[]): string {
  const places = findings
    .filter(({ blocking }) => blocking)
    .map(({ file, line, message }) =>
      file === undefined
        ? normalize(message).toLowerCase().split(" ").slice(0, 8).join(" ")
        : `${file}:${line ?? ""}`,
    );
  return sortedSet(places).slice(0, SIGNATURE_CHARS);
}

export function reasonSignature(reason: string): string {
  return normalize(reason).slice(0, SIGNATURE_CHARS);
}
