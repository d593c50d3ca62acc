import type { ChangedFile } from "../../../contract/jobs/index.ts";
import { plural, short } from "../../../contract/words.ts";
import { clip, oneLine, paragraphs, type Tx, untrusted } from "../../kernel/index.ts";
import { reviewSignature } from "../remote/index.ts";
import type { Task } from "../tasks/index.ts";
import {
  descriptionOf,
  listAmendments,
  promptOf,
  type Revision,
  scopeChangesOf,
} from "../work/index.ts";
import {
  findingsAsText,
  findReview,
  MAX_REVIEW_ERRORS,
  type Review,
  type ReviewRequest,
} from "./reviews.ts";
import { type Case, escalate, fail, pass, underWay, type Verdict } from "./verdict.ts";

const PART_BYTES = 200_000;
const MAX_PARTS = 10;

export const GATE_REVIEWS = "gate ";

/** A review belongs to the change, so it outlives a rebase by Sluice, but not a change of scope. */
export function reviewPrefix(revision: Revision): string {
  return `${GATE_REVIEWS}${revision.judged_as} `;
}

/** Whole files, in order, in parts that a reviewer can read. Null if it takes too many. */
function splitIntoParts(files: readonly ChangedFile[]): ChangedFile[][] | null {
  const parts: ChangedFile[][] = [[]];
  let bytes = 0;
  for (const file of files) {
    if (bytes > 0 && bytes + file.bytes > PART_BYTES) {
      parts.push([]);
      bytes = 0;
    }
    parts.at(-1)?.push(file);
    bytes += file.bytes;
  }
  const total = files.reduce((sum, file) => sum + file.bytes, 0);
  return parts.length > MAX_PARTS || total > MAX_PARTS * PART_BYTES ? null : parts;
}

export function reviewRequest(
  tx: Tx,
  { task, revision }: Case,
  name: string,
  role: "review" | "scope",
  ask: () => string,
): ReviewRequest {
  const { sha, facts } = revision;
  const where = `The folder is a checkout of ${short(sha)}. Its diff against ${task.base} is in .git/sluice/change.diff, and \`git diff ${short(facts.merge_base)} HEAD\` shows the same.`;
  return {
    name: `${reviewPrefix(revision)}${listAmendments(tx, task).length} ${name}`,
    role,
    commit: { sha, branch: task.branch },
    judged_from: facts.merge_base,
    prompt: () => paragraphs(ask(), where),
  };
}

export function briefOf(tx: Tx, task: Task): string {
  const asked = task.kind === "work" ? promptOf(tx, task) : (descriptionOf(task) ?? task.name);
  return paragraphs(clip(asked, 60_000), scopeChangesOf(tx, task));
}

/** Null when the diff is too large even for a review in parts. `tests` says what running them showed. */
export function codeReviews(tx: Tx, judged: Case, tests?: string): ReviewRequest[] | null {
  const { task, revision } = judged;
  const parts = splitIntoParts(revision.facts.files);

  return (
    parts?.map((files, index) =>
      reviewRequest(tx, judged, `part ${index + 1}/${parts.length}`, "review", () =>
        paragraphs(
          `Review this change against what was asked for:\n${untrusted("task", briefOf(tx, task))}`,
          tests && `Sluice ran its tests: ${tests}`,
          parts.length > 1 &&
            `The change is large. You review part ${index + 1} of ${parts.length}, which is these files:\n${untrusted("files", clip(files.map(({ path }) => path).join("\n"), 30_000))}`,
        ),
      ),
    ) ?? null
  );
}

export function cardReview(tx: Tx, judged: Case): ReviewRequest | undefined {
  const { card } = judged.task.request;
  if (card === undefined || judged.policy.tier === "fast") return undefined;
  return reviewRequest(tx, judged, "card", "scope", () =>
    paragraphs(
      `Judge only whether this change fits its card, not how good it is. Block it if it does work that the card does not call for.\n${untrusted("card", card)}`,
      scopeChangesOf(tx, judged.task),
    ),
  );
}

export function findReviews(
  tx: Tx,
  { task }: Case,
  requests: readonly ReviewRequest[],
): (Review | undefined)[] {
  return requests.map(({ name }) => findReview(tx, task, name));
}

/** All parts must pass. A blocking finding counts as soon as it arrives. */
export function verdictOfReviews(found: readonly (Review | undefined)[], what: string): Verdict {
  const findings = found.flatMap((review) => review?.findings ?? []);
  const blocking = findings.filter((finding) => finding.blocking);
  const [first] = blocking;
  if (first) {
    const reason = `${what} has ${plural(blocking.length, "blocking finding")}: ${oneLine(first.message, 200)}`;
    return fail(reason, { detail: findingsAsText(findings), signature: reviewSignature(findings) });
  }
  if (found.includes(undefined)) return underWay(`${what} starts once the other gates allow.`);
  if (found.some((review) => review?.state === "running")) return underWay(`${what} is running.`);

  const broken = found.find((review) => review?.state === "error");
  if (broken)
    return escalate(`${what} gave no verdict in ${MAX_REVIEW_ERRORS} tries (${broken.error}).`);
  return pass(
    `${what} passed${findings.length > 0 ? `, with ${plural(findings.length, "minor finding")}` : ""}.`,
  );
}

export function reviewVerdict(tx: Tx, judged: Case): Verdict {
  const requests = codeReviews(tx, judged);
  if (!requests) return escalate(`The diff is too large to review, even in ${MAX_PARTS} parts.`);
  return verdictOfReviews(findReviews(tx, judged, requests), "The review");
}
