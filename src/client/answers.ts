import type { Answer, Ask, AskKind } from "../contract/index.ts";
import { words } from "./format.ts";

interface AskWording {
  readonly label: string;
  readonly answers: Readonly<Record<Answer, string>>;
}

/** The asks for which "approve" and "decline" alone would not say what happens next. */
const WORDING: Partial<Record<AskKind, AskWording>> = {
  push: {
    label: "push held back",
    answers: { approve: "Push it", reply: "Reply to the agent", decline: "Drop the task" },
  },
  edits: {
    label: "edits in the worktree",
    answers: { approve: "Add the edits", reply: "Reply", decline: "Merge without them" },
  },
  stuck: {
    label: "keeps failing",
    answers: { approve: "Try again now", reply: "Reply", decline: "Decline" },
  },
};

export const PLAIN_ANSWERS: AskWording["answers"] = {
  approve: "Approve",
  reply: "Reply",
  decline: "Decline",
};

export function wordingOf(kind: AskKind): AskWording {
  return WORDING[kind] ?? { label: words(kind), answers: PLAIN_ANSWERS };
}

export const CHOICE_NOTE = "This is one of several attempts. Approving it drops the others.";

/** A choice among attempts needs thought, so it is never made in passing. */
export function approvableTogether(asks: readonly Ask[]): Ask[] {
  return asks.filter(({ kind, is_choice }) => kind === "merge" && !is_choice);
}

export const NOT_YOURS = "Someone else must approve this.";
