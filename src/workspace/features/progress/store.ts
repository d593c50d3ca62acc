import type { Output } from "../../../contract/index.ts";
import { SECOND_MS } from "../../../contract/limits.ts";
import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";

type BarView = Output<"create_progress_bar">["bar"];

export interface Bar extends Omit<BarView, "is_visible"> {
  /** Its place among its session's bars, from 0. */
  readonly number: number;
  readonly shown_until: number;
  /** The inputs of its creation and of the last accepted call, to know an exact repeat of either. */
  readonly created_by_call: string;
  readonly last_call: string | null;
}

export const bars = table<Bar, "session" | "number">("bars", {
  key: ["session", "number"],
  flags: ["is_dismissed"],
});

export const UNTIL_DISMISSED = Number.MAX_SAFE_INTEGER;
const SUCCESS_SHOWN_MS = 5 * SECOND_MS;

export function announce(tx: Tx): void {
  tx.effects.topics.add("progress_changed");
}

export function changeBar(tx: Tx, bar: Bar, changes: Partial<Bar>): Bar {
  const { is_dismissed, status } = { ...bar, ...changes };
  const hidesAt = status === "succeeded" ? tx.now + SUCCESS_SHOWN_MS : UNTIL_DISMISSED;
  announce(tx);
  return bars.update(tx, bar, {
    ...changes,
    shown_until: is_dismissed ? 0 : hidesAt,
    revision: bar.revision + 1,
  });
}

export function describeBar(tx: Tx, bar: Bar): BarView {
  const {
    number: _number,
    created_by_call: _created,
    last_call: _last,
    shown_until,
    ...view
  } = bar;
  return { ...view, is_visible: shown_until > tx.now };
}
