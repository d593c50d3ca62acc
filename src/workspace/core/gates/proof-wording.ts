import {
  type NewTests,
  type OldTests,
  type SomeTests,
  type TestSummary,
  WHOLE_CHECK,
} from "../../../contract/jobs/index.ts";
import { plural } from "../../../contract/words.ts";
import { clip, paragraphs } from "../../kernel/index.ts";
import { listTests } from "../remote/index.ts";

const agree = (count: number, one: string, many: string) => (count === 1 ? one : many);

function describeNew({ added, biting, others_biting, is_sure }: NewTests): string | false {
  if (added === 0) return others_biting > 0 && "Its edited tests fail without this change.";
  const lead = `${added} ${agree(added, "is", "are")} new, and`;
  if (!is_sure) return `${lead} could not be tried without this change.`;
  if (biting === 0) return `${lead} ${agree(added, "passes", "pass")} without this change too.`;
  const which = biting === added ? "" : ` ${biting} of them`;
  return `${lead}${which} ${agree(biting, "fails", "fail")} without this change.`;
}

/** Such as "412 tests pass. 3 are new, and fail without this change." */
export function describeProof({
  tests,
  old_tests,
  new_tests,
}: {
  tests: TestSummary;
  old_tests?: OldTests;
  new_tests?: NewTests;
}): string {
  const { is_known, passed, flaky } = tests;
  const sentences = [
    is_known
      ? `${plural(passed, "test")} ${agree(passed, "passes", "pass")}.`
      : "The check passes. It reports no single tests, so less is known.",
    new_tests && describeNew(new_tests),
    !is_known && old_tests?.was_run && "It also passes with the base's tests.",
    flaky.length > 0 && `${is_known ? flaky.length : "It"} failed by chance, and then passed.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Empty when the base's tests still guard the change. */
export function describeObjections({ failed, missing, edited }: OldTests): string {
  const about = ({ count }: SomeTests) => `${count} of the base's tests`;
  const sentences = [
    failed.names[0] === WHOLE_CHECK
      ? "The check fails on this change with the base's tests and scripts."
      : failed.count > 0 &&
        `${about(failed)} ${agree(failed.count, "fails", "fail")} on this change: ${listTests(failed)}.`,
    missing.count > 0 &&
      `${about(missing)} no longer ${agree(missing.count, "runs", "run")}: ${listTests(missing)}.`,
    edited.count > 0 &&
      `It edits tests inside source files, which cannot be run as they were: ${listTests(edited)}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** What whoever decides needs to see. */
export function showObjections({ log, edits }: OldTests, explanation: string | undefined): string {
  const [failures = ""] = log.split("\n\nThe check's log:");
  return paragraphs(
    explanation && `Its agent says:\n${clip(explanation.trim(), 1_200)}`,
    edits !== "" && `The edits to tests and their settings:\n${clip(edits.trim(), 3_000)}`,
    log !== "" &&
      `How the base's tests fail:\n${failures === log ? log.slice(-2_000).trim() : clip(failures, 2_000)}`,
  );
}
