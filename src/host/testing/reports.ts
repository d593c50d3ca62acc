import { readdirSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { LIMITS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { isPlainFolder, lookAt, readAgentsFile, stampOf } from "../disk/inside.ts";
import { readJunit } from "./formats.ts";
import type { TestResult } from "./result.ts";

const NEVER_SEARCHED = [".git", "node_modules", ".venv"];

/** The files that the globs match. No link is followed. */
function listReports(folder: string, given: readonly string[]): string[] {
  const globs = given.map((glob) => glob.replace(/^\.?\//, ""));
  const isReport = picomatch(globs, { dot: true });
  const walk = (path: string): string[] =>
    readdirSync(join(folder, path), { withFileTypes: true }).flatMap((entry) => {
      const inner = join(path, entry.name);
      if (entry.isDirectory()) return NEVER_SEARCHED.includes(entry.name) ? [] : walk(inner);
      return entry.isFile() && isReport(inner) ? inner : [];
    });
  const found = globs.flatMap((glob) => {
    const { base, isGlob } = picomatch.scan(glob);
    if (!isGlob) return stampOf(folder, glob) === "" ? [] : glob;
    return isPlainFolder(folder, base) ? walk(base) : [];
  });
  return [...new Set(found)];
}

/** Call it before the check. What it gives reads the JUnit files that were written since. */
export function watchReports(folder: string, globs: readonly string[]) {
  const before = new Map(listReports(folder, globs).map((path) => [path, stampOf(folder, path)]));
  return (): { tests: TestResult[] | null; hasRunner: boolean; problem: string | null } => {
    const all = listReports(folder, globs);
    const fresh = all.filter((path) => before.get(path) !== stampOf(folder, path));
    const bytes = fresh.reduce((sum, path) => sum + (lookAt(join(folder, path))?.size ?? 0), 0);
    const lacking = (problem: string) => ({ tests: null, hasRunner: true, problem });
    if (all.length === 0)
      return lacking(`The check wrote no report that matches ${globs.join(", ")}.`);
    if (fresh.length === 0)
      return lacking(`The report ${all[0]} was there before the check, which did not write it.`);
    if (bytes > LIMITS.report_bytes)
      return lacking(
        `The check's reports are over ${LIMITS.report_bytes / 1e6} MB, so they were not read.`,
      );

    const problems: string[] = [];
    const tests = fresh.flatMap((path) => {
      try {
        return readJunit(readAgentsFile(join(folder, path), LIMITS.report_bytes) ?? "");
      } catch (error) {
        problems.push(`The report ${path} is not JUnit XML: ${messageOf(error)}`);
        return [];
      }
    });
    if (tests.length === 0) return lacking(problems[0] ?? "The check's reports name no test.");
    return { tests, hasRunner: true, problem: problems[0] ?? null };
  };
}
