import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { JobContext } from "./context.ts";

interface Run<Value> {
  readonly result: Promise<Value>;
  readonly stop: AbortController;
  waiters: number;
}

/**
 * Lets jobs that need the same work at the same time share one run of it. That run belongs to none
 * of them, and ends when the last is withdrawn.
 */
export function shareWork<Value>() {
  const running = new Map<string, Run<Value>>();
  return async (
    context: JobContext,
    name: string,
    work: (own: JobContext) => Promise<Value>,
  ): Promise<Value> => {
    const { signal } = context;
    signal.throwIfAborted();
    const stop = new AbortController();
    const run = running.get(name) ?? {
      stop,
      result: work({ ...context, key: `shared-${randomUUID()}`, signal: stop.signal }),
      waiters: 0,
    };
    running.set(name, run);
    run.waiters += 1;
    const left = new AbortController();
    const withdrawn = once(signal, "abort", { signal: left.signal }).then(() =>
      Promise.reject(signal.reason),
    );
    try {
      return await Promise.race([run.result, withdrawn]);
    } finally {
      left.abort();
      run.waiters -= 1;
      if (run.waiters === 0) {
        running.delete(name);
        run.stop.abort();
        await run.result.catch(() => undefined);
      }
    }
  };
}
