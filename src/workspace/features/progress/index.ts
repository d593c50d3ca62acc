import * as operations from "../../../contract/operations/index.ts";
import { findSession, type LaunchEnding } from "../../core/sessions/index.ts";
import { handler, sees, type Tx, withinSight } from "../../kernel/index.ts";
import { barTarget, reportingHandlers, sessionTarget } from "./reporting.ts";
import { bars, changeBar, describeBar } from "./store.ts";

const VISIBLE_BARS = 100;

const list = handler(operations.listProgressBars, {
  target: sessionTarget,
  run(tx, { id }, { limit, offset }) {
    const page = bars.list(
      tx,
      "WHERE session = ? AND number >= ? ORDER BY number LIMIT ?",
      id,
      offset,
      limit,
    );
    const total_count = bars.count(tx, "WHERE session = ?", id);
    return {
      items: page.map((bar) => describeBar(tx, bar)),
      total_count,
      next_offset: offset + limit < total_count ? offset + limit : null,
      server_time: tx.now,
    };
  },
});

const listVisible = handler(operations.listVisibleBars, {
  target: withinSight,
  run(tx) {
    const clause = "WHERE shown_until > ? ORDER BY shown_until DESC, created_at DESC LIMIT ?";
    const items = bars
      .list(tx, clause, tx.now, VISIBLE_BARS)
      .filter((bar) => {
        const session = findSession(tx, bar.session);
        return session?.state !== "closed" && sees(tx, session?.project);
      })
      .sort((a, b) => a.created_at - b.created_at);
    return { items: items.map((bar) => describeBar(tx, bar)), server_time: tx.now };
  },
});

const dismiss = handler(operations.dismissProgressBar, {
  target: barTarget,
  run: (tx, bar) => ({
    bar: describeBar(tx, bar.is_dismissed ? bar : changeBar(tx, bar, { is_dismissed: true })),
  }),
});

export function interruptBars(tx: Tx, { session, launch }: LaunchEnding): void {
  const clause = "WHERE session = ? AND launch = ? AND status = 'running'";
  for (const bar of bars.list(tx, clause, session.id, launch.id)) {
    changeBar(tx, bar, { status: "interrupted", updated_at: tx.now });
  }
}

export const progressHandlers = [...reportingHandlers, list, listVisible, dismiss];

export function removeBars(tx: Tx, session: string): void {
  bars.remove(tx, "WHERE session = ?", session);
}
