import * as z from "zod";
import { LIMITS } from "../limits.ts";

/** A test's file and name. It is an agent's text. */
export const TestName = z.string().max(LIMITS.test_name_chars);
export const TestNames = z.array(TestName).max(LIMITS.tests_named);

export const TestPlace = z.object({ file: z.string().max(LIMITS.path_chars), name: TestName });
export type TestPlace = z.infer<typeof TestPlace>;

/** How many there are, and the first of them. */
export const SomeTests = z.object({ count: z.number(), names: TestNames });
export type SomeTests = z.infer<typeof SomeTests>;

export const TestSummary = z.object({
  /** False where only the exit status is. */
  is_known: z.boolean(),
  passed: z.number(),
  skipped: z.number(),
  failed: SomeTests,
  /** Those that failed and then passed on the same tree, and are held against nobody. */
  flaky: TestNames,
  /** Those that did so, and are this change's doing. */
  racy: TestNames,
  /** What was wrong with the project's `reports`. */
  problem: z.string().max(1_000).nullable(),
});
export type TestSummary = z.infer<typeof TestSummary>;

/** Stands for a test where only the exit status is known. */
export const WHOLE_CHECK = "the check as a whole";

export const ProofPart = z.enum(["old_tests", "new_tests"]);
export type ProofPart = z.infer<typeof ProofPart>;

/** Whether the base's tests still guard a change. */
export const OldTests = z.object({
  part: z.literal("old_tests"),
  /** The base's results are known test by test. */
  is_known: z.boolean(),
  /** The check was run on the new source with the base's tests. */
  was_run: z.boolean(),
  /** Those that failed in that run, or else the check as a whole. */
  failed: SomeTests,
  /** They passed on the base, and no longer run. */
  missing: SomeTests,
  /** They were edited inside source files, where they cannot be put back. */
  edited: SomeTests,
  /** The failures' output. */
  log: z.string().max(LIMITS.log_chars),
  /** The diff of what judges the change, if any of the above is not empty. */
  edits: z.string().max(LIMITS.log_chars),
});
export type OldTests = z.infer<typeof OldTests>;

/** Whether a change's tests fail without it. */
export const NewTests = z.object({
  part: z.literal("new_tests"),
  added: z.number(),
  /** The new ones that fail on the base's source. */
  biting: z.number(),
  /** Older ones that it edited, and that fail there. With no single results, 1 stands for the check. */
  others_biting: z.number(),
  /** False if they could not be tried on the base's source. */
  is_sure: z.boolean(),
});
export type NewTests = z.infer<typeof NewTests>;
