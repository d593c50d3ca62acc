import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import type { TestResult } from "./result.ts";

const LINE_CHARS = 2_000;
const OUTPUT_CHARS = 4_000;
const MOST_TESTS = 1_000_000;

const STATUSES: Record<string, TestResult["status"]> = {
  PASS: "passed",
  ok: "passed",
  FAIL: "failed",
  FAILED: "failed",
};

const GoEvent = z.object({
  Action: z.string(),
  Package: z.string(),
  Test: z.string(),
  Output: z.string().optional(),
});
type GoEvent = z.infer<typeof GoEvent>;

/** Go and Cargo can write no report without changing their output, so it is read as it goes by. */
export function createPrintedReader() {
  const tests: { file: string; name: string; status: TestResult["status"]; output?: string }[] = [];
  let [rest, target, printing] = ["", "", ""];
  /** Go names a package after its tests. */
  let unplaced = 0;
  let outputs = new Map<string, string>();

  function add(file: string, name: string, word: string, output?: string): void {
    const status = STATUSES[word] ?? "skipped";
    if (tests.length < MOST_TESTS)
      tests.push({ file, name, status, output: status === "failed" ? output : undefined });
  }
  function close(file?: string): void {
    for (const test of tests.slice(unplaced)) {
      test.file = file ?? test.file;
      if (test.status === "failed") test.output = outputs.get(test.name);
    }
    [unplaced, outputs, printing] = [tests.length, new Map(), ""];
  }
  /** `go test -json` runs packages side by side, so each event names its own. */
  function readEvent({ Action, Package: file, Test: name, Output }: GoEvent): void {
    const key = `${file} ${name}`;
    const said = outputs.get(key) ?? "";
    if (Output !== undefined) {
      if (said.length < OUTPUT_CHARS) outputs.set(key, said + Output);
    } else if (/^(pass|fail|skip)$/.test(Action)) {
      outputs.delete(key);
      add(file, name, Action.toUpperCase(), said);
      unplaced = tests.length;
    }
  }
  function read(line: string): void {
    if (line.startsWith('{"Time":')) {
      const event = parseGoEvent(line);
      if (event) readEvent(event);
      return;
    }
    const [, goWord, goTest] = /^\s*--- (PASS|FAIL|SKIP): (\S+) \(\d/.exec(line) ?? [];
    const [, goPackage] = /^(?:ok {2}|FAIL)\t(\S+)/.exec(line) ?? [];
    const [, rustTest, rustWord] = /^test (.+) \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
    const [, source, crate, docs] =
      /^ +(?:Running (?:unittests )?(\S+) \(.*[/\\](\w+)-\w+\)|Doc-tests (\S+))$/.exec(line) ?? [];
    const [, speaker] =
      /^(?:=== (?:RUN|CONT|NAME) +|---- )(.+?)(?: stdout ----)?$/.exec(line) ?? [];

    if (goTest && goWord) add("", goTest, goWord);
    else if (rustTest && rustWord) add(target, steady(rustTest), rustWord);
    else if (goPackage) close(goPackage);
    else if (line.startsWith("test result: ")) close();
    else if (source ?? docs) target = docs ? `${docs} docs` : `${crate} ${source}`;
    else if (speaker) printing = steady(speaker);
    else if (printing && (outputs.get(printing) ?? "").length < OUTPUT_CHARS)
      outputs.set(printing, `${outputs.get(printing) ?? ""}${line}\n`);
  }
  return {
    add(this: void, text: string): void {
      const lines = (rest + text).split("\n");
      rest = (lines.pop() ?? "").slice(0, LINE_CHARS);
      for (const line of lines) read(stripVTControlCharacters(line.slice(0, LINE_CHARS)).trimEnd());
    },
    finish(): TestResult[] {
      close();
      return tests;
    },
  };
}

/** An example's line moves with every edit above it. */
function steady(name: string): string {
  return name.replace(/ \(line \d+\)| - should panic$/g, "");
}

/** Undefined for an event of a whole package, and for a line that was cut short. */
function parseGoEvent(line: string): GoEvent | undefined {
  try {
    return GoEvent.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
