import type { CheckTerms, ProofPart } from "../../contract/jobs/index.ts";
import type { Mirror } from "../git/mirror.ts";
import { recall } from "../testing/kept-runs.ts";

import { having, subtract } from "../testing/result.ts";
import type { Trial } from "../testing/trial.ts";
import { hasNewInline, listEditedInline } from "./inline.ts";
import { filesOf, findJudges, isThere } from "./judges.ts";
import { isTestPath } from "./test-paths.ts";

/** What more must be run for a head that has passed. A change that touches no test mostly needs nothing. */
export async function listProofParts(
  mirror: Mirror,
  terms: CheckTerms,
  head: Trial,
): Promise<ProofPart[]> {
  const base = await recall(mirror, terms, terms.base);
  const { files, manifests, redirects, inline } = await findJudges(mirror, terms, [
    ...(base?.tests ?? []),
    ...(head.tests ?? []),
  ]);
  const writesTests =
    files.some(({ after }) => isThere(after)) || inline.some(({ texts }) => hasNewInline(...texts));
  if (writesTests) return ["old_tests", "new_tests"];
  const isTouched =
    files.length + manifests.length + redirects.length > 0 ||
    inline.some(
      ({ texts: [before, after], isPutBack }) =>
        isPutBack || listEditedInline(before, [after]).length > 0,
    );
  if (isTouched) return ["old_tests"];
  if (base)
    return subtract(having(base.tests, "passed"), having(head.tests, "passed")).length > 0
      ? ["old_tests"]
      : [];

  // Source that ends the process leaves no results. Of the runners, only pytest leaves no trace either.
  const hasPytest = async () =>
    [...(await filesOf(mirror, terms.base.sha)).paths].some(
      (path) => path.endsWith(".py") && isTestPath(path),
    );
  return head.hasRunner || (await hasPytest()) ? ["old_tests"] : [];
}
