import type { Hold } from "../../../contract/holds.ts";
import { phrase } from "../../../contract/phrase.ts";
import { GateName } from "../../../contract/views/tasks.ts";
import { holdSaying, type Tx } from "../../kernel/index.ts";
import { listTaskAsks } from "../asks/index.ts";
import { jobHolds } from "../machines/index.ts";
import { baseCheckOwner, watchHolds } from "../remote/index.ts";
import { findTechLead } from "../sessions/index.ts";
import type { Task } from "../tasks/index.ts";
import { caseOf, holdsOnLanding, isPermitted, judge } from "./judge.ts";
import { describeTrigger, findTrippedGuard } from "./loop-guard.ts";
import { isClear } from "./verdict.ts";

export function gateHolds(tx: Tx, task: Task): Hold[] {
  if (task.state !== "gating" || task.refresh !== null) return [];
  const judged = caseOf(tx, task);
  if (!judged) return [];

  const verdicts = judge(tx, judged);
  const holds: Hold[] = GateName.options
    .filter((gate) => !isClear(verdicts[gate]) && !verdicts[gate].isUnderWay)
    .map((gate): Hold => ({ kind: "gate", reason: `${gate}: ${verdicts[gate].reason}` }));
  holds.push(...jobHolds(tx, baseCheckOwner(task, judged.revision.facts.merge_base)));
  if (task.pull !== null) holds.push(...watchHolds(tx, task.project));

  const isAsked = listTaskAsks(tx, task.id).length > 0;
  const guard = findTrippedGuard(tx, task);
  if (guard && !isAsked) {
    holds.push({
      kind: "escalated",
      reason: `It is escalated: ${describeTrigger(guard)}. Its agent starts no turn by itself.`,
    });
  }
  if (!Object.values(verdicts).every(isClear)) return holds;

  if (!isPermitted(tx, judged) && !isAsked) {
    const decider = findTechLead(tx) ? "the Tech lead or the owner" : "the owner";
    holds.push(
      holdSaying(
        "approval",
        phrase`Every gate passed. Waiting for ${decider} to \`arm\` or \`sign_off\`.`,
      ),
    );
  }
  return [...holds, ...holdsOnLanding(tx, task)];
}
