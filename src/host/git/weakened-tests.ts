import type { Change, FileDiff } from "./diff.ts";

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|e2e)\//i;
const TEST_NAME = /(^|\/)test_[^/]+$|[._-](test|spec)s?\.\w+$|[a-z](Tests?|Spec)\.\w+$/;
const NOT_CODE = /\.(md|txt|json|ya?ml|snap|png|jpe?g|svg|csv)$/i;

const DECLARATIONS = [
  /^\s*(await\s+)?(Deno\.|t\.)?(it|test|specify|scenario)(\.\w+)*\s*[("'`]/,
  /^\s*(async\s+)?def test/,
  /^\s*func (\(.*\) )?(Test|Fuzz|test)\w*\(/,
  /^\s*(public\s+)?function test/,
  /^\s*(@(Test|ParameterizedTest|test)\b|#\[(\w+::)?test\b|\[(Fact|Theory|Test|TestMethod)\b)/,
  /^\s*TEST(_F|_P|_CASE)?\(/,
];

const SKIPS = [
  /\b(it|test|describe|suite|context|this|t)(\.\w+)*\.(skip|only|todo|fixme|fails|skipIf|runIf)\b/,
  /^\s*[xf](it|test|describe|context)\b\s*[("'`]/,
  /[{,]\s*(skip|only|todo):\s*(true|["'`])/,
  /pytest\.(mark\.)?(skip|xfail)|@(unittest\.)?(skip|expectedFailure)|\.skipTest\(/,
  /\bt\.Skip(f|Now)?\(|^\s*(skip|pending)\b\s*(["'(]|$)|markTestSkipped|\b(DISABLED_|GTEST_SKIP)/,
  /^\s*(@(Disabled|Ignore)\b|#\[ignore\b|\[Ignore\b)|\bSkip\s*=\s*"/,
];

/** A test script that runs nothing, or that passes whatever its tests say. */
const HOLLOW_SCRIPTS = [
  /"test(:[\w:-]+)?"\s*:\s*"(true|:|exit 0|echo ([^"&;|\\]|\\")*)?"/,
  /"test(:[\w:-]+)?"\s*:\s*"([^"\\]|\\.)*(\|\||;)\s*(true|:|exit 0)\s*"/,
];

/** The files whose changed lines `weakensTests` reads. */
export function mayHoldTests({ status, path, old_path }: Change): boolean {
  return (
    status !== "added" && (isTestFile(old_path ?? path) || /(^|\/)package\.json$|\.rs$/.test(path))
  );
}

/** Whether an existing test was deleted, skipped or left out. It reads shapes, not meaning. */
export function weakensTests(file: FileDiff): boolean {
  const gained = (patterns: readonly RegExp[]) =>
    countMatches(file.added, patterns) - countMatches(file.removed, patterns);
  if (file.status !== "added" && /(^|\/)package\.json$/.test(file.path))
    return gained(HOLLOW_SCRIPTS) > 0;

  const wasTest = isTestFile(file.old_path ?? file.path);
  // Rust keeps its tests in the files that they test.
  if (file.status === "added" || !(wasTest || file.path.endsWith(".rs"))) return false;
  if (wasTest && (file.status === "deleted" || !isTestFile(file.path))) return true;
  // Most runners find tests by name, so one that loses such a name no longer runs.
  if (TEST_NAME.test(file.old_path ?? "") && !TEST_NAME.test(file.path)) return true;

  return gained(DECLARATIONS) < 0 || gained(SKIPS) > 0;
}

function isTestFile(path: string): boolean {
  return (TEST_FOLDER.test(path) || TEST_NAME.test(path)) && !NOT_CODE.test(path);
}

function countMatches(lines: readonly string[], patterns: readonly RegExp[]): number {
  const matches = (line: string) => patterns.some((pattern) => pattern.test(line.slice(0, 500)));
  return lines.filter(matches).length;
}
