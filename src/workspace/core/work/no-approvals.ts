import { readSettings, type Tx } from "../../kernel/index.ts";
import type { Ask, AskKind } from "../asks/index.ts";
import { mergedByApproval, needsSecondPerson } from "./requesters.ts";

/** Approving these unseen would publish a secret, pass the owner's own bound, or ask again for ever. */
const NEEDS_A_PERSON: readonly AskKind[] = [
  "landing",
  "mismatch",
  "budget",
  "push",
  "edits",
  "stuck",
  "uncommitted",
  "rewound_need",
  "still_failing",
  "unchanged_again",
  "idle",
  "repair_lost",
];

/** Whether no-approvals mode answers this ask, so that no person has to. */
export function isApprovedUnseen(tx: Tx, ask: Ask): boolean {
  if (!readSettings(tx).no_approvals || NEEDS_A_PERSON.includes(ask.kind)) return false;
  const task = mergedByApproval(tx, ask);
  return !task || !needsSecondPerson(tx, task);
}
