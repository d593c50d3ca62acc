import { LIMITS, SECOND_MS } from "../../../contract/limits.ts";
import type { Tx } from "../../kernel/index.ts";
import { findJob, listCheckRoom, type Room } from "../machines/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import { checkFor, findHeadRun, needsFor } from "../remote/index.ts";
import type { Task } from "../tasks/index.ts";
import { findRevision } from "../work/index.ts";
import { firstAboard } from "./candidate.ts";
import { type Landing, ownerOf } from "./store.ts";

/** With a check as quick as this, building more candidates costs more time than it saves. */
const QUICK_CHECK_MS = 2 * SECOND_MS;

/** A check that has only this share of its usual length left is worth waiting for. */
const ENDING_SHARE = 0.4;

/** How long a task's check took on its own head. Undefined where that is not known. */
export function checkLengthOf(tx: Tx, task: Task): number | undefined {
  const [check, revision] = [checkFor(tx, task), findRevision(tx, task)];
  return (check && revision && findHeadRun(tx, check.id, revision)?.duration_ms) ?? undefined;
}

/** When its check should end. One that is late is expected at any moment. */
export function expectedAt(tx: Tx, landing: Landing): number | null {
  const { state, failure, standing } = landing;
  if (state === "committing") return tx.now;
  if (state === "landed" || state === "void" || failure || standing === "overtaken") return null;
  const lengthMs = checkLengthOf(tx, firstAboard(tx, landing));
  const beganAt = findJob(tx, ownerOf(landing), "check")?.changed_at ?? tx.now;
  return lengthMs === undefined ? null : Math.max(tx.now, beganAt + lengthMs);
}

export function isEnding(tx: Tx, landing: Landing): boolean {
  const lengthMs = checkLengthOf(tx, firstAboard(tx, landing)) ?? 0;
  return (expectedAt(tx, landing) ?? 0) <= tx.now + ENDING_SHARE * lengthMs;
}

export function listRoomFor(tx: Tx, task: Task): Room[] {
  const check = checkFor(tx, task);
  return check ? listCheckRoom(tx, needsFor(check, task.machine)) : [];
}

/** How many checks a line may run at once: those that it has, and the slots that nothing else wants. */
export function widthOf(tx: Tx, task: Task, open: readonly Landing[]): number {
  const project = getProject(tx, task.project);
  const { max_candidates, tier } = policyOf(project);
  // Each candidate is a branch, for which a forge may run paid CI.
  const isWorthIt =
    project.facts?.has_forge_ci === false && (checkLengthOf(tx, task) ?? 0) >= QUICK_CHECK_MS;
  const most = tier === "fast" ? 1 : (max_candidates ?? (isWorthIt ? LIMITS.candidates : 1));
  if (most === 1 || !checkFor(tx, task)) return most;

  const own = open.filter((landing) => findJob(tx, ownerOf(landing), "check")?.machine).length;
  const free = listRoomFor(tx, task).reduce((sum, room) => sum + room.free, 0);
  return Math.max(1, Math.min(most, own + free));
}
