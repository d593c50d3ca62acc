import { BatchConfig, landingBranch } from "../../src/contract/jobs/index.ts";
import { quickHash } from "./random.ts";
import { checkFiles } from "./remote.ts";
import { describeWorktree, prepareWorktree } from "./worktree.ts";

// What a host does for each kind of job, against the model remote. Each `yield` is a point at
// which the machine may fall asleep or die.

export const WAIT = "wait";

const BY_CHANCE = "FAIL by chance";

const NO_SINGLE_TESTS = {
  is_known: false,
  passed: 0,
  skipped: 0,
  failed: { count: 0, names: [] },
  flaky: [],
  racy: [],
  problem: null,
};

function* verify({ remote }, { base, repository }) {
  yield;
  if (!remote.refs.has(base ?? "main")) throw new Error(`There is no branch ${base}.`);
  const facts = { is_checkout: false, has_xcode_project: false, rules: null };
  return {
    ...facts,
    base: base ?? "main",
    base_sha: remote.refs.get(base ?? "main"),
    has_forge_ci: repository.forge !== null,
  };
}

function* publish({ remote }, { repository, base, branch, head, synced, forks, cleared, title }) {
  if (!remote.refs.has(base)) throw new Error(`There is no branch ${base}.`);
  const held = remote.refs.get(branch);
  const described = remote.describe(head.sha, base, forks);
  const facts = { ...described, flaws: described.flaws.filter(({ id }) => !cleared.includes(id)) };
  if (held !== head.sha) {
    const hasMoved = held && held !== synced && !remote.contains(head.sha, held);
    if (hasMoved || facts.is_adrift) return { outcome: { state: "outdated" } };
    if (facts.flaws.length > 0) return { outcome: { state: "flawed", flaws: facts.flaws } };
    if (remote.refusal) return { outcome: { state: "refused", ...remote.refusal } };
  }
  remote.refs.set(branch, head.sha);
  yield;
  const pull = repository.forge && remote.openPull(branch, base, title ?? facts.message);
  return {
    outcome: { state: "published", facts, pull: pull && { number: pull.number, url: pull.url } },
  };
}

function* inspect({ remote }, { base, branch, forks }) {
  yield;
  return {
    facts: remote.refs.has(branch) ? remote.describe(remote.refs.get(branch), base, forks) : null,
  };
}

function isSameChange(remote, judged, now) {
  return String(remote.changes(...judged).sort()) === String(remote.changes(...now).sort());
}

function* refresh({ remote }, { base, head, method, forks, judged_from }) {
  const tip = remote.refs.get(base);
  const { merge_base, is_adrift } = remote.forkOf(head.sha, tip, forks);
  const held = remote.refs.get(head.branch);
  if (held && held !== head.sha) return { outcome: { state: "branch_moved", sha: held } };
  const { files, conflicts } = remote.merge(tip, head.sha, merge_base);
  if (conflicts.length > 0) return { outcome: { state: "conflict", files: conflicts } };

  const isCurrent = remote.contains(head.sha, tip) && !is_adrift;
  const sha = isCurrent
    ? head.sha
    : remote.commit(method === "merge" && !is_adrift ? [head.sha, tip] : [tip], files);
  remote.refs.set(head.branch, sha);
  const facts = remote.describe(sha, base);
  const is_same_change = isSameChange(remote, [judged_from, head.sha], [tip, sha]);
  yield;
  return { outcome: { state: "refreshed", facts, is_same_change } };
}

function* branch({ remote }, { branch: name, from, revert }) {
  yield;
  const tip = remote.refs.get(from);
  const undone = revert && remote.merge(tip, revert.before, revert.after);
  if (undone?.conflicts.length) return { sha: null, fork: tip };
  if (!remote.refs.has(name))
    remote.refs.set(name, undone ? remote.commit([tip], undone.files) : tip);
  return { sha: remote.refs.get(name), fork: remote.mergeBase(tip, remote.refs.get(name)) };
}

