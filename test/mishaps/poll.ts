import { setTimeout as sleep } from "node:timers/promises";

/** Waits for something that may never come, and gives undefined then. */
export async function poll<Value>(
  look: () => Value | Promise<Value>,
  { timeoutMs, intervalMs = 30 }: { timeoutMs: number; intervalMs?: number },
): Promise<Value | undefined> {
  const deadlineAt = Date.now() + timeoutMs;
  while (Date.now() < deadlineAt) {
    const value = await look();
    if (value) return value;
    await sleep(intervalMs);
  }
  return undefined;
}
