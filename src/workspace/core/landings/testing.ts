import { short } from "../../../contract/words.ts";
import { assertFound, schedule, type Tx } from "../../kernel/index.ts";
import { addEvidence, awaitRerun, rerunnableOf, rerunOnce } from "../gates/index.ts";
import { getProject, type Project, policyOf } from "../projects/index.ts";
import {
  checkBase,
  checkFor,
  type Failure,
  type ForgeVerdict,
  findPass,
  judgeOnForge,
  markRed,
  readBase,
  runCheck,
} from "../remote/index.ts";
import { getTask, moveTask, type Task } from "../tasks/index.ts";
import { findRevision } from "../work/index.ts";
import { mendsBase } from "./boarding.ts";
import { candidateOf, firstAboard, voidLanding } from "./candidate.ts";
import { IS_OPEN, type Landing, landings, ownerOf, updateLine } from "./store.ts";

/** The forge must test the candidate too, unless it is the very tree that it passed as a head. */
function needsForge(tx: Tx, project: Project, landing: Landing): boolean {
  const first = firstAboard(tx, landing);
  const { tier, ci_on_landing_branch } = policyOf(project);
  const isHead =
    landing.passengers.length === 1 &&
    findRevision(tx, first)?.facts.tree === candidateOf(landing).tree;
  return first.pull !== null && ci_on_landing_branch && tier !== "fast" && !isHead;
}

function seenOnForge(tx: Tx, landing: Landing): ForgeVerdict | undefined {
  const project = getProject(tx, landing.project);
  if (landing.state !== "testing" || !needsForge(tx, project, landing)) return undefined;
  return judgeOnForge(tx, project, candidateOf(landing).sha, landing.changed_at);
}

export function forgeOnCandidate(tx: Tx, landing: Landing): ForgeVerdict | undefined {
  const seen = seenOnForge(tx, landing);
  return (
    seen &&
    awaitRerun(tx, rerunnableOf(tx, firstAboard(tx, landing), candidateOf(landing).sha), seen)
  );
}

export function candidatesToWatch(tx: Tx, id: string): string[] {
  const project = getProject(tx, id);
  const open = landings.list(tx, `WHERE project = ? AND ${IS_OPEN}`, project.id);
  return open
    .filter((each) => each.state === "testing" && needsForge(tx, project, each))
    .map((each) => candidateOf(each).sha);
}

/** Gives how the candidate was tested, once it has passed. A failure voids the landing. */
export function test(tx: Tx, landing: Landing): string[] | undefined {
  if (landing.failure) return assignBlame(tx, landing, landing.failure);

  const isFast = policyOf(getProject(tx, landing.project)).tier === "fast";
  const check = isFast ? undefined : checkFor(tx, firstAboard(tx, landing));
  const { sha, tree, branch } = candidateOf(landing);
  const outcome =
    check &&
    (findPass(tx, check.id, tree) ??
      runCheck(tx, check, {
        purpose: "candidate",
        owner: ownerOf(landing),
        commit: { sha, branch },
        base: {
          sha: assertFound(landing.build, "a built candidate").base_sha,
          branch: landing.base,
        },
        tree,
      }));
  const seen = seenOnForge(tx, landing);
  if (seen?.kind === "fail" && !outcome?.failure)
    rerunOnce(tx, firstAboard(tx, landing), { sha, owner: ownerOf(landing) }, seen.runs);
  const forge = forgeOnCandidate(tx, landing);

  const failure = outcome?.failure ?? (forge?.kind === "fail" ? forge.failure : null);
  if (failure) return assignBlame(tx, landings.update(tx, landing, { failure }), failure);
  if (forge?.kind === "wait" && forge.recheckAt)
    schedule(tx, "landing", ownerOf(landing).id, forge.recheckAt);
  const isForgeContent =
    !forge || forge.kind === "pass" || (forge.kind === "none" && check !== undefined);
  if ((check && !outcome) || !isForgeContent) return undefined;

  return [
    ...(check ? [`\`${check.command}\` passed on the tree ${short(tree)}.`] : []),
    ...(forge?.kind === "pass" ? [forge.reason] : []),
  ];
}

/** The base is ruled out first. Then a train is halved, until one task fails alone. */
function assignBlame(tx: Tx, landing: Landing, failure: Failure): undefined {
  const first = firstAboard(tx, landing);
  const { base_sha, base_tree } = assertFound(landing.build, "a built candidate");
  const check = checkFor(tx, first);
  const ofBase = check && checkBase(tx, check, { sha: base_sha, branch: landing.base }, base_tree);
  if (check && !ofBase) return undefined;

  const base = readBase(tx, landing.project, landing.base);
  const isAlone = landing.passengers.length === 1;
  const culprit = isAlone ? first : findRacer(tx, landing, failure);
  const isBaseRed = Boolean(ofBase?.failure) || base.red?.sha === base_sha;
  if (isBaseRed && !(isAlone && mendsBase(tx, first, base_sha))) {
    if (ofBase?.failure) markRed(tx, base, { ...ofBase.failure, sha: base_sha, source: "check" });
    updateLine(tx, landing, { suspects: [] });
    voidLanding(tx, landing, `${landing.base} itself is red, so no task is blamed.`);
  } else if (culprit) {
    const revision = assertFound(findRevision(tx, culprit), "a passenger's revision");
    const reason = `It passes alone, but not together with the newest ${landing.base}. ${failure.reason}`;
    addEvidence(tx, revision, { candidate: { ...failure, reason } });
    updateLine(tx, landing, { suspects: [] });
    voidLanding(tx, landing, failure.reason);
    moveTask(tx, culprit, "gating");
  } else {
    updateLine(tx, landing, { suspects: landing.passengers.map(({ task }) => task) });
    voidLanding(tx, landing, `${failure.reason} The train is halved to find the cause.`);
  }
  return undefined;
}

/** Halving would not find a test that fails only at times, but the change that wrote it is known. */
function findRacer(
  tx: Tx,
  { passengers }: Landing,
  { racy_files = [] }: Failure,
): Task | undefined {
  return passengers
    .map(({ task }) => getTask(tx, task))
    .find((task) =>
      findRevision(tx, task)?.facts.files.some(({ path }) => racy_files.includes(path)),
    );
}
