import { LIMITS, theLimit } from "../../contract/limits.ts";
import { type Phrase, phrase } from "../../contract/phrase.ts";
import { Refusal, type RefusalCode } from "../../contract/refusal.ts";
import type { Tx } from "./tx.ts";

export function invalid(message: string | Phrase): Refusal {
  return new Refusal("invalid_input", message, { stage: "validation" });
}

/** A refusal that leaves a trace: `aftermath` runs in a transaction of its own, after the rollback. */
export class NotedRefusal extends Refusal {
  readonly aftermath: (tx: Tx) => void;

  constructor(code: RefusalCode, message: string, aftermath: (tx: Tx) => void) {
    super(code, message);
    this.aftermath = aftermath;
  }
}

export function wrongState(message: string | Phrase): Refusal {
  return new Refusal("wrong_state", message);
}

export function notFound(message: string | Phrase): Refusal {
  return new Refusal("not_found", message);
}

/** Refuses to add one more to `count`, once that has reached a limit. */
export function checkLimit(name: keyof typeof LIMITS, count: number, advice: string): void {
  if (count < LIMITS[name]) return;
  throw new Refusal("limit_reached", phrase`That would pass ${theLimit(name)}. ${advice}`);
}