/** A check takes `remote.checkMs`, and fails by chance whenever `remote.isUnlucky` says so. */
function* check({ remote, now }, spec) {
  const { commit, flaky, is_hasty } = spec;
  const tree = remote.treeOf(commit.sha);
  function* run() {
    remote.checksRun.push(commit);
    const endsAt = now() + remote.checkMs;
    do yield now() < endsAt ? WAIT : undefined;
    while (now() < endsAt);
    return (
      checkFiles(remote.filesOf(commit.sha), remote.namesFiles) ??
      (remote.isUnlucky(is_hasty) ? BY_CHANCE : null)
    );
  }
  let log = remote.doubted.get(tree) ?? (yield* run());
  remote.doubted.delete(tree);
  const is_doubted = log !== null && flaky !== null && is_hasty;
  if (is_doubted) remote.doubted.set(tree, log);
  else if (log !== null && flaky !== null && (remote.checkMs > 0 || log === BY_CHANCE))
    log = yield* run();
  if (log === null) remote.passedTrees.add(tree);
  return {
    passed: log === null,
    step: "check",
    timed_out: false,
    changed: [],
    log: log ?? "",
    duration_ms: Math.max(1, remote.checkMs),
    tests: NO_SINGLE_TESTS,
    is_doubted,
    ...remote.amendCheck(spec),
  };
}

function* proof(_context, { part }) {
  yield;
  const none = { count: 0, names: [] };
  const old = { is_known: false, was_run: false, failed: none, missing: none, edited: none };
  const fresh = { added: 0, biting: 0, others_biting: 0, is_sure: true };
  return { found: { part, ...(part === "old_tests" ? { ...old, log: "", edits: "" } : fresh) } };
}

function* build({ remote, candidates }, { landing, base, passengers, last_seen }) {
  const base_sha = remote.refs.get(base);
  if (!base_sha) throw new Error(`There is no branch ${base}.`);
  const is_rewritten = last_seen !== null && !remote.contains(base_sha, last_seen);
  const built = {
    base_sha,
    base_tree: remote.treeOf(base_sha),
    is_rewritten,
    steps: [],
    left_out: [],
  };
  for (const { task, head, forks, judged_from } of passengers) {
    const tip = built.steps.at(-1)?.sha ?? base_sha;
    const { files, conflicts } = remote.merge(tip, head.sha);
    const sha = remote.commit([tip], files, task);
    const hasOwnConflict = remote.merge(base_sha, head.sha).conflicts.length > 0;
    if (remote.forkOf(head.sha, base_sha, forks).is_adrift)
      built.left_out.push({ task, cause: "adrift", files: [] });
    else if (conflicts.length > 0)
      built.left_out.push({
        task,
        cause: hasOwnConflict ? "conflict" : "train_conflict",
        files: conflicts,
      });
    else if (remote.treeOf(sha) === remote.treeOf(tip))
      built.left_out.push({
        task,
        cause: tip === base_sha ? "empty" : "train_conflict",
        files: [],
      });
    else if (!isSameChange(remote, [judged_from, head.sha], [tip, sha]))
      built.left_out.push({
        task,
        cause: tip === base_sha ? "changed" : "train_conflict",
        files: [],
      });
    else built.steps.push({ task, sha, tree: remote.treeOf(sha) });
  }
  yield;
  if (built.steps.some(({ task }) => remote.refusedAboard.includes(task)))
    return { ...built, refusal: "The remote refuses the branch." };
  // Create-only: a retry adopts the candidate that was published first.
  if (!remote.refs.has(landingBranch(landing)) && built.steps.length > 0) {
    remote.refs.set(landingBranch(landing), built.steps.at(-1).sha);
    candidates.set(landing, built);
  }
  return remote.refs.has(landingBranch(landing)) ? candidates.get(landing) : built;
}

function* landByGit({ remote, onSwap }, spec) {
  const { landing, base, base_sha, passengers, cancel } = spec;
  const candidate = passengers.at(-1).sha;
  const permit = landingBranch(landing);
  const hasLanded = () => remote.contains(remote.refs.get(base), candidate);

  if (!cancel && !remote.blocker && !hasLanded()) {
    yield;
    // One atomic push, under a lease on the base, the permit and every head.
    const headsStand = passengers.every(({ head }) => remote.refs.get(head.branch) === head.sha);
    if (remote.refs.get(base) === base_sha && remote.refs.get(permit) === candidate && headsStand) {
      onSwap(spec, passengers, candidate);
      remote.refs.set(base, candidate);
      remote.refs.delete(permit);
    }
    yield;
  }
  if (!hasLanded()) remote.refs.set(permit, base_sha);
  if (hasLanded())
    return {
      state: "landed",
      merged: passengers.map(({ task, sha }) => ({ task, sha })),
      reason: null,
    };
  return { state: remote.blocker ? "blocked" : "void", merged: [], reason: remote.blocker };
}

