import { MINUTE_MS } from "../../../contract/limits.ts";
import { findTimer, isStuck, listDueBy, type Subject, type Tx } from "../../kernel/index.ts";
import { listBlockedLines, streakOf } from "../landings/index.ts";
import {
  findJob,
  isAnswering,
  type Job,
  launchObjection,
  listAssignedJobs,
  type Machine,
  misfit,
  type Needs,
  needsOf,
} from "../machines/index.ts";
import { getProject, listProjects } from "../projects/index.ts";
import { awaitsFirstLook } from "../remote/index.ts";
import { findSession, launchNeeds } from "../sessions/index.ts";
import { listProjectTasks, subjectOf } from "../tasks/index.ts";
import { isOneOff, listAwaitingCi, listUnplacedJobs, listWaitingTurns } from "./waiting.ts";

/** Waiting this long is cheaper than starting another machine. */
const SOON_MS = 2 * MINUTE_MS;

/** Retries and wakeups that are about to fall due. What has failed for long is not waited for. */
function listComing(tx: Tx): Needs[] {
  const soon = tx.now + SOON_MS;
  const jobs = listUnplacedJobs(tx).filter(
    ({ kind, error }) =>
      isOneOff(kind) &&
      error &&
      error.retry_at > tx.now &&
      error.retry_at <= soon &&
      !isStuck(error),
  );
  const turns = listDueBy(tx, "session", soon)
    .flatMap((id) => findSession(tx, id) ?? [])
    .filter(
      ({ state, launch, setback }) =>
        state === "open" && launch === null && !isStuck(setback?.deferrals),
    );
  const lines = listBlockedLines(tx).filter(
    ({ blocked }) =>
      blocked &&
      blocked.retry_at > tx.now &&
      blocked.retry_at <= soon &&
      !isStuck(streakOf(blocked)),
  );
  return [
    ...jobs.map(({ needs }) => needs),
    ...turns.map((session) => launchNeeds(tx, session)),
    ...lines.map(({ project }) => needsOf(getProject(tx, project), ["merge"])),
    ...listForgeLooks(tx, soon),
    ...listBehindVerification(tx),
  ];
}

/** Hosts that start together must not leave while one of them takes the first look at a project. */
function listBehindVerification(tx: Tx): Needs[] {
  return listProjects(tx)
    .filter(({ id }) => {
      const job = findJob(tx, { kind: "project", id }, "verify");
      return job?.machine && !job.error && listProjectTasks(tx, id, "queued", 1).length > 0;
    })
    .map((project) => needsOf(project, ["work"]));
}

/** A forge that has yet to be read, or whose checks are about to count as settled. */
function listForgeLooks(tx: Tx, soon: number): Needs[] {
  const isDue = (subject: Subject) =>
    (findTimer(tx, subject)?.due_at ?? Number.POSITIVE_INFINITY) <= soon;
  return listProjects(tx)
    .filter(({ policy }) => policy.forge)
    .filter(
      (project) =>
        awaitsFirstLook(tx, project) || listAwaitingCi(tx, project.id).map(subjectOf).some(isDue),
    )
    .map((project) => needsOf(project, ["merge", "check"]));
}

/** A tracker's job that knows nothing yet ends at its first look. */
function isFirstRead({ kind, error, spec }: Job): boolean {
  return kind === "tracker" && error === null && JSON.parse(spec).known === null;
}

/** Whether a host that finds itself idle has work after all, or is about to. */
export function isNeeded(tx: Tx, machine: Machine): boolean {
  // It is offered nothing before its first sync.
  if (!isAnswering(machine)) return true;
  // Only a machine that stays is given a terminal, which is no reason for its host to run.
  const isWork = ({ kind, needs }: Job) => (kind === "launch" ? !needs.lasting : isOneOff(kind));
  if (listAssignedJobs(tx, machine.id).some((job) => isWork(job) || isFirstRead(job))) return true;
  if (machine.is_draining) return false;

  const fits = (needs: Needs) =>
    (needs.pinned ?? machine.id) === machine.id && !misfit(machine, needs);
  const waitsForLoad = listWaitingTurns(tx).some(
    ({ needs }) => fits(needs) && launchObjection(tx, machine, needs)?.kind === "load",
  );
  return waitsForLoad || listComing(tx).some(fits);
}
