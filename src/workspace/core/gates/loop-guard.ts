import type { GateName } from "../../../contract/views/tasks.ts";
import { short } from "../../../contract/words.ts";
import { table } from "../../../storage/table.ts";
import { clip, record, type Tx } from "../../kernel/index.ts";
import { reasonSignature } from "../remote/index.ts";
import type { Task } from "../tasks/index.ts";
import type { Verdict } from "./verdict.ts";

const MAX_STREAK = 4;

/** One gate's failures on one task. */
export interface Guard {
  readonly task: string;
  readonly gate: GateName;
  /** Every commit that it failed, so that none is counted twice. */
  readonly failed: readonly string[];
  /** The failures since it last passed. */
  readonly streak: readonly { sha: string; reason: string; signature: string | null }[];
  readonly escalated: "repeat" | "streak" | null;
}

const records = table<Guard, "task" | "gate">("guards", {
  key: ["task", "gate"],
  json: ["failed", "streak"],
  isCached: true,
});

export function listGuards(tx: Tx, task: Task): Guard[] {
  return records.list(tx, "WHERE task = ?", task.id);
}

export function findTrippedGuard(tx: Tx, task: Task): Guard | undefined {
  return listGuards(tx, task).find(({ escalated }) => escalated !== null);
}

function triggerOf(streak: Guard["streak"]): Guard["escalated"] {
  const [previous, last] = streak.slice(-2);
  if (last && last.signature !== null && last.signature === previous?.signature) return "repeat";
  return streak.length >= MAX_STREAK ? "streak" : null;
}

/** Counts a failure once for each commit, however often it is judged. */
export function countFailure(
  tx: Tx,
  task: Task,
  gate: GateName,
  sha: string,
  verdict: Verdict,
  isGuarded: boolean,
): void {
  const before = listGuards(tx, task).find((guard) => guard.gate === gate);
  if (before?.failed.includes(sha)) return;

  const signature =
    verdict.signature === undefined ? reasonSignature(verdict.reason) : verdict.signature;
  const streak = [
    ...(before?.streak ?? []),
    { sha, reason: clip(verdict.reason, 400), signature },
  ].slice(-10);
  const escalated = before?.escalated ?? (isGuarded ? triggerOf(streak) : null);
  records.put(tx, {
    task: task.id,
    gate,
    failed: [...(before?.failed ?? []), sha],
    streak,
    escalated,
  });
  record(tx, "gate_failed", `${task.name} failed ${gate} on ${short(sha)}. ${verdict.reason}`, {
    task: task.id,
  });
}

export function notePasses(tx: Tx, task: Task, passed: readonly GateName[]): void {
  for (const guard of listGuards(tx, task)) {
    if (guard.escalated === null && passed.includes(guard.gate))
      records.update(tx, guard, { streak: [] });
  }
}

/** The owner's reply gives the task a fresh run of tries. */
export function resetGuards(tx: Tx, task: Task): void {
  for (const guard of listGuards(tx, task))
    records.update(tx, guard, { streak: [], escalated: null });
}

export function describeTrigger({ gate, escalated, streak }: Guard): string {
  return escalated === "repeat"
    ? `${gate} failed twice in a row in the same way (repeat)`
    : `${gate} failed on ${Math.max(streak.length, MAX_STREAK)} commits in a row (streak)`;
}
