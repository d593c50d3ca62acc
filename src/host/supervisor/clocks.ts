import { statSync } from "node:fs";
import { afterAwake } from "../machine/awake-time.ts";
import type { Ending } from "../drivers/driver.ts";
import { describeDuration } from "../wording/text.ts";
import type { Order } from "./order.ts";

/** A launch's time limit and stall detection. Neither runs while the machine sleeps. */
export function startClocks(order: Order, end: (ending: Ending) => void) {
  let waits = 0;
  const { timeout_ms, stall_ms, progress_file } = order;
  const stall = (what: string) =>
    end({ outcome: "stalled", error: `${what} for ${describeDuration(stall_ms)}.` });

  afterAwake(timeout_ms, () => {
    const error = `It reached its time limit of ${describeDuration(timeout_ms)}.`;
    end({ outcome: "timed_out", error });
  });

  // At a terminal the agent may be waiting for a person, who can take their time.
  const isExcused = () => waits > 0 || order.view === "terminal";
  const silence = afterAwake(stall_ms, () => {
    if (!isExcused()) stall("The agent showed no sign of life");
  });

  if (progress_file !== null) {
    const changedAt = () => statSync(progress_file, { throwIfNoEntry: false })?.mtimeMs;
    let seen = changedAt();
    const look = afterAwake(stall_ms, () => {
      const now = changedAt();
      if (now === seen && !isExcused()) stall("Its progress file did not change");
      seen = now;
      look.restart();
    });
  }

  return {
    heard: (): void => silence.restart(),
    /** Waiting for the owner is no stall. */
    async excuse<Value>(waiting: Promise<Value>): Promise<Value> {
      waits += 1;
      try {
        return await waiting;
      } finally {
        waits -= 1;
        silence.restart();
      }
    },
  };
}
