import { describeCost } from "../../../contract/cost.ts";
import { HoldKind } from "../../../contract/holds.ts";
import type { Output } from "../../../contract/index.ts";
import { plural } from "../../../contract/words.ts";
import { listOpenAsks } from "../../core/asks/index.ts";
import { spentSince } from "../../core/bounds/index.ts";
import { listStartedTasks } from "../../core/tasks/index.ts";
import { describeTask, pageTasks } from "../../core/work/index.ts";
import {
  cell,
  listed,
  nextTimeOfDay,
  readSettings,
  record,
  schedule,
  type Tx,
} from "../../kernel/index.ts";
import { countEnded, listEnded } from "./store.ts";

const LISTED = 50;

/** Waits that end by themselves in the ordinary course of work. A task with any other is stuck. */
const FOR_A_TURN: HoldKind[] = ["queue", "slot", "limit", "lanes", "wave", "file_scope"];
const FOR_OTHER_WORK: HoldKind[] = ["needs", "stack", "milestone", "wakeup", "attempts"];
const FOR_A_STEP: HoldKind[] = [
  "intake",
  "gate",
  "rebase",
  "merging",
  "moving",
  "handoff",
  "final_review",
];
const ORDINARY_HOLDS = [...FOR_A_TURN, ...FOR_OTHER_WORK, ...FOR_A_STEP];

export function digestSince(tx: Tx, since: number): Output<"get_digest"> {
  const describe = (task: Parameters<typeof describeTask>[1]) => describeTask(tx, task);
  const open = [
    ...listStartedTasks(tx, LISTED),
    ...pageTasks(tx, { state: "queued", limit: LISTED }).page,
  ].map(describe);
  // A load passes by itself only if it comes from Sluice's own work.
  const isMoving = open.some(
    ({ state, holds }) =>
      state !== "queued" && holds.every(({ kind }) => FOR_A_STEP.includes(kind)),
  );
  const ordinary = isMoving ? [...ORDINARY_HOLDS, "load"] : ORDINARY_HOLDS;
  const stuck = open.filter(({ holds }) => holds.some(({ kind }) => !ordinary.includes(kind)));
  return {
    since,
    merged_count: countEnded(tx, "merged", since),
    merged: listEnded(tx, "merged", since, LISTED).map(describe),
    failed: listEnded(tx, "failed", since, LISTED).map(describe),
    stuck: stuck.slice(0, LISTED),
    ...spentSince(tx, since),
  };
}

/** Nothing, after a period in which nothing happened and nothing waits. */
function digestText(tx: Tx, since: number): string | undefined {
  const { merged_count, merged, failed, stuck, ...rest } = digestSince(tx, since);
  const cost = describeCost(rest);
  const asks = listOpenAsks(tx, LISTED).length;
  const names = (tasks: readonly { name: string }[]) =>
    listed(
      tasks.map(({ name }) => name),
      3,
    );
  const sentences = [
    merged_count > 0 && `${plural(merged_count, "task")} merged: ${names(merged)}.`,
    cost && `It cost ${cost === "unknown" ? "an unknown amount" : cost}.`,
    failed.length > 0 && `Failed: ${names(failed)}.`,
    stuck.length > 0 && `Stuck: ${names(stuck)}.`,
    asks > 0 && `Waiting for you: ${plural(asks, "ask")}.`,
  ];
  return sentences.filter(Boolean).join(" ") || undefined;
}

/** The end of the period that the last digest covered. */
const digestedUntil = cell<number | null>("digested_until", null);

export function reconcileDigest(tx: Tx): void {
  const hour = readSettings(tx).digest_hour;
  if (hour === null) return digestedUntil.set(tx, null);

  const since = digestedUntil.get(tx);
  if (since === null) digestedUntil.set(tx, tx.now);
  else if (nextTimeOfDay(tx, hour, 0, since) <= tx.now) {
    const text = digestText(tx, since);
    if (text !== undefined) record(tx, "digest", text);
    digestedUntil.set(tx, tx.now);
  }
  schedule(tx, "digest", "", nextTimeOfDay(tx, hour, 0));
}
