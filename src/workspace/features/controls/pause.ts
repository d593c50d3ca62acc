import { phrase } from "../../../contract/phrase.ts";
import type { Hold } from "../../../contract/holds.ts";
import * as operations from "../../../contract/operations/index.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { halt, haltHolds } from "../../core/bounds/index.ts";
import { listLiveLaunchJobs } from "../../core/machines/index.ts";
import {
  getSession,
  listMessagesAfter,
  type Session,
  stopLaunch,
} from "../../core/sessions/index.ts";
import {
  type Attempt,
  callingLead,
  handler,
  logDecision,
  OK,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";

/** Events wait for the pause to end. The owner can still talk to a lead. */
export function leadHolds(tx: Tx, lead: Session): Hold | undefined {
  if (lead.role !== "lead" || halt.get(tx) !== "paused") return undefined;
  const isSpokenTo = listMessagesAfter(tx, lead.id, lead.delivered).some(
    ({ author }) => author.kind === "person",
  );
  return isSpokenTo ? undefined : haltHolds(tx, "start");
}

export function refuseWhileHalted(tx: Tx, { caller, operation, target }: Attempt): void {
  if (halt.get(tx) === null || operation.effect === "read" || target === null) return;
  const { name, pausedFor = "leads" } = operation;
  const isWaiting = {
    nobody: false,
    leads: callingLead({ caller }) !== null,
    agents: caller.launch !== undefined,
    everyone: true,
  };
  if (!isWaiting[pausedFor]) return;
  throw new Refusal(
    "workspace_paused",
    phrase`The workspace is paused, so ${[{ name }]} must wait until the owner resumes it.`,
  );
}

function change(tx: Tx, state: "paused" | "stopped" | null, note: string): void {
  if (halt.get(tx) === state) return;
  halt.set(tx, state);
  logDecision(tx, note);
  tx.touch("bounds_changed");
}

const pause = handler(operations.pauseWorkspace, {
  target: wholeWorkspace,
  run(tx) {
    if (halt.get(tx) === null) change(tx, "paused", "The workspace was paused.");
    return OK;
  },
});

const stopAll = handler(operations.stopAll, {
  target: wholeWorkspace,
  run(tx) {
    change(tx, "stopped", "Everything was stopped.");
    const live = listLiveLaunchJobs(tx);
    for (const job of live) stopLaunch(tx, getSession(tx, job.owner_id), "now");
    return { stopped: live.length };
  },
});

const resume = handler(operations.resumeWorkspace, {
  target: wholeWorkspace,
  run(tx) {
    change(tx, null, "The workspace was resumed.");
    return OK;
  },
});

export const haltHandlers = [pause, stopAll, resume];
