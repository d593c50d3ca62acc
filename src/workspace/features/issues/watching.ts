import { Hold } from "../../../contract/holds.ts";
import { TrackerResult } from "../../../contract/jobs/index.ts";
import { SECOND_MS } from "../../../contract/limits.ts";
import { cancelJobs, findJob, jobHolds, runJob, takeResult } from "../../core/machines/index.ts";
import { getProject, listProjects, policyOf, type Project } from "../../core/projects/index.ts";
import { post } from "../../core/sessions/index.ts";
import { getTask, isOpen, type Task } from "../../core/tasks/index.ts";
import {
  addTask,
  endTask,
  findIssueTask,
  promptForIssue,
  trackerNeeds,
  trackerOf,
} from "../../core/work/index.ts";
import {
  assertFound,
  oneLine,
  paragraphs,
  record,
  type Subject,
  type Tx,
  untrusted,
} from "../../kernel/index.ts";
import { findIssue, issues, type LabelledIssue, trackers, type Watched } from "./store.ts";
import { findTrusted, maySteer } from "./trust.ts";

const MOST_FOLLOWED = 200;
/** An older issue that is still open and labelled is known by Sluice's comment on it. */
const MOST_NAMED = 1_000;
const HEARD_KEPT = 100;

function ownerOf(project: string): Subject {
  return { kind: "tracker", id: project };
}

function isWatched(tx: Tx, project: string): boolean {
  return Boolean(findJob(tx, ownerOf(project), "tracker")?.machine);
}

function listFollowed(tx: Tx, project: string): LabelledIssue[] {
  return issues.list(
    tx,
    "WHERE project = ? AND is_followed ORDER BY seq LIMIT ?",
    project,
    MOST_FOLLOWED,
  );
}

function takeIn(tx: Tx, project: Project, found: TrackerResult["labelled"][number]): void {
  const { reference, url, title, body, is_private, author, labelled_by } = found;
  const earlier = findIssue(tx, project.id, reference);
  if (earlier?.task) return;
  const issue =
    earlier ??
    issues.append(tx, {
      project: project.id,
      reference,
      task: null,
      is_followed: false,
      heard: [],
      reported: null,
    });
  const trusted = findTrusted(tx, project.id, labelled_by);
  if (!trusted) {
    const who = labelled_by ? oneLine(labelled_by.name, 80) : "an unknown account";
    const text = `${reference} was labelled by ${who}, who is not known as someone who may start tasks in ${project.name}.`;
    if (!earlier) record(tx, "issue_ignored", text, { project: project.id });
    return;
  }
  const stacked = findIssueTask(tx, project.id, reference);
  if (stacked) {
    const text = `${reference} was labelled, and has the task ${stacked.name} already.`;
    record(tx, "issue_ignored", text, { task: stacked.id });
    issues.update(tx, issue, { task: stacked.id });
    return;
  }
  // Its author could have rewritten it between the labelling and this look.
  const isOutsiders = !author?.is_insider && !findTrusted(tx, project.id, author);
  const task = addTask(tx, {
    project,
    // A task's name reaches agents unfenced, and may become a branch and a commit's title.
    name: (!isOutsiders && oneLine(title, 80)) || `Issue ${reference}`,
    hasPrivateName: is_private || isOutsiders,
    prompt: promptForIssue(reference, paragraphs(title, body)),
    startedBy: "tracker",
    requestedBy: trusted.person?.id,
    isDisarmed: isOutsiders,
    request: { issue: { reference, url } },
  });
  issues.update(tx, issue, { task: task.id, is_followed: true });
}

/** Says whether it was dealt with. While a task is merging, nothing can reach it. */
function follow(
  tx: Tx,
  project: Project,
  { reference, is_closed, comments }: TrackerResult["followed"][number],
): boolean {
  const issue = findIssue(tx, project.id, reference);
  const task = issue?.task ? getTask(tx, issue.task) : undefined;
  if (!issue || !task || !isOpen(task)) return true;
  if (task.is_committing) return false;
  if (is_closed) {
    endTask(tx, task, "dropped", `Its issue, ${reference}, was closed.`);
    return true;
  }
  const fresh = comments.filter(({ id, author }) => {
    const trusted = findTrusted(tx, project.id, author);
    return !issue.heard.includes(id) && trusted && maySteer(trusted, task);
  });
  for (const { author, text } of fresh) {
    const message = `Someone on the team wrote on ${reference}. Act on it if it is right.\n${untrusted(`comment by ${author.name}`, text)}`;
    post(tx, assertFound(task.session, "a worker"), { text: message, isProgress: true });
    record(tx, "task_woken", `${task.name} was sent a comment from ${oneLine(author.name, 80)}.`, {
      task: task.id,
    });
  }
  issues.update(tx, issue, {
    heard: [...issue.heard, ...fresh.map(({ id }) => id)].slice(-HEARD_KEPT),
  });
  return true;
}

