import {
  ForgeCheck,
  type PullState,
  type SpecOf,
  type WatchResult,
  withFork,
} from "../../../contract/jobs/index.ts";
import { pullName, short } from "../../../contract/words.ts";
import { record, type Tx } from "../../kernel/index.ts";
import { type Project, policyOf, updateProject } from "../projects/index.ts";
import { getTask, isOpen, isSubmitted, moveTask, type Task, updateTask } from "../tasks/index.ts";
import { endRedundant, endTask, findRevision, followPush, recordBaseMove } from "../work/index.ts";
import { noteFoundMerged, requestAudit } from "./audits.ts";
import { noteFlakes } from "./flaky.ts";
import { forgeFailure } from "./forge-ci.ts";
import {
  clearRed,
  commitChecks,
  findCommitChecks,
  listRedChecks,
  markRed,
  noteTip,
  readBase,
  sightings,
} from "./store.ts";

type Asked = SpecOf<"watch">["tasks"];

/** Takes in what a host saw at the remote. Anything about a head that has since moved is ignored. */
export function observe(tx: Tx, project: Project, asked: Asked, seen: WatchResult): void {
  for (const commit of seen.commits) observeCommit(tx, project, commit);
  for (const base of seen.bases) observeBase(tx, project, base, seen);

  for (const sighting of seen.tasks) {
    const question = asked.find(({ task }) => task === sighting.task);
    const task = question && getTask(tx, question.task);
    if (!task || !isOpen(task) || task.is_committing) continue;
    if (task.published !== sighting.head || task.base !== question.base) continue;
    const baseSha = seen.bases.find(({ branch }) => branch === task.base)?.sha ?? null;
    // Whoever pushed to the branch may have rebased it onto this tip.
    const isPushedTo = baseSha !== null && sighting.branch_sha !== task.published;
    const forks = isPushedTo ? withFork(task.forks, baseSha) : task.forks;
    observeTask(tx, updateTask(tx, task, { forks }), sighting, baseSha);
  }
  if (seen.bases.some(({ is_rewritten }) => is_rewritten)) requestAudit(tx, project.id);
  if (seen.commits.length > 0) tx.touch("checks_changed");
}

const isContent = ({ state }: ForgeCheck) => state === "passed" || state === "neutral";
const isGreen = (checks: readonly ForgeCheck[]) => checks.length > 0 && checks.every(isContent);

function observeCommit(
  tx: Tx,
  project: Project,
  { sha, checks }: WatchResult["commits"][number],
): void {
  const before = findCommitChecks(tx, project.id, sha);
  const hasNew = checks.some(({ name }) => !before?.checks.some((check) => check.name === name));
  const hasFailed = (name: string) =>
    before?.checks.some(
      (check) => check.name === name && (check.has_failed ?? check.state === "failed"),
    ) === true;
  const kept = checks.map((check, index) => ({
    ...check,
    // Many failing checks with long logs must still fit in one row.
    log: index < 40 ? check.log : (check.log?.slice(-500) ?? null),
    has_failed: check.state !== "passed" && (check.state === "failed" || hasFailed(check.name)),
  }));
  const flaky = checks.flatMap(({ name, state }) =>
    state === "passed" && hasFailed(name) ? name : [],
  );
  if (flaky.length > 0 || (isGreen(checks) && !isGreen(before?.checks ?? [])))
    noteFlakes(tx, project.id, "forge", flaky);
  commitChecks.put(tx, {
    project: project.id,
    sha,
    checks: kept,
    appeared_at: hasNew ? tx.now : (before?.appeared_at ?? 0),
  });

  if (checks.length > 0 && project.facts?.has_forge_ci === false) {
    updateProject(tx, project, { facts: { ...project.facts, has_forge_ci: true } });
  }
}

/** Only a check that pull requests run too can make the base red: a failed deploy blocks nothing. */
function observeBase(
  tx: Tx,
  project: Project,
  { branch, sha }: WatchResult["bases"][number],
  seen: WatchResult,
): void {
  const base = readBase(tx, project.id, branch);
  const heads = seen.commits.filter((commit) => seen.tasks.some(({ head }) => head === commit.sha));
  const gating = new Set(heads.flatMap(({ checks }) => checks.map(({ name }) => name)));
  const own = seen.commits.find((commit) => commit.sha === sha)?.checks;
  const failed = own?.filter(({ name, state }) => state === "failed" && gating.has(name)) ?? [];

  if (
    sha !== null &&
    failed.length > 0 &&
    branch === project.base &&
    policyOf(project).tier !== "fast"
  ) {
    markRed(tx, base, {
      ...forgeFailure(failed),
      sha,
      source: "forge",
      checks: failed.map(({ name }) => name),
      is_doubted: policyOf(project).rerun_flaky,
    });
  } else if (
    base.red?.sha !== sha ||
    (base.red.source === "forge" && own && listRedChecks(base.red, own).every(isContent))
  ) {
    clearRed(tx, base);
  }
  if (base.red?.is_doubted) tx.touch("line", `${project.id} ${branch}`);
  if (project.policy.forge) noteTip(tx, project.id, branch, sha);
}

function observeTask(
  tx: Tx,
  task: Task,
  sighting: WatchResult["tasks"][number],
  baseSha: string | null,
): void {
  const { pull, branch_sha } = sighting;
  tx.touch("task", task.id);
  if (pull && task.base !== null)
    sightings.put(tx, { task: task.id, head: sighting.head, base: task.base, pull: trimmed(pull) });

  const revision = findRevision(tx, task);
  const on_base = revision && revision.facts.files.length > 0 ? sighting.on_base : null;
  if (on_base?.by === "itself") return noteFoundMerged(tx, task, on_base.sha);
  if (pull?.state === "merged") return noteOutsideMerge(tx, task, pull.merged_sha ?? pull.head);
  const isBranchAsJudged = branch_sha === null || branch_sha === task.published;
  if (on_base?.by === "hand" && isBranchAsJudged) return noteOutsideMerge(tx, task, on_base.sha);
  if (pull?.state === "closed") {
    endTask(tx, task, "dropped", `Its pull request ${pullName(pull)} was closed.`);
    return;
  }

  // While Sluice itself is pushing, the branch is expected to differ.
  if (!isSubmitted(task) || task.refresh !== null || task.publishing !== null) return;
  if (on_base && isBranchAsJudged) {
    endRedundant(tx, task);
  } else if (branch_sha === null && task.kind === "work") {
    moveTask(tx, task, "working", { published: null });
  } else if (branch_sha !== null && branch_sha !== task.published) {
    followPush(tx, task, branch_sha);
  } else if (revision && baseSha !== null) {
    const { conflicts, is_adrift } = sighting;
    recordBaseMove(tx, revision, { base_sha: baseSha, conflicts, is_adrift });
  }
}

function trimmed(pull: PullState): PullState {
  return {
    ...pull,
    comments: pull.comments.map((comment) => ({ ...comment, text: comment.text.slice(0, 8_000) })),
  };
}

function noteOutsideMerge(tx: Tx, task: Task, sha: string): void {
  if (task.kind === "work") {
    const text = `${task.name} reached ${task.base} (${short(sha)}) without passing through Sluice's gates.`;
    record(tx, "merged_outside_gates", text, { task: task.id });
  }
  endTask(tx, task, "merged", "It was merged outside the gates.", { merged_sha: sha });
}
