import { randomUUID } from "node:crypto";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative } from "node:path";
import { LIMITS } from "../../contract/limits.ts";
import { shellWord } from "../../contract/words.ts";
import { listFolder, realPathOf } from "../disk/files.ts";
import { isPlainFolder, readAgentsFile } from "../disk/inside.ts";
import { watchFolder } from "../disk/watch-folder.ts";
import type { Variables } from "../environment/variables.ts";
import type { Checkout } from "../git/checkout.ts";
import type { JobContext } from "../jobs/context.ts";
import { findProgram } from "../processes/find-program.ts";
import { readJestJson, readJunit, readLines } from "./formats.ts";
import { createPrintedReader } from "./printed.ts";
import { watchReports } from "./reports.ts";
import { ISOLATED, ONLY_VARIABLE, RESULTS_VARIABLE, type TestResult } from "./result.ts";

/** Git tracks nothing here, and every kind of wrapper shows it. */
const OWN_FOLDER = ".git/sluice";
const MOST_NARROWED = 50;
const UNREADABLE = `A test runner's report is damaged or over ${LIMITS.report_bytes / 1e6} MB, so its tests are not known.`;
const READERS: Record<string, (text: string) => TestResult[]> = {
  lines: readLines,
  json: readJestJson,
  xml: readJunit,
};

export interface Captured {
  /** Null where only the exit status is known. */
  readonly tests: TestResult[] | null;
  /** A runner began, whether or not it came to report. */
  readonly hasRunner: boolean;
  readonly problem: string | null;
  /** How its runners can leave tests out. With `files`, no test file affects another either. */
  readonly narrowing?: "files" | "names";
}

export interface Capture {
  /** What to add to the variables that the check would have. */
  variablesFor(given: Variables): Variables;
  readonly onOutput?: (text: string) => void;
  /** Call it once, after the check. */
  collect(): Captured;
}

/**
 * Has the usual runners report each test, through variables alone, so the check's command does not
 * matter. With `only`, a runner that allows it runs little else.
 */
export function startCapture(
  context: JobContext,
  { folder }: Checkout,
  { reports, only = [] }: { reports: readonly string[]; only?: readonly TestResult[] },
): Capture {
  const tidy = (captured: Captured): Captured => ({
    ...captured,
    tests: captured.tests?.map((test) => withoutPlace(folder, test)) ?? null,
  });
  if (reports.length > 0) {
    const collect = watchReports(folder, reports);
    return { variablesFor: () => ({}), collect: () => tidy(collect()) };
  }
  // The setup has run code of the commit's, which may have put a link there.
  if (!isPlainFolder(folder, ".git"))
    return {
      variablesFor: () => ({}),
      collect: () => ({ tests: null, hasRunner: true, problem: null }),
    };

  const own = `${OWN_FOLDER}-${randomUUID().slice(0, 8)}`;
  const [probe = "", results = "", bin = ""] = ["probe.cjs", "results", "bin"].map((name) =>
    join(folder, own, name),
  );
  mkdirSync(results, { recursive: true });
  copyFileSync(join(dirname(context.sluiceProgram), "test-probe.cjs"), probe);
  const preload = `--require ${JSON.stringify(probe)}`;
  const node = overridesNodeOptions(folder) ? findProgram("node") : undefined;
  if (node) {
    mkdirSync(bin);
    const script = `#!/bin/sh\nNODE_OPTIONS="$NODE_OPTIONS "${shellWord(preload)} exec ${shellWord(node)} "$@"\n`;
    writeFileSync(join(bin, "node"), script, { mode: 0o755 });
  }
  const isPlain = () => isPlainFolder(folder, `${own}/results`);
  // A second run of pytest would write over the first. One that a test starts has that variable
  // set, and so writes elsewhere.
  const report = join(results, "pytest$PYTEST_CURRENT_TEST");
  const setAside = () =>
    isPlain() && existsSync(report) && renameSync(report, join(results, `${randomUUID()}.xml`));
  const unwatch = watchFolder(results, setAside);
  const printed = isBuiltWith(folder, /^(go\.(mod|work)|Cargo\.toml)$/)
    ? createPrintedReader()
    : undefined;
  const narrowed = narrowTo(folder, only);

  return {
    onOutput: printed?.add,
    variablesFor(given) {
      const after = (name: string, ...more: (string | undefined)[]) => ({
        [name]: [given[name], ...more].filter(Boolean).join(" "),
      });
      return {
        [RESULTS_VARIABLE]: results,
        [ONLY_VARIABLE]: narrowed.files,
        ...after("NODE_OPTIONS", preload),
        ...after(
          "PYTEST_ADDOPTS",
          shellWord(`--junitxml=${report}`),
          "-o junit_family=xunit1",
          narrowed.pytest,
        ),
        ...(printed && after("GOFLAGS", "-test.v", narrowed.go)),
        ...(node && { PATH: [bin, given.PATH].join(delimiter) }),
      };
    },
    collect() {
      unwatch();
      setAside();
      const names = isPlain() ? listFolder(results) : [];
      const found = names.map((name) => readResults(join(results, name)));
      const tests = [...found.flatMap((each) => each ?? []), ...(printed?.finish() ?? [])];
      return tidy({
        tests: tests.length > 0 ? tests : null,
        hasRunner: names.length > 0 || printed !== undefined,
        narrowing: narrowingOf(
          names,
          printed && (existsSync(join(folder, "go.mod")) ? "go" : "other"),
        ),
        problem: found.includes(undefined) ? UNREADABLE : null,
      });
    },
  };
}

