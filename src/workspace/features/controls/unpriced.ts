import type { Hold } from "../../../contract/holds.ts";
import type { Trouble } from "../../core/asks/index.ts";
import { budgetLeft } from "../../core/bounds/index.ts";
import { findProfile, getMachine } from "../../core/machines/index.ts";
import { listProjects, resolveModel } from "../../core/projects/index.ts";
import {
  getSession,
  type LaunchEnding,
  modelOf,
  type Session,
  sessions,
} from "../../core/sessions/index.ts";
import { listStartedTasks, type Task } from "../../core/tasks/index.ts";
import { pageTasks } from "../../core/work/index.ts";
import { cell, type Tx, wrongState } from "../../kernel/index.ts";

/** A launch on this machine found that the cost of `profile` or `profile/model` cannot be known. */
interface Unpriced {
  readonly machine: string;
  readonly model: string;
  /** The machine's prices at that time. With other prices, it is worth another try. */
  readonly pricing: string | undefined;
  readonly reason: string;
  readonly since: number;
}

const KEPT = 50;
const QUEUED_LOOKED_AT = 200;
const stored = cell<readonly Unpriced[]>("unpriced_models", []);

function forget(tx: Tx, machine: string, model: string): Unpriced[] {
  const others = stored.get(tx).filter((each) => each.machine !== machine || each.model !== model);
  if (others.length < stored.get(tx).length) stored.set(tx, others);
  return others;
}

export function notePricing(tx: Tx, { launch: { machine, model }, result }: LaunchEnding): void {
  const { unpriced: reason, usage } = result;
  if (!reason && usage.cost_usd > 0) forget(tx, machine, model);
  if (!reason) return;
  const { pricing } = getMachine(tx, machine).report ?? {};
  stored.set(
    tx,
    [...forget(tx, machine, model), { machine, model, pricing, reason, since: tx.now }].slice(
      -KEPT,
    ),
  );
  tx.touch("stuck");
}

/** A null model is a machine's default. */
function findUnpriced(tx: Tx, model: string | null): Unpriced | undefined {
  return stored.get(tx).find((each) => {
    const machine = getMachine(tx, each.machine);
    const isCurrent = machine.state !== "revoked" && machine.report?.pricing === each.pricing;
    return isCurrent && each.model === (model ?? findProfile(machine, null)?.name);
  });
}

function explain(tx: Tx, { machine, model, reason }: Unpriced): string {
  return `A cost bound cannot be kept on ${model} on ${getMachine(tx, machine).name}. ${reason} Or choose another model, or lift the bound.`;
}

function findObstacle(tx: Tx, session: Session): Unpriced | undefined {
  if (stored.get(tx).length === 0 || budgetLeft(tx, session) === null) return undefined;
  return findUnpriced(tx, modelOf(tx, session));
}

export function unpricedHold(tx: Tx, session: Session): Hold | undefined {
  const unpriced = findObstacle(tx, session);
  return unpriced && { kind: "unpriced", reason: explain(tx, unpriced) };
}

export function listUnpricedWork(tx: Tx): Trouble[] {
  if (stored.get(tx).length === 0) return [];
  return sessions.list(tx, "WHERE waits_for = 'hold' AND state = 'open'").flatMap((session) => {
    const unpriced = findObstacle(tx, session);
    if (!unpriced) return [];
    function retry(): void {
      if (unpriced) forget(tx, unpriced.machine, unpriced.model);
      tx.touch("bounds_changed");
    }
    return {
      project: session.project,
      since: unpriced.since,
      reason: explain(tx, unpriced),
      retry,
    };
  });
}

/** The owner's ask comes and goes with the sessions that are held. */
export function reviewUnpriced(tx: Tx): void {
  if (stored.get(tx).length > 0) tx.touch("stuck");
}

function refuseIfUnpriced(tx: Tx, model: string | null): void {
  const unpriced = findUnpriced(tx, model);
  if (unpriced) throw wrongState(explain(tx, unpriced));
}

/** For a new bound: neither a project's usual model nor an open task's may be one that it would miss. */
export function refuseUnpricedWork(tx: Tx): void {
  if (stored.get(tx).length === 0) return;
  for (const project of listProjects(tx))
    refuseIfUnpriced(tx, resolveModel(tx, project, null, "implement"));
  for (const { session } of [
    ...listStartedTasks(tx),
    ...pageTasks(tx, { state: "queued", limit: QUEUED_LOOKED_AT }).page,
  ]) {
    if (session !== null) refuseIfUnpriced(tx, modelOf(tx, getSession(tx, session)));
  }
}

export function refuseUnpricedTask(tx: Tx, { session }: Task): void {
  const unpriced =
    session !== null && stored.get(tx).length > 0 && findObstacle(tx, getSession(tx, session));
  if (unpriced) throw wrongState(explain(tx, unpriced));
}
