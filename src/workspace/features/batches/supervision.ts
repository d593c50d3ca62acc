import { Refusal } from "../../../contract/refusal.ts";
import { asks, findAsk, raiseAsk, withdrawAsk } from "../../core/asks/index.ts";
import { callerOf, hasRight, logDecision, type Tx } from "../../kernel/index.ts";
import { findIntegration } from "./integration.ts";
import { type Batch, findNewestBatch, getBatch } from "./store.ts";

interface Intervention {
  /** As in "The Tech lead wants to …". */
  readonly action: string;
  readonly isDestructive: boolean;
}

/**
 * Carries out what the caller wants done to a batch, unless it is the Tech lead and the batch's
 * `autonomy` needs the owner's word first. The refusal comes later, so that the ask is kept.
 */
export function intervene(
  tx: Tx,
  batch: Batch,
  { action, isDestructive }: Intervention,
  act: () => void,
): Refusal | undefined {
  const { session } = callerOf(tx);
  if (hasRight(tx, "act_unasked")) {
    act();
    return undefined;
  }

  const autonomy = batch.config?.autonomy ?? "supervised";
  const what = `${action} the batch ${batch.branch}`;
  if (autonomy === "interactive" || (autonomy === "supervised" && isDestructive)) {
    // An approval is for the batch as it stands, and lapses once it has come to rest anew.
    const key = `batch:${batch.id}:${action}:${batch.ended_at}`;
    const question = {
      key,
      kind: "batch_action",
      session,
      title: `May the Tech lead ${what}?`,
      detail: batch.summary ?? "It is running.",
    } as const;
    const ask = findAsk(tx, key) ?? raiseAsk(tx, question);
    if (ask.state === "open")
      return new Refusal(
        "ask_open",
        `The owner has been asked (ask ${ask.id}). Call again once it is approved.`,
      );
    if (ask.answer !== "approve")
      return new Refusal("forbidden", `The owner did not approve that you ${what}.`);
  }
  if (isDestructive) logDecision(tx, `About to ${what}.`);
  act();
  logDecision(tx, `Did ${what}.`);
  return undefined;
}

/** The supervisor's asks close once the batch has ended, gone on, or given way to another. */
export function withdrawLapsedAsks(tx: Tx, id: string): void {
  const clause = "WHERE state = 'open' AND kind = 'batch_action' AND instr(key, ?) = 1";
  for (const ask of asks.list(tx, clause, `batch:${id}:`)) {
    const batch = getBatch(tx, id);
    const isOver = findIntegration(tx, batch) || findNewestBatch(tx, batch.project)?.id !== id;
    if (isOver || !ask.key.endsWith(`:${batch.ended_at}`)) withdrawAsk(tx, ask);
  }
}
