// Every Node process of a check loads this first. In a test runner, it has the results written down.
import { createHook } from "node:async_hooks";
import type { EventEmitter } from "node:events";
import { appendFileSync, existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { ISOLATED, ONLY_VARIABLE, RESULTS_VARIABLE, type TestResult } from "./result.ts";

const OUTPUT_CHARS = 4_000;

/** A test may start a runner of its own, whose failures are not the check's. */
function claim(folder: string, isIsolated: boolean): string {
  Reflect.deleteProperty(process.env, RESULTS_VARIABLE);
  const stem = join(
    folder,
    `${isIsolated ? ISOLATED : ""}${process.pid}-${process.hrtime.bigint()}`,
  );
  appendFileSync(`${stem}.lines`, "");
  return stem;
}

function write(stem: string, result: TestResult): void {
  appendFileSync(
    `${stem}.lines`,
    `${JSON.stringify({ ...result, output: result.output?.slice(0, OUTPUT_CHARS) })}\n`,
  );
}

function describeError(error: unknown): string | undefined {
  if (!(error instanceof Error)) return typeof error === "string" ? error : undefined;
  const cause = error.cause instanceof Error ? error.cause : error;
  // Node's own frames would crowd the next failure out of an ask.
  const stack = (cause.stack ?? "").replace(/\n +at (.* \()?node:.*/g, "");
  return cause.stack?.includes(cause.message) ? stack : `${cause.message}\n${stack}`;
}

function listOnly(): string[] {
  return (process.env[ONLY_VARIABLE] ?? "").split("\n").filter(Boolean);
}

interface NodeEvent {
  readonly name: string;
  readonly nesting: number;
  readonly skip?: unknown;
  readonly todo?: unknown;
  readonly details?: { readonly type?: string; readonly error?: Error & { failureType?: string } };
}

/** A second `--test-reporter` would clash with the project's own, so this listens to the root test. */
function followNodeTests(folder: string, file: string): void {
  const only = listOnly();
  if (process.env.NODE_TEST_CONTEXT && only.length > 0 && !only.includes(resolve(file)))
    process.exit(0);
  const stem = claim(folder, process.env.NODE_TEST_CONTEXT !== undefined);
  const titles: string[] = [];
  const record =
    (status: "passed" | "failed") =>
    ({ name, nesting, skip, todo, details }: NodeEvent) => {
      const isParent = details?.error?.failureType === "subtestsFailed";
      if (isParent || (details?.type === "suite" && status === "passed")) return;
      write(stem, {
        file,
        name: [...titles.slice(0, nesting), name].join(" › "),
        status: skip !== undefined || todo !== undefined ? "skipped" : status,
        output: describeError(details?.error),
      });
    };
  const hook = createHook({
    init(_id, type, _trigger, test: { reporter?: EventEmitter }) {
      if (type !== "Test") return;
      hook.disable();
      // Its constructor has yet to give it the stream.
      queueMicrotask(() =>
        test.reporter
          ?.on("test:start", ({ name, nesting }: NodeEvent) => (titles[nesting] = name))
          .on("test:pass", record("passed"))
          .on("test:fail", record("failed")),
      );
    },
  }).enable();
}

interface MochaTest {
  readonly file?: string;
  titlePath(): string[];
}

/** Mocha takes one reporter only, so this listens to its runner. */
function followMocha(folder: string, program: string): void {
  const root = program.slice(0, program.lastIndexOf("/mocha/") + "/mocha".length);
  const loaded: {
    Runner?: { prototype: EventEmitter };
    default?: { Runner: { prototype: EventEmitter } };
  } = createRequire(program)(root);
  const runner = (loaded.Runner ?? loaded.default?.Runner)?.prototype;
  if (!runner) return;
  const statuses = new Map<unknown, TestResult["status"]>([
    ["pass", "passed"],
    ["fail", "failed"],
    ["pending", "skipped"],
  ]);
  const emit: EventEmitter["emit"] = Reflect.get(runner, "emit");
  let first: { runner: unknown; stem: string } | undefined;
  runner.emit = function (event: string, test: MochaTest, error?: unknown, ...rest: unknown[]) {
    if (event === "start") first ??= { runner: this, stem: claim(folder, false) };
    const status = statuses.get(event);
    if (status && first?.runner === this)
      write(first.stem, {
        file: test.file ?? "",
        name: test.titlePath().join(" › "),
        status,
        output: describeError(error),
      });
    return emit.call(this, event, test, error, ...rest);
  };
}

/** Jest and Vitest write the same JSON, when asked on their command line. */
function askForJson(folder: string, runner: "jest" | "vitest"): void {
  const given = process.argv.slice(2);
  const has = (flag: RegExp) => given.some((word) => flag.test(word));
  if (has(/^--(outputFile(=|$)|outputFile\.json|json$|version$|help$|listTests$)/)) return;
  if (runner === "vitest" && /^(bench|list|init)$/.test(given[0] ?? "")) return;
  const file = `${claim(folder, !has(/isolate/))}.json`;
  const flags =
    runner === "jest"
      ? ["--json", `--outputFile=${file}`]
      : [
          ...(has(/^--reporter/) ? [] : ["--reporter=default"]),
          "--reporter=json",
          `--outputFile.json=${file}`,
        ];
  const only = listOnly();
  const filters = only.map((path) => (runner === "jest" ? path.replace(/[^\w/]/g, "\\$&") : path));
  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  process.argv.splice(
    end,
    0,
    ...flags,
    ...(only.length > 0 ? ["--passWithNoTests=true", ...filters] : []),
  );
}

function attach(folder: string, script: string): void {
  const isParent = process.execArgv.includes("--test") && !process.env.NODE_TEST_CONTEXT;
  if (isParent && process.execArgv.some((word) => /test-isolation=none/.test(word)))
    return followNodeTests(folder, "");
  if (isParent || !existsSync(script)) return;
  const program = realpathSync(script);
  if (process.env.NODE_TEST_CONTEXT) return followNodeTests(folder, program);
  if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(program)) return askForJson(folder, "vitest");
  if (/\/jest(-cli)?\/bin\/jest\.js$/.test(program)) return askForJson(folder, "jest");
  if (/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli\.c?js)$/.test(program))
    return followMocha(folder, program);
  const isOwnScript = /\.[cm]?[jt]s$/.test(program) && !program.includes("/node_modules/");
  if (isOwnScript && /["']node:test["']/.test(readFileSync(program, "utf8")))
    followNodeTests(folder, program);
}

const folder = process.env[RESULTS_VARIABLE];
try {
  if (folder) attach(folder, process.argv[1] ?? "");
} catch (error) {
  // Less is then known, which is no reason to fail the check.
  process.stderr.write(`Sluice could not follow this test runner: ${String(error)}\n`);
}
