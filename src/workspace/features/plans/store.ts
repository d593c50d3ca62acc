import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";

export interface Piece {
  readonly number: number;
  readonly name: string;
  readonly prompt: string;
  readonly needs: number[];
  readonly after_deploy: boolean;
  readonly task: string | null;
  /** The milestone that stands for the deploy it waits for. */
  readonly deploy?: string;
}

export interface Plan {
  readonly task: string;
  readonly state: "planning" | "waiting" | "approved";
  /** `plan_only`: it waits for `approve_plan`. */
  readonly must_wait: boolean;
  readonly session: string | null;
  /** Turns that ended with no plan. */
  readonly reminders: number;
  readonly summary: string | null;
  readonly plan: string | null;
  readonly pieces: readonly Piece[];
}

export const plans = table<Plan, "task">("plans", {
  key: ["task"],
  json: ["pieces"],
  flags: ["must_wait"],
  isCached: true,
});

export function findPlan(tx: Tx, task: string | null): Plan | undefined {
  return task === null ? undefined : plans.get(tx, task);
}
