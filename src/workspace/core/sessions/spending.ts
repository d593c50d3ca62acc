import { addUsage } from "../../../contract/cost.ts";
import type { Usage } from "../../../contract/usage.ts";
import type { Tx } from "../../kernel/index.ts";
import { budgetLeft, countCost } from "../bounds/index.ts";
import { listLiveLaunchJobs, orderJob } from "../machines/index.ts";
import { getSession, launches, sessions } from "./store.ts";

const CENT = 0.01;

/** A host reports a launch's total again and again, so only the difference is counted. */
export function recordUsage(
  tx: Tx,
  { launch: id, machine, usage: total }: { launch: string; machine: string; usage: Usage },
): void {
  const launch = launches.get(tx, id);
  if (launch?.machine !== machine) return;
  const usage = addUsage(total, launch.usage, -1);
  // A launch that ends with no word from its host keeps what it had reported.
  const isBlank = total.input_tokens + total.cost_usd === 0 && !total.unpriced_turns;
  if (isBlank || !Object.values(usage).some(Boolean)) return;
  launches.update(tx, launch, { usage: total });
  const before = getSession(tx, launch.session);
  const session = sessions.update(tx, before, { usage: addUsage(before.usage, usage) });
  tx.effects.topics.add("workspace");
  countCost(tx, session.task, usage);
}

/** Launches share their bounds, so each is told when others have used up what it was given. */
export function reconcileBudgets(tx: Tx): void {
  for (const job of listLiveLaunchJobs(tx)) {
    const left = budgetLeft(tx, getSession(tx, job.owner_id));
    const given = job.orders.budget_usd ?? null;
    const allowed = left === null ? null : (launches.get(tx, job.id)?.usage.cost_usd ?? 0) + left;
    if (isNews(given, allowed, left === 0)) orderJob(tx, job, { budget_usd: allowed });
  }
}

/** A budget shrinks with every call of every other launch, which matters only once it is gone. */
function isNews(given: number | null, allowed: number | null, isSpent: boolean): boolean {
  if (given === null || allowed === null) return given !== allowed;
  return isSpent ? allowed < given : allowed > given + CENT;
}
