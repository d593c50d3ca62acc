import { DAY_MS, LIMITS } from "../../../contract/limits.ts";
import { table } from "../../../storage/table.ts";
import { addToCounter, oneLine, readCounter, type Tx } from "../../kernel/index.ts";
import { getTask } from "../tasks/index.ts";

const REMEMBERED_MS = 30 * DAY_MS;

/** A test that has failed and then passed on one tree. */
export interface FlakyTest {
  readonly project: string;
  readonly name: string;
  /** The checks in which it did. */
  readonly flakes: number;
  /** The project's count of checks before the first of those. */
  readonly checks_before: number;
  readonly last_at: number;
  /** The task that was started to mend it. */
  readonly repair: string | null;
}

const flakyTests = table<FlakyTest, "project" | "name">("flaky_tests", {
  key: ["project", "name"],
});

/** A forge tells only of whole jobs, and runs them a different number of times. */
const ON_FORGE = "on the forge › ";
type Place = "local" | "forge";

const counterOf = (project: string, place: Place) =>
  `${place === "forge" ? "forge_checks" : "checks"}:${project}`;

/** It has lain quiet for long, or was repaired after it last failed. */
function isPast(tx: Tx, { last_at, repair }: FlakyTest): boolean {
  const task = repair === null ? undefined : getTask(tx, repair);
  return (
    last_at < tx.now - REMEMBERED_MS ||
    (task?.state === "merged" && (task.ended_at ?? 0) >= last_at)
  );
}

function listAll(tx: Tx, project: string): FlakyTest[] {
  return flakyTests.list(tx, "WHERE project = ? ORDER BY last_at DESC, name", project);
}

export function listFlakyTests(tx: Tx, project: string): FlakyTest[] {
  return listAll(tx, project).filter((test) => !isPast(tx, test));
}

export function countChecksSince(tx: Tx, { project, name, checks_before }: FlakyTest): number {
  return (
    readCounter(tx, counterOf(project, name.startsWith(ON_FORGE) ? "forge" : "local")) -
    checks_before
  );
}

/** Counts one check, and the tests that were flaky in it. A project with none pays nothing. */
export function noteFlakes(tx: Tx, project: string, place: Place, flaky: readonly string[]): void {
  const names = flaky.map((name) =>
    place === "forge" ? oneLine(ON_FORGE + name, LIMITS.test_name_chars) : name,
  );
  const all = listAll(tx, project);
  if (all.length + names.length === 0) return;
  const checks_before = readCounter(tx, counterOf(project, place));
  addToCounter(tx, counterOf(project, place), 1);

  const isKept = (test: FlakyTest, index: number) =>
    !isPast(tx, test) && index < LIMITS.flaky_tests - names.length;
  const kept = all.filter(isKept);
  for (const test of all.filter((each) => !kept.includes(each))) flakyTests.delete(tx, test);
  for (const name of new Set(names)) {
    const earlier = kept.find((test) => test.name === name) ?? {
      project,
      name,
      flakes: 0,
      checks_before,
      repair: null,
    };
    flakyTests.put(tx, { ...earlier, flakes: earlier.flakes + 1, last_at: tx.now });
  }
}

export function noteRepair(tx: Tx, test: FlakyTest, repair: string): void {
  flakyTests.update(tx, test, { repair });
}
