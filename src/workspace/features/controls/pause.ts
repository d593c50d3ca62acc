import * as operations from "../../../contract/operations/controls.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { isAmong, LEAD_ROLES } from "../../../contract/roles.ts";
import {
  type Conversation,
  getConversation,
  listMessagesAfter,
  stopLaunch,
} from "../../core/conversations/index.ts";
import { listLiveLaunchJobs } from "../../core/machines/index.ts";
import {
  type Attempt,
  cell,
  type Hold,
  handler,
  logDecision,
  OK,
  type Stage,
  type Tx,
  wholeWorkspace,
} from "../../kernel/index.ts";

/** `paused` lets running tasks carry on; `stopped` holds every turn too. */
export const halt = cell<"paused" | "stopped" | null>("halt", null);

export function haltHolds(tx: Tx, stage: Stage): Hold | undefined {
  const state = halt.get(tx);
  if (state === null || (state === "paused" && stage === "launch")) return undefined;
  const how = state === "paused" ? "The workspace is paused" : "Everything was stopped";
  return { kind: `workspace_${state}`, reason: `${how}. \`sluice resume --all\` goes on.` };
}

/** Events wait for the pause to end. The owner can still talk to a lead. */
export function leadHolds(tx: Tx, lead: Conversation): Hold | undefined {
  if (lead.role !== "lead" || halt.get(tx) !== "paused") return undefined;
  const isSpokenTo = listMessagesAfter(tx, lead.id, lead.delivered).some(
    ({ author }) => author.kind === "person",
  );
  return isSpokenTo ? undefined : haltHolds(tx, "start");
}

const OPEN_TO_LEADS = new Set(["note", "update_memo", "propose_pin", "ask_owner", "save_memory"]);
const CLOSED_TO_ALL = new Set(["sign_off", "land", "done", "move", "start_now"]);
const STARTS = new Set(["start_task", "start_session"]);

export function refuseWhileHalted(tx: Tx, { caller, operation, target }: Attempt): void {
  if (halt.get(tx) === null || operation.effect === "read" || target === null) return;
  const { name } = operation;
  const isLeadActing =
    isAmong(LEAD_ROLES, caller.role) && !OPEN_TO_LEADS.has(name) && !name.endsWith("progress_bar");
  const isAgentStarting = caller.launch !== undefined && STARTS.has(name);
  if (!isLeadActing && !isAgentStarting && !CLOSED_TO_ALL.has(name) && name !== "start_session")
    return;
  throw new Refusal(
    "workspace_paused",
    `The workspace is paused, so ${name} must wait until the owner resumes it.`,
  );
}

function change(tx: Tx, state: "paused" | "stopped" | null, note: string): void {
  if (halt.get(tx) === state) return;
  halt.set(tx, state);
  logDecision(tx, note);
  tx.touch("everything");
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
    for (const job of live) stopLaunch(tx, getConversation(tx, job.owner_id), "now");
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

export const pauseHandlers = [pause, stopAll, resume];
