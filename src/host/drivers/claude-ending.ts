import { SECOND_MS } from "../../contract/limits.ts";
import { type AwakeTimer, afterAwake } from "../machine/awake-time.ts";
import { BACKGROUND_PATIENCE_MS, STILL_RUNNING } from "./background.ts";
import type { ClaudeEvent } from "./claude-events.ts";
import { COMPLETED, type Ending } from "./driver.ts";

/** A background command that ends wakes the agent, a moment after it leaves the list. */
const WAKING_MS = 2 * SECOND_MS;

/**
 * Says when Claude Code's work has ended. A `result` is too early while subagents run, and `idle`
 * is too early while a command runs in the background.
 */
export function awaitEnding({
  hasUnread,
  say,
}: {
  hasUnread: () => boolean;
  say: (text: string) => void;
}) {
  let finish: () => void = () => undefined;
  const ended = new Promise<Ending>((resolve) => (finish = () => resolve(COMPLETED)));
  let state: string | undefined;
  let hasResult = false;
  let background: string[] = [];
  let wasTold = false;
  let timer: AwakeTimer | undefined;

  function tell(): void {
    wasTold = true;
    say(STILL_RUNNING);
  }

  function take(event: ClaudeEvent): void {
    const isTaskNews = event.subtype === "background_tasks_changed";
    if (isTaskNews)
      background = (event.tasks ?? []).flatMap((task) => (task.ambient ? [] : task.task_type));
    else if (event.subtype === "session_state_changed") state = event.state;
    else if (event.type === "result" || event.subtype === "init")
      hasResult = event.type === "result";
    else return;

    timer?.cancel();
    // A message that came too late for one result starts work on another.
    if (!hasResult || (state ?? "idle") !== "idle" || hasUnread()) return;
    if (background.some((type) => /agent|workflow|teammate/.test(type))) return;
    if (background.length > 0 && !wasTold) timer = afterAwake(BACKGROUND_PATIENCE_MS, tell);
    else if (isTaskNews) timer = afterAwake(WAKING_MS, finish);
    else finish();
  }
  return { ended, take };
}
