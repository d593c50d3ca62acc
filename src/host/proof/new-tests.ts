import type { NewTests, SpecOf } from "../../contract/jobs/index.ts";
import { treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { nameOf, resultsOf } from "../testing/examine.ts";
import { having, subtract } from "../testing/result.ts";
import { runTrial } from "../testing/trial.ts";
import { graftInline } from "./inline.ts";
import { commitVariant, findJudges, isThere } from "./judges.ts";
import { graftSettings } from "./manifests.ts";
import { compareTests } from "./renames.ts";

/** Runs the change's tests on the base's source. */
export async function tryNewTests(mirror: Mirror, spec: SpecOf<"proof">): Promise<NewTests> {
  const base = await resultsOf(mirror, spec, spec.base);
  const head = await resultsOf(mirror, spec, spec.commit);
  const judges = await findJudges(mirror, spec, [...(base.tests ?? []), ...(head.tests ?? [])]);
  const { files, manifests, inline, words } = judges;
  const { added } = await compareTests(mirror, judges, base.tests, head.tests);
  const none: NewTests = {
    part: "new_tests",
    added: added.length,
    biting: 0,
    others_biting: 0,
    is_sure: true,
  };
  const isKnown = head.tests !== null;
  if (isKnown && added.length === 0 && !spec.prove) return none;

  const { sha, tree } = await commitVariant(
    mirror,
    spec.base.sha,
    files.map(({ path, after }) => [path, after]),
    [
      ...manifests.map(
        ({ path, texts: [before, after] }) =>
          [path, graftSettings(path, before, after, words)] as const,
      ),
      ...inline
        .filter(({ before, after }) => isThere(before) && isThere(after))
        .map(({ path, texts }) => [path, graftInline(...texts)] as const),
    ],
  );
  if (tree === (await treeOf(mirror, spec.commit.sha))) return none;

  // For `prove`, an assertion that was added to an old test counts too.
  const trial = await runTrial(
    mirror,
    spec,
    { ...spec.commit, sha },
    { only: spec.prove ? [] : added },
  );
  if (trial.step !== "check") return { ...none, is_sure: false };
  if (!isKnown)
    return { ...none, others_biting: Number(!trial.passed && base.passed), is_sure: base.passed };

  const isSteady = (test: (typeof added)[number]) => !spec.flaky?.includes(nameOf(test));
  // One that cannot even be loaded or compiled there fails too. One that is skipped, or computed from the source, does not.
  const failed = having(trial.tests, "failed");
  const unfinished = trial.passed ? [] : subtract(added, trial.tests ?? []);
  const biting = [...subtract(added, subtract(added, failed)), ...unfinished].filter(isSteady);
  const older = subtract(subtract(failed, added), having(base.tests, "failed"));
  const mended = subtract(older, subtract(older, having(head.tests, "passed")));
  const steady = mended.filter(isSteady);
  // An old test may have failed by chance, and `prove` would then rest on nothing.
  const again =
    spec.prove && biting.length === 0 && steady.length > 0
      ? await runTrial(mirror, spec, { ...spec.commit, sha }, { only: steady })
      : trial;
  const others_biting = subtract(steady, subtract(steady, having(again.tests, "failed"))).length;
  const haveRun = subtract(added, trial.tests ?? []).length === 0;
  const is_sure = haveRun || biting.length + others_biting > 0;
  return { ...none, biting: biting.length, others_biting, is_sure };
}