/** A forge merges one pull request a call, with its head pinned. */
function* landOnForge({ remote, onSwap, fenced }, spec) {
  const { landing, base, base_sha, passengers, cancel } = spec;
  const mergedAs = ({ pull }) => remote.pulls[pull - 1].landed?.[landing];
  let expected = base_sha;
  let refusal;
  for (const passenger of passengers) {
    yield;
    const pull = remote.pulls[passenger.pull - 1];
    const isAsTested =
      remote.refs.get(base) === expected && remote.refs.get(pull.branch) === passenger.head.sha;
    if (isAsTested && !cancel && pull.refusal && !mergedAs(passenger)) {
      refusal = {
        state: "blocked",
        reason: pull.refusal.reason,
        refused: { task: passenger.task, is_final: pull.refusal.is_final },
      };
      break;
    }
    if (pull.state === "open" && isAsTested && !cancel && !remote.blocker && !fenced.has(landing)) {
      const merged_sha = remote.commit([expected], remote.filesOf(passenger.sha), passenger.task);
      onSwap(spec, [passenger], passengers.at(-1).sha);
      remote.refs.set(base, merged_sha);
      Object.assign(pull, {
        state: "merged",
        merged_sha,
        head: passenger.head.sha,
        landed: { [landing]: merged_sha },
      });
    }
    expected = mergedAs(passenger);
    if (!expected) break;
  }
  fenced.add(landing);
  const merged = passengers
    .filter(mergedAs)
    .map((each) => ({ task: each.task, sha: mergedAs(each) }));
  if (merged.length === passengers.length) remote.refs.delete(landingBranch(landing));
  if (merged.length === passengers.length) return { state: "landed", merged, reason: null };
  return { state: remote.blocker ? "blocked" : "void", merged, reason: remote.blocker, ...refusal };
}

/** The model's hook wants a colon in the first line. */
function* message(_context, spec) {
  yield;
  const isAccepted = spec.message.split("\n")[0].includes(":");
  return {
    state: isAccepted ? "accepted" : "refused",
    log: isAccepted ? "" : "The type is missing.",
  };
}

function* preview() {
  yield;
  return { port: null, log: "The model runs no app." };
}

function* discard({ remote }, { landing }) {
  yield;
  remote.refs.delete(landingBranch(landing));
  return {};
}

function whoLanded(remote, task, tip) {
  const landed = remote.listLanded(tip);
  const own = landed.find((each) => each.task === task);
  if (own) return { sha: own.sha, by: "itself" };
  return { sha: tip, by: landed.some(({ sha }) => sha === tip) ? "other_tasks" : "hand" };
}

function* audit({ remote }, { bases, merged }) {
  yield;
  const tips = bases
    .filter((name) => remote.refs.has(name))
    .map((name) => ({ branch: name, sha: remote.refs.get(name) }));
  const isLost = ({ base, sha }) =>
    remote.refs.has(base) && !remote.contains(remote.refs.get(base), sha);
  return {
    tips,
    landed: tips.flatMap(({ sha }) => remote.listLanded(sha)),
    moved: merged.filter(isLost).map(({ task }) => ({ task, sha: null })),
  };
}

function lookAtRemote(remote, { bases, tasks, commits }) {
  const sight = ({ task, base, head, forks, pull }) => {
    const tip = remote.refs.get(base);
    const { merge_base, is_adrift = false } = tip ? remote.forkOf(head.sha, tip, forks) : {};
    const { files, conflicts } = tip
      ? remote.merge(tip, head.sha, merge_base)
      : { files: {}, conflicts: [] };
    const isOnBase =
      tip &&
      conflicts.length === 0 &&
      JSON.stringify(files) === JSON.stringify(remote.filesOf(tip));
    const branch_sha = remote.refs.get(head.branch) ?? null;
    return {
      task,
      head: head.sha,
      branch_sha,
      on_base: isOnBase ? whoLanded(remote, task, tip) : null,
      is_adrift,
      conflicts,
      pull: pull && remote.viewPull(pull),
    };
  };
  return {
    bases: bases.map(({ branch: name, last_seen }) => {
      const sha = remote.refs.get(name) ?? null;
      return {
        branch: name,
        sha,
        is_rewritten: Boolean(sha && last_seen) && !remote.contains(sha, last_seen),
      };
    }),
    tasks: tasks.map(sight),
    commits: commits.map((sha) => ({ sha, checks: remote.forgeChecks(sha) })),
  };
}

function* watch({ remote, now }, spec) {
  for (let dueAt = now() + spec.first_look_ms; ; dueAt = now() + spec.interval_ms) {
    while (now() < dueAt) yield WAIT;
    const seen = lookAtRemote(remote, spec);
    const digest = quickHash(JSON.stringify(seen), 16);
    if (digest !== spec.known) return { ...seen, digest };
  }
}

