import { type AwakeTimer, afterAwake } from "../machine/awake-time.ts";
import { BACKGROUND_ENDED, BACKGROUND_PATIENCE_MS, STILL_RUNNING } from "./background.ts";
import type { CodexParams } from "./codex-events.ts";
import { COMPLETED, type Ending } from "./driver.ts";

/**
 * Says when Codex's work has ended. Its subagents and commands outlive the turn that began them,
 * and nothing wakes the agent when they end, so `goOn` gives it another turn.
 */
export function awaitEnding(goOn: (text: string) => void) {
  let finish: (ending: Ending) => void = () => undefined;
  const ended = new Promise<Ending>((resolve) => (finish = resolve));
  const subagents = new Set<string | undefined>();
  const commands = new Set<string>();
  let isWaiting = false;
  let awaitsSubagents = false;
  let wasTold = false;
  let timer: AwakeTimer | undefined;

  function resume(text: string): void {
    timer?.cancel();
    [isWaiting, timer] = [false, undefined];
    wasTold ||= text === STILL_RUNNING;
    goOn(text);
  }

  function take(method: string, { threadId, item }: CodexParams, isOwn: boolean): void {
    if (item?.type === "commandExecution")
      commands[method === "item/started" ? "add" : "delete"](item.id);
    if (item?.kind === "started" && method === "item/started") subagents.add(item.agentThreadId);
    if (method === "turn/started" && !isOwn) subagents.add(threadId);
    if (method === "turn/completed" && !isOwn) subagents.delete(threadId);
    if (method === "turn/completed" && isOwn) {
      awaitsSubagents = subagents.size > 0;
      if (!awaitsSubagents && (commands.size === 0 || wasTold)) return finish(COMPLETED);
      isWaiting = true;
    }
    if (!isWaiting || subagents.size > 0) return;
    if (awaitsSubagents || commands.size === 0) resume(BACKGROUND_ENDED);
    else timer ??= afterAwake(BACKGROUND_PATIENCE_MS, () => resume(STILL_RUNNING));
  }
  return { ended, take, fail: (ending: Ending): void => finish(ending) };
}
