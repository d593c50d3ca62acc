import { redact } from "../../contract/redact.ts";
import { messageOf } from "../../contract/words.ts";
import { shorten } from "./text.ts";

/** A problem that a person can mend. Its message names the cause and the fix, and needs no trace. */
export class HostError extends Error {
  override readonly name = "HostError";
  /** When the other side said how long to stay away. */
  readonly retryAfterMs: number | undefined;

  constructor(message: string, retryAfterMs?: number) {
    super(message);
    this.retryAfterMs = retryAfterMs;
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}

/** A fault of the project's or the task's own setup, which waiting does not mend. */
export class SetupError extends HostError {}

export function isDiskFull(output: string): boolean {
  return /no space left on device|disk quota exceeded/i.test(output);
}

/** An error as the workspace gets it. */
export function describeError(error: unknown): string {
  const message = messageOf(error);
  const advice = isDiskFull(message)
    ? "This machine's disk is full. Free some space; `sluice gc` may help. "
    : "";
  return shorten(redact(advice + message), 4_000);
}
