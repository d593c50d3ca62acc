// Each reader throws on a file that is not whole.
import { XMLParser } from "fast-xml-parser";
import * as z from "zod";
import type { TestResult } from "./result.ts";

const Line = z.object({
  file: z.string(),
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
  output: z.string().optional(),
});

export function readLines(text: string): TestResult[] {
  // A process that was killed may have left half of its last line.
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => Line.parse(JSON.parse(line)));
}

const JestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      message: z.string().nullish(),
      assertionResults: z.array(
        z.object({
          ancestorTitles: z.array(z.string()),
          title: z.string(),
          status: z.string(),
          failureMessages: z.array(z.string()).nullish(),
        }),
      ),
    }),
  ),
});

export function readJestJson(text: string): TestResult[] {
  return JestReport.parse(JSON.parse(text)).testResults.flatMap(
    ({ name: file, status, message, assertionResults }) => {
      const tests = assertionResults.map(
        (test): TestResult => ({
          file,
          name: [...test.ancestorTitles.filter(Boolean), test.title].join(" › "),
          status: test.status === "passed" || test.status === "failed" ? test.status : "skipped",
          output: test.failureMessages?.join("\n"),
        }),
      );
      const isBroken = status === "failed" && !tests.some((test) => test.status === "failed");
      return isBroken
        ? [...tests, { file, name: WHOLE_FILE, status: "failed" as const, output: message ?? "" }]
        : tests;
    },
  );
}

/** Stands for a test where a file could not be loaded. */
export const WHOLE_FILE = "(the file as a whole)";

/** As the parser gives it: attributes start with `@`, and every other entry is a list of elements. */
interface Element {
  readonly [name: string]: string | readonly Element[] | undefined;
}

const xml = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  alwaysCreateTextNode: true,
  parseTagValue: false,
  htmlEntities: true,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

const textOf = (element: Element, name: string) =>
  typeof element[name] === "string" ? element[name] : "";
const childrenOf = (element: Element, name: string) =>
  typeof element[name] === "object" ? element[name] : [];

export function readJunit(text: string): TestResult[] {
  if (text.trim() === "") throw new Error("it is empty");
  if (/<!ENTITY/i.test(text.slice(0, text.search(/<testsuite/))))
    throw new Error("it declares entities");
  const root: Element = xml.parse(text.replace(/^\uFEFF/, ""), true);
  const suites = ["testsuites", "testsuite"].flatMap((name) => childrenOf(root, name));
  if (suites.length === 0) throw new Error("it has no test suite");
  return suites.flatMap((suite) => readSuite(suite, ""));
}

function readSuite(suite: Element, outerFile: string): TestResult[] {
  const file = textOf(suite, "@file") || outerFile;
  const cases = childrenOf(suite, "testcase").map((test): TestResult => {
    const faults = ["failure", "error"].flatMap((name) => childrenOf(test, name));
    const printed = ["system-out", "system-err"].flatMap((name) => childrenOf(test, name));
    const isSkipped =
      childrenOf(test, "skipped").length > 0 || /^(notrun|disabled)$/.test(textOf(test, "@status"));
    return {
      file: textOf(test, "@file") || file,
      name: [textOf(test, "@classname") || textOf(suite, "@name"), textOf(test, "@name")]
        .filter(Boolean)
        .join(" › "),
      status: faults.length > 0 ? "failed" : isSkipped ? "skipped" : "passed",
      output: [...faults, ...printed]
        .map((each) => textOf(each, "#text") || textOf(each, "@message"))
        .join("\n"),
    };
  });
  return [...cases, ...childrenOf(suite, "testsuite").flatMap((inner) => readSuite(inner, file))];
}
