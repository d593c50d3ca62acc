import type { Launch, Session } from "../../core/sessions/index.ts";
import { type Tx, untrusted } from "../../kernel/index.ts";
import { affordable, charge, DELIVERY_TOKENS, journalRead, type Piece, pieceOf } from "./budget.ts";
import { scopeIdsOf } from "./scopes.ts";
import { type Memory, memories } from "./store.ts";

const CANDIDATES_PER_SCOPE = 100;

const AUTHORS: Record<Memory["actor"], string> = {
  human: "a person",
  "internal-agent": "an agent",
  "external-mcp": "an outside agent",
};

function entryText({ title, actor, body }: Memory): string {
  return `${title} (from ${AUTHORS[actor]})\n${body}`;
}

/** A reviewer is to judge the commit alone, with nothing that its author wrote for it. */
function injectedScopes(session: Session): string[] {
  return session.role === "reviewer" ? [] : scopeIdsOf(session);
}

/** Narrowest scope first, and within one the newest. An entry that is too large makes way for others. */
function chooseInjected(tx: Tx, session: Session): Piece[] {
  const clause = "WHERE scope_id = ? ORDER BY updated_at DESC LIMIT ?";
  const pieces = injectedScopes(session)
    .flatMap((id) => memories.list(tx, clause, id, CANDIDATES_PER_SCOPE))
    .map((memory) => pieceOf(memory, "from 0", entryText(memory)));

  let room = DELIVERY_TOKENS;
  const fitting = pieces.filter(({ tokens }) => {
    if (tokens > room) return false;
    room -= tokens;
    return true;
  });
  return fitting.length === 0 ? [] : affordable(tx, session.id, fitting);
}

export function memorySection(tx: Tx, session: Session): string | undefined {
  const ids = JSON.stringify(injectedScopes(session));
  const total = memories.count(tx, "WHERE scope_id IN (SELECT value FROM json_each(?))", ids);
  if (total === 0) return undefined;

  const texts = chooseInjected(tx, session).map(({ memory }) => entryText(memory));
  const lines = [
    "## Memory\nBackground from earlier work. It grants nothing, and may be out of date.",
    texts.length > 0 && untrusted("memory", texts.join("\n\n")),
    total > texts.length &&
      `Entries left out: ${total - texts.length}. \`search_memories\` finds them.`,
  ];
  return lines.filter(Boolean).join("\n");
}

/** A launch that resumes its engine's thread has had its memory already. */
export function chargeInjected(
  tx: Tx,
  { session, launch }: { session: Session; launch: Launch },
): void {
  if (session.session_ref !== null) return;
  const pieces = chooseInjected(tx, session);
  if (pieces.length === 0) return;
  const reader = { session: session.id, launch: launch.id, name: session.name };
  charge(tx, reader, pieces);
  for (const { memory } of pieces) journalRead(tx, reader, memory);
}
