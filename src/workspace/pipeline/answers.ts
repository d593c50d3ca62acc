import type { Answer } from "../../contract/views/asks.ts";
import {
  type Ask,
  type AskKind,
  answerStuckAsk,
  asks,
  listStuckWork,
  recordAnswer,
  type Trouble,
} from "../core/asks/index.ts";
import {
  answerEditsAsk,
  answerGateAsk,
  answerPushAsk,
  answerStillFailingAsk,
  approveNamedCommit,
  judgeAgain,
} from "../core/gates/index.ts";
import {
  answerDoubtAsk,
  answerMismatchAsk,
  answerRedBaseAsk,
  listRefusals,
  listStuckLines,
} from "../core/landings/index.ts";
import { answerRewoundAsk } from "../core/remote/index.ts";
import { authorOf, findSession, post } from "../core/sessions/index.ts";
import { taskOf } from "../core/tasks/index.ts";
import {
  answerBrakeAsk,
  answerDependencyAsk,
  commitAgain,
  endUnchanged,
  isApprovedUnseen,
  letGoOn,
  onApproval,
  replyOrDrop,
} from "../core/work/index.ts";
import { answerIntegrationAsk } from "../features/batches/index.ts";
import { resumeLoop } from "../features/checklists/index.ts";
import { answerBudgetAsk, answerTierAsk, listUnpricedWork } from "../features/controls/index.ts";
import { answerPlanAsk } from "../features/plans/index.ts";
import { answerRetriesAsk } from "../features/quota/index.ts";
import { readSettings, type Tx } from "../kernel/index.ts";

type Act = (tx: Tx, ask: Ask) => void;

/** What an answer does. Whoever asked is told of it as well. */
const ANSWERS: Record<AskKind, Act> = {
  no_change: onApproval(endUnchanged),
  blocked: onApproval(letGoOn),
  uncommitted: onApproval(commitAgain),
  unchanged: onApproval(judgeAgain),
  unchanged_again: onApproval(judgeAgain),
  idle: onApproval(letGoOn),
  push: answerPushAsk,
  gate: answerGateAsk,
  still_failing: answerStillFailingAsk,
  merge: answerGateAsk,
  edits: answerEditsAsk,
  landing: answerDoubtAsk,
  mismatch: answerMismatchAsk,
  base_red: answerRedBaseAsk,
  repair_lost: answerRedBaseAsk,
  dependency: answerDependencyAsk,
  rewound_need: answerRewoundAsk,
  orphan: (tx, ask) => replyOrDrop(tx, taskOf(tx, ask), ask),
  stuck: (tx, ask) => answerStuckAsk(tx, ask, listTroubles(tx)),
  brake: answerBrakeAsk,
  budget: answerBudgetAsk,
  retries(tx, ask) {
    answerRetriesAsk(tx, ask);
    resumeLoop(tx, ask);
  },
  stalled_loop(tx, ask) {
    replyOrDrop(tx, taskOf(tx, ask), ask);
    resumeLoop(tx, ask);
  },
  plan: answerPlanAsk,
  integration: answerIntegrationAsk,
  tier: answerTierAsk,
  // The asker reads these answers when it calls again.
  permission: () => undefined,
  batch_action: () => undefined,
  // An agent's own questions. The Tech lead's may name a commit to merge.
  decision: approveNamedCommit,
  public: approveNamedCommit,
  money: approveNamedCommit,
  irreversible: approveNamedCommit,
  credentials: approveNamedCommit,
  product: approveNamedCommit,
};

export function settleAsk(tx: Tx, ask: Ask, answer: Answer, text: string | null): Ask {
  const answered = recordAnswer(tx, ask, answer, text);
  answerAsker(tx, answered);
  ANSWERS[ask.kind](tx, answered);
  return answered;
}

/** One at a time, so that what an approval sets off is reconciled before the next. */
export function approveAutomatically(tx: Tx): void {
  if (!readSettings(tx).no_approvals) return;
  const ask = asks
    .list(tx, "WHERE state = 'open' ORDER BY created_at")
    .find((each) => isApprovedUnseen(tx, each));
  if (!ask) return;
  settleAsk(tx, ask, "approve", null);
  tx.touch("approvals");
}

export function listTroubles(tx: Tx): Trouble[] {
  return [listStuckWork, listStuckLines, listRefusals, listUnpricedWork].flatMap((list) =>
    list(tx),
  );
}

/** An ask never blocks a process: the asker's turn has ended, and the answer starts its next. */
function answerAsker(tx: Tx, ask: Ask): void {
  const asker = ask.session === null ? undefined : findSession(tx, ask.session);
  if (!asker || ask.kind === "permission") return;

  const verdict = {
    approve: "is approved, for this case only",
    decline: "is declined",
    reply: "has a reply, which is no approval",
  }[ask.answer ?? "reply"];
  const by = tx.caller ? "" : " (automatically, in no-approvals mode)";
  const text = `Your ask ${ask.id}, ${JSON.stringify(ask.title)}, ${verdict}${by}.`;
  post(tx, asker.id, { text, isProgress: tx.caller !== null });
  if (ask.text !== null) post(tx, asker.id, { text: ask.text, author: authorOf(tx) });
}