function* forge({ remote }, { request }) {
  yield;
  const pull = remote.pulls[request.pull - 1];
  switch (request.action) {
    case "report":
      pull.status = request.state;
      if (request.body !== null) remote.onEdit?.();
      return {};
    case "retarget":
      pull.base = request.base;
      return {};
    case "close_pull":
      if (pull.state === "open")
        Object.assign(pull, { state: "closed", head: remote.refs.get(pull.branch) });
      return {};
    case "rerun":
      return remote.isRunGoingOn
        ? { was_rerun: false, is_too_early: true }
        : { was_rerun: remote.rerun?.(request) ?? false };
    default:
      return { pull: remote.viewPull(request.pull) };
  }
}

function describeIssue({ number, title, body = "" }) {
  return { reference: `#${number}`, url: "", title, body, is_private: false };
}

const labelledIssues = ({ issues }, wanted) =>
  issues.filter(({ label, closed }) => label === wanted && !closed);
const issueNamed = ({ issues }, reference) =>
  issues.find(({ number }) => `#${number}` === reference);

function* issue({ remote }, { request }) {
  yield;
  if (request.action === "list")
    return { issues: labelledIssues(remote, request.label).map(describeIssue) };
  const named = issueNamed(remote, request.reference);
  named.report = request.text;
  named.closed ||= request.action === "close" || request.state === "completed";
  return {};
}

/** It lists even the issues that have had a task, as a host may whose question is out of date. */
function* tracker({ remote, now }, spec) {
  for (let dueAt = now() + spec.first_look_ms; ; dueAt = now() + spec.interval_ms) {
    while (now() < dueAt + (remote.trackerDelayMs ?? 0)) yield WAIT;
    const labelled = labelledIssues(remote, spec.label).map((each) => ({
      ...describeIssue(each),
      author: each.author ?? each.by,
      labelled_by: each.by,
    }));
    const followed = spec.followed.map(({ reference }) => {
      const { closed = false, comments = [] } = issueNamed(remote, reference);
      return { reference, is_closed: closed, comments };
    });
    const digest = quickHash(JSON.stringify([labelled, followed]), 16);
    if (digest !== spec.known) return { labelled, followed, digest };
  }
}

function* collect(context, { place }) {
  yield;
  const synced = prepareWorktree(context, place);
  return { worktree: describeWorktree(context, place, { synced, uncommitted: null }) };
}

function* look({ remote, worktrees }, { task, left_at }) {
  yield;
  const sha = worktrees.get(task) ?? left_at;
  const files = remote.changes(left_at, sha);
  return { edits: files.length > 0 ? { tree: remote.treeOf(sha), files } : null };
}

function* clean({ remote, worktrees }, { task, merged_head, branches }) {
  yield;
  const head = worktrees.get(task);
  worktrees.delete(task);
  for (const { branch: name, sha } of branches)
    if (remote.refs.get(name) === sha) remote.refs.delete(name);
  return {
    kept: null,
    unlanded: head && merged_head && !remote.contains(merged_head, head) ? head : null,
  };
}

function* sweep() {
  yield;
  return { has_inner_work: false };
}

function* push_kept(_, { place }) {
  yield;
  return { outcome: { branch: `sluice/kept/${place.task}/1` } };
}

function* diff({ remote }, { from, commit }) {
  yield;
  return {
    diff: remote
      .changes(from, commit.sha)
      .map((path) => `+++ b/${path}`)
      .join("\n"),
    truncated: false,
  };
}

function* read_packets({ remote }, { base }) {
  yield;
  const isPending = ({ folder }) => !(`${folder}/.DONE` in remote.files(base));
  const pending = (remote.packets ?? []).filter(isPending);
  const packets = pending.map((packet) => ({
    ...packet,
    needs: packet.needs.filter((needed) => pending.some(({ id }) => id === needed)),
  }));
  const config = remote.batchConfig ?? BatchConfig.parse({});
  return { config, packets, problems: [], warnings: [], has_config: true, backlog: [] };
}

function land(context, spec) {
  return spec.passengers[0].pull === null ? landByGit(context, spec) : landOnForge(context, spec);
}

export const JOBS = {
  verify,
  publish,
  inspect,
  refresh,
  branch,
  check,
  proof,
  message,
  preview,
  build,
  land,
  discard,
  watch,
  forge,
  issue,
  tracker,
  audit,
  collect,
  look,
  clean,
  push_kept,
  sweep,
  diff,
  read_packets,
};
