export const RESULTS_VARIABLE = "SLUICE_TEST_RESULTS";
/** The test files to which a run may be narrowed, one on each line. */
export const ONLY_VARIABLE = "SLUICE_TEST_FILES";

/** Begins the name of a results file whose runner keeps test files apart, and can run some alone. */
export const ISOLATED = "isolated-";

export interface TestResult {
  /** Within the checkout. For Go and Cargo it is the package or the target, and it may be empty. */
  readonly file: string;
  readonly name: string;
  readonly status: "passed" | "failed" | "skipped";
  readonly output?: string;
}

export function idOf({ file, name }: TestResult): string {
  return file === "" ? name : `${file} › ${name}`;
}

export function having(
  tests: readonly TestResult[] | null,
  status: TestResult["status"],
): TestResult[] {
  return (tests ?? []).filter((test) => test.status === status);
}

/** Those of `tests` that `others` lack. Tests that share a name are counted. */
export function subtract(
  tests: readonly TestResult[],
  others: readonly TestResult[],
): TestResult[] {
  const left = new Map<string, number>();
  for (const id of others.map(idOf)) left.set(id, (left.get(id) ?? 0) + 1);
  return tests.filter((test) => {
    const count = left.get(idOf(test)) ?? 0;
    left.set(idOf(test), count - 1);
    return count <= 0;
  });
}
