import type { JobKind } from "../../../contract/jobs/index.ts";
import { Grant } from "../../../contract/sync.ts";
import type { Tx } from "../../kernel/index.ts";
import { candidatesToWatch } from "../landings/index.ts";
import {
  blankMachine,
  chooseProfile,
  type Job,
  jobs,
  type LaunchNeeds,
  listLiveCodes,
  type Machine,
  machines,
  misfit,
  type Needs,
  profileHold,
  termsOf,
} from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { holdsBeforePlacement, launchNeeds, sessions } from "../sessions/index.ts";
import { listProjectTasks, type Task } from "../tasks/index.ts";
import { findRevision, listStartable } from "../work/index.ts";

const GATING_LOOKED_AT = 200;

/** Jobs that end by themselves, besides launches. Any other stands all day, as a watch does. */
const ONE_OFF: readonly JobKind[] = [
  "verify",
  "issue",
  "publish",
  "inspect",
  "refresh",
  "branch",
  "check",
  "proof",
  "message",
  "preview",
  "audit",
  "collect",
  "look",
  "clean",
  "push_kept",
  "sweep",
  "diff",
  "build",
  "land",
  "discard",
  "forge",
  "read_packets",
];

export function isOneOff(kind: JobKind): boolean {
  return ONE_OFF.includes(kind);
}

interface Waiting<Wants extends Needs> {
  readonly needs: Wants;
  readonly count: number;
}

/** Turns that lack only a machine: those of queued tasks, and of sessions that are under way. */
export function listWaitingTurns(tx: Tx): Waiting<LaunchNeeds>[] {
  const started = sessions
    .list(tx, "WHERE waits_for = 'slot'")
    .filter((session) => holdsBeforePlacement(tx, session).length === 0)
    .map((session) => ({ needs: launchNeeds(tx, session), count: 1 }));
  return [...started, ...listStartable(tx)];
}

export function listUnplacedJobs(tx: Tx): Job[] {
  return jobs.list(tx, "WHERE machine IS NULL AND result IS NULL");
}

export function listAwaitingCi(tx: Tx, project: string): Task[] {
  return listProjectTasks(tx, project, "gating", GATING_LOOKED_AT).filter((task) =>
    findRevision(tx, task)?.verdicts.some(
      ({ gate, verdict }) => gate === "ci" && verdict === "wait",
    ),
  );
}

/** A watch is work only while a result of the forge's checks is awaited, which no one else can fetch. */
function isAwaited(tx: Tx, { kind, owner_id, orders, error }: Job): boolean {
  if (orders.is_spare || (error !== null && error.retry_at > tx.now)) return false;
  if (kind !== "watch") return isOneOff(kind);
  if (!getProject(tx, owner_id).policy.forge) return false;
  return candidatesToWatch(tx, owner_id).length > 0 || listAwaitingCi(tx, owner_id).length > 0;
}

/** A new machine would use the same accounts as the last ephemeral one, and wait at the same limit. */
function isAtUsageLimit(tx: Tx, last: Machine | undefined, needs: LaunchNeeds): boolean {
  const profile = last && chooseProfile(tx, last, needs.profile);
  return (
    profile !== undefined && last !== undefined && profileHold(tx, last, profile)?.kind === "quota"
  );
}

/** The turns and jobs that a new machine could take now: with any grant, and by each code's name. */
export function countWaitingWork(tx: Tx): { all: number; byCode: Record<string, number> } {
  const last = machines.find(
    tx,
    "WHERE link_code IS NOT NULL AND report IS NOT NULL ORDER BY last_seen_at DESC",
  );
  const waiting = [
    ...listWaitingTurns(tx).filter(({ needs }) => !isAtUsageLimit(tx, last, needs)),
    ...listUnplacedJobs(tx)
      .filter((job) => isAwaited(tx, job))
      .map(({ needs }) => ({ needs, count: 1 })),
  ].filter(({ needs }) => needs.pinned === null);

  function countFor(offers: readonly Partial<Machine>[]): number {
    const newcomers = offers.map((terms) => blankMachine({ id: "", name: "", ...terms }));
    return waiting
      .filter(({ needs }) => newcomers.some((machine) => !misfit(machine, needs)))
      .reduce((sum, { count }) => sum + count, 0);
  }

  const codes = listLiveCodes(tx).filter(({ claims }) => claims.is_ephemeral);
  const named = (name: string) => codes.filter((code) => code.name === name).map(termsOf);
  return {
    all: countFor([{ grants: Grant.options, link_code: "" }, ...codes.map(termsOf)]),
    byCode: Object.fromEntries(codes.map(({ name }) => [name, countFor(named(name))])),
  };
}
