import type { ForgeCheck } from "../../../contract/jobs/index.ts";
import { MINUTE_MS, SECOND_MS } from "../../../contract/limits.ts";
import { listed } from "../../kernel/index.ts";
import { ciSignature, stripColour } from "./signatures.ts";
import type { Failure } from "./store.ts";

interface ForgeFacts {
  /** Undefined until the forge has been asked about this commit. */
  readonly checks: readonly ForgeCheck[] | undefined;
  readonly required: readonly string[];
  /** The forge is known to run checks for this repository. */
  readonly hasCi: boolean;
  readonly pushedAt: number;
  readonly appearedAt: number;
  readonly settleMs: number;
}

export type ForgeVerdict =
  /** `none`: it has settled, and this forge runs no checks. */
  | { readonly kind: "pass" | "none"; readonly reason: string }
  | { readonly kind: "fail"; readonly failure: Failure; readonly runs: string[] }
  | { readonly kind: "wait"; readonly reason: string; readonly recheckAt?: number }
  | { readonly kind: "escalate"; readonly reason: string };

/** How long a check may stay absent before the owner is asked. */
const PATIENCE_MS = 30 * MINUTE_MS;

export function forgeFailure(failed: readonly ForgeCheck[]): Failure {
  return {
    reason: `Failed on the forge: ${listed(failed.map(({ name }) => name))}.`,
    log: failed
      .slice(0, 3)
      .map(({ name, url, log }) => {
        const title = url === null ? name : `${name} (${url})`;
        return `${title}:\n${stripColour(log ?? "The log could not be read.")}`;
      })
      .join("\n\n"),
    signature: ciSignature(failed),
  };
}

/** Silence never passes: a check that has not started looks the same as one that never will. */
export function forgeVerdict(facts: ForgeFacts, now: number): ForgeVerdict {
  const { checks, required } = facts;
  if (!checks)
    return { kind: "wait", reason: "The forge has not been asked about its checks yet." };
  const inState = (state: ForgeCheck["state"]) => checks.filter((check) => check.state === state);
  const names = (some: readonly ForgeCheck[]) => listed(some.map(({ name }) => name));

  const failed = inState("failed");
  if (failed.length > 0)
    return { kind: "fail", failure: forgeFailure(failed), runs: failed.map(({ run }) => run) };
  const running = inState("running");
  if (running.length > 0)
    return { kind: "wait", reason: `Running on the forge: ${names(running)}.` };
  const manual = inState("needs_person");
  if (manual.length > 0)
    return { kind: "escalate", reason: `A person must act on: ${names(manual)}.` };

  const awaited = (reason: string): ForgeVerdict => {
    const recheckAt = facts.pushedAt + PATIENCE_MS;
    return now < recheckAt ? { kind: "wait", reason, recheckAt } : { kind: "escalate", reason };
  };
  const unknown = inState("unknown");
  if (unknown.length > 0)
    return awaited(`Ended with no result, and needs a rerun: ${names(unknown)}.`);
  const missing = required.filter(
    (name) => !checks.some((check) => check.name.toLowerCase() === name.toLowerCase()),
  );
  if (missing.length > 0) return awaited(`No result yet from ${listed(missing)}.`);

  const passed = inState("passed");
  if (passed.length === 0 && (facts.hasCi || checks.length > 0))
    return awaited("No check has passed on this commit yet.");

  const settlesAt = Math.max(facts.pushedAt, facts.appearedAt) + facts.settleMs;
  if (required.length === 0 && now < settlesAt) {
    const reason = `Waiting in case more checks appear, until none has for ${facts.settleMs / SECOND_MS} s (the project's quiet time).`;
    return { kind: "wait", reason, recheckAt: settlesAt };
  }
  if (passed.length === 0) return { kind: "none", reason: "The forge runs no checks." };
  return { kind: "pass", reason: `Passed on the forge: ${names(passed)}.` };
}
