import { LIMITS, SECOND_MS, theLimit } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import type { Session } from "../../core/sessions/index.ts";
import { ownSessionTarget } from "../../core/work/index.ts";
import { callerOf, handler, type Target, type Tx } from "../../kernel/index.ts";
import { announce, type Bar, bars, changeBar, describeBar, UNTIL_DISMISSED } from "./store.ts";

const BETWEEN_UPDATES_MS = SECOND_MS;

function notOwn(): Refusal {
  return new Refusal(
    "progress_owner_mismatch",
    phrase`A launch may touch only its own bars. Leave \`session\` out, and create one.`,
  );
}

export function sessionTarget(tx: Tx, input: { session?: string }): Target<Session> {
  const target = ownSessionTarget(tx, input);
  const { launch, session } = callerOf(tx);
  if (launch !== undefined && target.value.id !== session) throw notOwn();
  return target;
}

export function barTarget(tx: Tx, input: { session?: string; progress_id: string }): Target<Bar> {
  const target = sessionTarget(tx, input);
  const bar = bars.find(tx, "WHERE session = ? AND id = ?", target.value.id, input.progress_id);
  if (!bar) {
    throw new Refusal(
      "progress_not_found",
      phrase`This session has no such bar. \`list_progress_bars\` shows them.`,
    );
  }
  const { launch } = callerOf(tx);
  if (launch !== undefined && bar.launch !== launch) throw notOwn();
  return { ...target, value: bar };
}

function checkAmounts({ current, total }: Pick<Bar, "current" | "total">): void {
  if (current === null && total === null) return;
  if (current !== null && total !== null && total > 0 && current <= total) return;
  const message = phrase`\`current\` and \`total\` come together, with 0 ≤ current ≤ total and total > 0. Leave both out if you do not know them.`;
  throw new Refusal("invalid_input", message);
}

/** Gives the next bar's number. */
function checkRoom(tx: Tx, session: string): number {
  const kept = bars.count(tx, "WHERE session = ?", session);
  if (kept >= LIMITS.kept_bars) {
    throw new Refusal("progress_limit", phrase`This session has reached ${theLimit("kept_bars")}.`);
  }
  if (bars.count(tx, "WHERE session = ? AND status = 'running'", session) >= LIMITS.running_bars) {
    const message = phrase`This session has reached ${theLimit("running_bars")}. Finish one first.`;
    throw new Refusal("progress_limit", message);
  }
  return kept;
}

const create = handler(operations.createProgressBar, {
  target: sessionTarget,
  run(
    tx,
    { id: session, task },
    { activity_key, label, step = null, current = null, total = null },
  ) {
    checkAmounts({ current, total });
    const launch = callerOf(tx).launch ?? null;
    const call = JSON.stringify([label, step, current, total]);
    const earlier = bars.find(
      tx,
      "WHERE session = ? AND launch IS ? AND activity_key = ?",
      session,
      launch,
      activity_key,
    );
    if (earlier?.created_by_call === call) return { bar: describeBar(tx, earlier) };
    if (earlier) {
      throw new Refusal(
        "activity_key_conflict",
        phrase`The bar ${earlier.id} has this \`activity_key\`. Update it, or choose another key.`,
      );
    }

    const bar = bars.insert(tx, {
      id: tx.newId(),
      number: checkRoom(tx, session),
      session,
      task,
      launch,
      activity_key,
      label,
      step,
      current,
      total,
      status: "running",
      sequence: 0,
      revision: 1,
      is_dismissed: false,
      shown_until: UNTIL_DISMISSED,
      created_by_call: call,
      last_call: null,
      created_at: tx.now,
      updated_at: tx.now,
    });
    announce(tx);
    return { bar: describeBar(tx, bar) };
  },
});

type Changes = Pick<Bar, "sequence"> & Partial<Pick<Bar, "step" | "current" | "total" | "status">>;

function refuseIfTooSoon(tx: Tx, bar: Bar): void {
  const retry_after_ms = bar.updated_at + BETWEEN_UPDATES_MS - tx.now;
  if (bar.last_call === null || retry_after_ms <= 0) return;
  throw new Refusal(
    "progress_rate_limited",
    "A bar moves at most once a second. Send the newest values then.",
    { retry_after_ms },
  );
}

/** An exact repeat of the last accepted call is a retry, and succeeds whatever has happened since. */
function advance(tx: Tx, bar: Bar, changes: Changes) {
  const call = JSON.stringify(changes);
  if (bar.last_call === call) return { bar: describeBar(tx, bar) };
  if (bar.status !== "running") {
    throw new Refusal("progress_terminal", `This bar has ended (${bar.status}). Create another.`);
  }
  if (changes.sequence <= bar.sequence) {
    throw new Refusal(
      "sequence_conflict",
      phrase`\`sequence\` must be above ${bar.sequence}, the last that was accepted.`,
    );
  }
  if (changes.status === undefined) refuseIfTooSoon(tx, bar);
  const moved = {
    ...changes,
    status: changes.status ?? bar.status,
    last_call: call,
    updated_at: tx.now,
  };
  return { bar: describeBar(tx, changeBar(tx, bar, moved)) };
}

const update = handler(operations.updateProgressBar, {
  target: barTarget,
  run(tx, bar, { sequence, step, current, total }) {
    checkAmounts({
      current: current === undefined ? bar.current : current,
      total: total === undefined ? bar.total : total,
    });
    return advance(tx, bar, { sequence, step, current, total });
  },
});

const finish = handler(operations.finishProgressBar, {
  target: barTarget,
  run: (tx, bar, { sequence, step, outcome }) =>
    advance(tx, bar, { sequence, step, status: outcome }),
});

export const reportingHandlers = [create, update, finish];
