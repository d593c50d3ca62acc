import { defineModule, readSettings, reconciles, type Tx } from "../../kernel/index.ts";
import { authorOf, awaitedBy, findConversation, post } from "../conversations/index.ts";
import { type Ask, askAnswered, askHold, asks, listSessionAsks, settleAsk } from "./store.ts";
import { answerStuckAsk, listStuckWork, reconcileStuck, troubles } from "./stuck.ts";

export * from "./store.ts";
export { isAskingAboutTrouble, type Trouble, troubles } from "./stuck.ts";

/** Approving these unseen would publish a secret, pass the owner's own bound, or ask again for ever. */
const NEEDS_A_PERSON = `kind IN ('landing', 'budget', 'push', 'edits', 'stuck')
  OR subject IS 'uncommitted' OR key LIKE 'rewound:%'`;

/** One at a time, so that what an approval sets off is reconciled before the next. */
function approveAutomatically(tx: Tx): void {
  if (!readSettings(tx).no_approvals) return;
  const ask = asks.find(tx, `WHERE state = 'open' AND NOT (${NEEDS_A_PERSON}) ORDER BY created_at`);
  if (!ask) return;
  settleAsk(tx, ask, "approve", null);
  tx.touch("approvals");
}

/** An ask never blocks a process: the asker's turn has ended, and the answer starts its next. */
function answerAsker(tx: Tx, ask: Ask): void {
  const asker = ask.session === null ? undefined : findConversation(tx, ask.session);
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

export const asksModule = defineModule({
  handlers: [],
  extensions: [
    reconciles("approvals", approveAutomatically),
    reconciles("everything", approveAutomatically),
    askAnswered.add(answerAsker),
    reconciles("stuck", reconcileStuck),
    troubles.add(listStuckWork),
    askAnswered.add(answerStuckAsk),
    awaitedBy.add((tx, { id }) => listSessionAsks(tx, id).map(askHold)),
  ],
});
