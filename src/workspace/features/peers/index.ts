import { theLimit } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { findTechLead, hasMessage, isInboxFull, post } from "../../core/sessions/index.ts";
import {
  type Errands,
  errandHandler,
  notFound,
  OK,
  type Tx,
  wholeWorkspace,
  wrongState,
} from "../../kernel/index.ts";

export type PeerReceipt = Errands["message_peer"]["reply"];

/** The sender's key makes a repeated delivery harmless. */
export function receivePeerMessage(tx: Tx, from: string, key: string, text: string): PeerReceipt {
  const lead = findTechLead(tx);
  if (!lead) return "no_tech_lead";
  const ownKey = `peer:${from}:${key}`;
  if (isInboxFull(tx, lead) && !hasMessage(tx, lead.id, ownKey)) return "inbox_full";
  post(tx, lead.id, { text, key: ownKey, author: { kind: "peer", name: `the workspace ${from}` } });
  tx.effects.topics.add("workspace");
  return "delivered";
}

const list = errandHandler(operations.orchestrators, {
  target: wholeWorkspace,
  errand: () => ({ kind: "list_peers" as const }),
  run: (_tx, _target, _input, workspaces) => ({ workspaces }),
});

const message = errandHandler(operations.messageOrchestrator, {
  target: wholeWorkspace,
  errand(tx, _, { workspace, message: text }, key) {
    if (workspace === tx.ports.workspace)
      throw new Refusal("invalid_input", phrase`That is this workspace. Use \`send\` here.`);
    return { kind: "message_peer" as const, workspace, key, text };
  },
  run(_tx, _target, { workspace }, receipt) {
    switch (receipt) {
      case "delivered":
        return OK;
      case "no_workspace":
        throw notFound(phrase`There is no workspace ${workspace}. \`orchestrators\` lists them.`);
      case "no_tech_lead":
        throw wrongState(`The workspace ${workspace} has no Tech lead to read it.`);
      case "inbox_full":
        throw new Refusal(
          "limit_reached",
          phrase`The Tech lead of ${workspace} has reached ${theLimit("pending_messages")}. Try again once it has read them.`,
        );
    }
  },
});

/** The only way across workspaces. */
export const peerHandlers = [list, message];