/** Undefined for a file that is too large, or that its runner did not finish. */
function readResults(path: string): TestResult[] | undefined {
  const read = READERS[path.slice(path.lastIndexOf(".") + 1)];
  if (!read) return [];
  try {
    const text = readAgentsFile(path, LIMITS.report_bytes);
    return text === undefined ? undefined : read(text);
  } catch {
    return undefined;
  }
}

function narrowingOf(
  reports: readonly string[],
  printer: "go" | "other" | undefined,
): Captured["narrowing"] {
  if (printer) return printer === "go" && reports.length === 0 ? "names" : undefined;
  if (reports.length === 0) return undefined;
  if (reports.every((name) => name.startsWith(ISOLATED))) return "files";
  return reports.every((name) => name.endsWith(".xml")) ? "names" : undefined;
}

function overridesNodeOptions(folder: string): boolean {
  return readAgentsFile(join(folder, "package.json"))?.includes("NODE_OPTIONS") === true;
}

/** At the top, or one folder down. */
function isBuiltWith(folder: string, manifest: RegExp): boolean {
  return readdirSync(folder, { withFileTypes: true }).some(
    (entry) =>
      manifest.test(entry.name) ||
      (entry.isDirectory() &&
        ["go.mod", "Cargo.toml"].some((name) => existsSync(join(folder, entry.name, name)))),
  );
}

function narrowTo(folder: string, only: readonly TestResult[]) {
  const names = [
    ...new Set(only.map(({ name }) => /^\w+/.exec(name.split(" › ").at(-1) ?? "")?.[0])),
  ];
  const areAll = (pattern: RegExp) =>
    names.length > 0 &&
    names.length <= MOST_NARROWED &&
    names.every((name) => pattern.test(name ?? ""));
  const files = [...new Set(only.map(({ file }) => file))];
  const areScripts =
    files.length <= MOST_NARROWED && files.every((file) => /\.[cm]?[jt]sx?$/.test(file));
  return {
    files: areScripts ? files.map((file) => join(realPathOf(folder), file)).join("\n") : "",
    pytest: areAll(/^test/) ? shellWord(`-k${names.join(" or ")}`) : undefined,
    go: areAll(/^(Test|Example|Fuzz)/) ? `-run=^(${names.join("|")})$` : undefined,
  };
}

/** Every checkout has another path, and a test must have the same name in all. */
function withoutPlace(folder: string, { file, name, status, output }: TestResult): TestResult {
  const real = realPathOf(folder);
  const strip = (text: string) =>
    [real, folder].reduce((rest, root) => rest.replaceAll(`${root}/`, ""), text);
  const inside = isAbsolute(strip(file)) ? relative(real, file) : strip(file);
  return {
    file: inside,
    name: strip(name),
    status,
    output: status === "failed" ? strip(output ?? "") : undefined,
  };
}
