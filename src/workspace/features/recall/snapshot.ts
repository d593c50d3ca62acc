import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import type { TranscriptItem } from "../../../contract/transcript.ts";
import { clip, notFound } from "../../kernel/index.ts";

type Kind = "user" | "assistant" | "tool" | "turn";

const TEXT_CHARS = 4_000;

/** A plain command's output is its reply. */
const KINDS: Partial<Record<TranscriptItem["kind"], Kind>> = {
  user: "user",
  assistant: "assistant",
  output: "assistant",
  tool: "tool",
  tool_result: "tool",
};

/** The launches that were given a message, and the last message that they were given with it. */
export interface Answering {
  readonly launches: readonly string[];
  readonly through: number;
}

/** Their first reply, unless another of their messages came before it. */
function firstReply(
  following: readonly TranscriptItem[],
  { launches, through }: Answering,
): string | undefined {
  for (const { kind, id, launch, text } of following) {
    if (kind === "user" && id <= through) break;
    if (launches.includes(launch) && KINDS[kind] === "assistant" && text.trim() !== "") return text;
  }
  return undefined;
}

/** What a bookmark keeps of the first of `items`, or of the turn that it opens. */
export function snapshotOf(
  [item, ...following]: readonly TranscriptItem[],
  scope: "item" | "turn",
  answering: Answering,
): { kind: Kind; text: string } {
  if (item === undefined || item.at === 0) {
    throw notFound("This session has no such item, or no longer keeps it.");
  }
  const kind = KINDS[item.kind];
  if (kind === undefined) {
    throw new Refusal("invalid_input", "Only a message, a reply or a tool call can be bookmarked.");
  }
  if (scope === "turn" && kind !== "user") {
    throw new Refusal(
      "invalid_input",
      phrase`A turn begins with a user's message. Bookmark that, or use the scope \`item\`.`,
    );
  }
  const own = item.tool === undefined ? item.text : `${item.tool} ${item.text}`;
  const reply = scope === "turn" ? firstReply(following, answering) : undefined;
  const text = redact(reply === undefined ? own : `${own}\n\n${reply}`).trim();
  const cut = text.length > TEXT_CHARS ? clip(`${text} `, TEXT_CHARS + 1) : text;
  return { kind: scope === "turn" ? "turn" : kind, text: cut };
}