/** Acts on what the last look saw. */
function collect(tx: Tx, project: Project): Watched {
  const before = trackers.get(tx, project.id);
  const job = findJob(tx, ownerOf(project.id), "tracker");
  const result = job && takeResult(tx, job, "tracker");
  const error = result ? null : (job?.error?.message ?? before?.error ?? null);
  // What was seen may be hours old by the time that a machine comes.
  const isUnwatched = !result && error === null && job?.machine === null;
  if (error !== (before?.error ?? null) || before?.looked_at === 0)
    for (const { task } of listFollowed(tx, project.id)) tx.touch("task", task ?? "");

  let known = error === null && !isUnwatched ? (before?.known ?? null) : null;
  if (result) {
    for (const found of result.labelled) takeIn(tx, project, found);
    const dealtWith = result.followed.map((each) => follow(tx, project, each));
    known = dealtWith.includes(false) ? null : result.digest;
  }
  const looked_at = result ? tx.now : isUnwatched ? 0 : (before?.looked_at ?? 0);
  return trackers.put(tx, { project: project.id, known, error, looked_at });
}

export function reconcileTracker(tx: Tx, id: string): void {
  const project = getProject(tx, id);
  const { issue_label: label, watch_seconds } = policyOf(project);
  const isWanted = !project.is_removed && (label !== null || listFollowed(tx, id).length > 0);
  if (!isWanted) {
    cancelJobs(tx, ownerOf(id));
    return trackers.delete(tx, { project: id });
  }
  const { known, error, looked_at } = collect(tx, project);
  const followed = listFollowed(tx, id).map(({ reference, task }) => ({
    reference,
    pull: getTask(tx, task ?? "").pull?.number ?? null,
  }));
  const interval_ms = watch_seconds * SECOND_MS;
  const question = { ...trackerOf(project), label, followed, known, interval_ms };
  const job = findJob(tx, ownerOf(id), "tracker");
  // A question that keeps changing must neither put the look off for ever, nor cut short a wait for a rate limit.
  const dueAt = Math.max(job?.error?.retry_at ?? 0, looked_at + interval_ms);
  runJob(tx, {
    owner: ownerOf(id),
    kind: "tracker",
    key: tx.ports.sha256(JSON.stringify([question, looked_at === 0])),
    needs: trackerNeeds(project),
    spec: () => ({
      ...question,
      first_look_ms: Math.max(0, dueAt - tx.now),
      imported: issues
        .list(
          tx,
          "WHERE project = ? AND task IS NOT NULL ORDER BY seq DESC LIMIT ?",
          id,
          MOST_NAMED,
        )
        .map(({ reference }) => reference),
    }),
  });
  if (looked_at !== 0 && error === null && !isWatched(tx, id)) tx.touch("tracker", id);
}

/** What was passed over may count now, as when its labeller has joined the team. */
export function touchTrackers(tx: Tx): void {
  const watched = trackers.list(tx, "");
  for (const each of watched) trackers.update(tx, each, { known: null });
  const labelled = listProjects(tx).filter((project) => policyOf(project).issue_label !== null);
  for (const id of [
    ...watched.map(({ project }) => project),
    ...labelled.map((project) => project.id),
  ])
    tx.touch("tracker", id);
}

/** Closing an issue stops its task, so a task does not merge while that cannot be seen. */
export function trackerHold(tx: Tx, { project, request: { issue } }: Task): Hold | undefined {
  const watched = issue && trackers.get(tx, project);
  if (!watched || !findIssue(tx, project, issue.reference)?.is_followed) return undefined;
  const { error, looked_at } = watched;
  if (error !== null)
    return {
      kind: "tracker",
      reason: `It merges once ${issue.reference} can be read again. ${error}`,
    };
  // With no machine it goes on to wait for one, so that it counts as waiting work.
  if (looked_at !== 0 || !isWatched(tx, project)) return undefined;
  return { kind: "tracker", reason: `It merges once ${issue.reference} has been read again.` };
}

export function trackerHolds(tx: Tx, project: string): Hold[] {
  return jobHolds(tx, ownerOf(project));
}
