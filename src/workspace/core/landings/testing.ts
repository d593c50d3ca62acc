import { short } from "../../../contract/words.ts";
import { schedule, type Tx } from "../../kernel/index.ts";
import { awaitRerun, rerunnableOf, rerunOnce } from "../gates/index.ts";
import { findJob } from "../machines/index.ts";
import { getProject, type Project, policyOf } from "../projects/index.ts";
import {
  type Check,
  type CheckRun,
  checkFor,
  type ForgeVerdict,
  findFailedRun,
  findPass,
  judgeOnForge,
  type Pace,
  runCheck,
} from "../remote/index.ts";
import { findRevision } from "../work/index.ts";
import { candidateOf, firstAboard } from "./candidate.ts";
import { buildOf, IS_OPEN, type Landing, landings, ownerOf } from "./store.ts";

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

function localCheckOf(tx: Tx, landing: Landing): Check | undefined {
  const isFast = policyOf(getProject(tx, landing.project)).tier === "fast";
  return isFast ? undefined : checkFor(tx, firstAboard(tx, landing));
}

function findOwnPass(tx: Tx, landing: Landing, check: Check): CheckRun | undefined {
  return findPass(tx, check.id, candidateOf(landing).tree, buildOf(landing).base_sha);
}

function runOwnCheck(tx: Tx, landing: Landing, check: Check, pace?: Pace): CheckRun | undefined {
  const { sha, tree, branch } = candidateOf(landing);
  return runCheck(tx, check, {
    purpose: "candidate",
    owner: ownerOf(landing),
    commit: { sha, branch },
    base: { sha: buildOf(landing).base_sha, branch: landing.base },
    tree,
    pace,
  });
}

/** Starts its check, or the rerun that confirms its failure, unless that tree has passed already. */
export function startTest(tx: Tx, landing: Landing, pace: Pace): void {
  const check = localCheckOf(tx, landing);
  if (check && (!landing.failure || landing.failure.is_doubted) && !findOwnPass(tx, landing, check))
    runOwnCheck(tx, landing, check, pace);
}

/** Its failure is that of a check that has been changed, or a race that may have landed ahead of it. */
export function isFailureOutdated(tx: Tx, landing: Landing): boolean {
  const { failure, standing } = landing;
  if (!failure) return false;
  if (standing === "behind" && failure.racy_files?.length) return true;
  const run = findFailedRun(tx, candidateOf(landing).tree, failure);
  return run !== undefined && run.check_id !== localCheckOf(tx, landing)?.id;
}

/** Takes in what its checks have found. Gives how the candidate was tested, once it has passed. */
export function collectTests(tx: Tx, landing: Landing): string[] | undefined {
  if (landing.failure && !landing.failure.is_doubted) return undefined;
  const check = localCheckOf(tx, landing);
  const { sha, tree } = candidateOf(landing);
  const hasResult = findJob(tx, ownerOf(landing), "check")?.result;
  const run = check && hasResult ? runOwnCheck(tx, landing, check) : undefined;
  const pass = check && !run?.failure ? findOwnPass(tx, landing, check) : undefined;
  const own = run?.failure ?? (pass || run || !check ? null : landing.failure);

  const seen = seenOnForge(tx, landing);
  if (seen?.kind === "fail" && !own)
    rerunOnce(tx, firstAboard(tx, landing), { sha, owner: ownerOf(landing) }, seen.runs);
  const forge = forgeOnCandidate(tx, landing);
  const failure = own ?? (forge?.kind === "fail" ? forge.failure : null);
  landings.update(tx, landing, { failure });
  if (failure) return undefined;

  if (forge?.kind === "wait" && forge.recheckAt)
    schedule(tx, "landing", ownerOf(landing).id, forge.recheckAt);
  const isForgeContent =
    !forge || forge.kind === "pass" || (forge.kind === "none" && check !== undefined);
  if ((check && !pass) || !isForgeContent) return undefined;
  return [
    ...(check ? [`\`${check.command}\` passed on the tree ${short(tree)}.`] : []),
    ...(forge?.kind === "pass" ? [forge.reason] : []),
  ];
}
