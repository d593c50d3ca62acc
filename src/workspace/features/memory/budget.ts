import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";
import { type Memory, versionOf, writeJournal } from "./store.ts";

interface Budget {
  readonly session: string;
  readonly spent: number;
  /** The keys of the pieces that have been paid for. */
  readonly delivered: readonly string[];
}

export const budgets = table<Budget, "session">("memory_budgets", {
  key: ["session"],
  json: ["delivered"],
});

export const SESSION_TOKENS = 6_000;

/** The most that one read, or the start of a session, delivers. */
export const DELIVERY_TOKENS = 1_000;

/** Something of a memory that an agent can be given: its title, an excerpt, or part of its body. */
export interface Piece {
  readonly memory: Memory;
  readonly key: string;
  readonly tokens: number;
}

/** Four ASCII characters make about a token, and any other character about one. */
export function tokensOf(character: string): number {
  return character < "\u0080" ? 0.25 : 1;
}

export function pieceOf(memory: Memory, part: string, text: string): Piece {
  const tokens = Array.from(text).reduce((sum, character) => sum + tokensOf(character), 0);
  return { memory, key: `${versionOf(memory)} ${part}`, tokens: Math.ceil(tokens) };
}

function budgetOf(tx: Tx, session: string): Budget {
  return budgets.get(tx, session) ?? { session, spent: 0, delivered: [] };
}

export function remainingTokens(tx: Tx, session: string): number {
  return SESSION_TOKENS - budgetOf(tx, session).spent;
}

/** The leading pieces that fit one delivery and what is left of the budget. The first may be large. */
export function affordable<Each extends Piece>(
  tx: Tx,
  session: string,
  pieces: readonly Each[],
): Each[] {
  const { spent, delivered } = budgetOf(tx, session);
  const taken: Each[] = [];
  let [size, cost] = [0, 0];
  for (const piece of pieces) {
    size += piece.tokens;
    if (!delivered.includes(piece.key)) cost += piece.tokens;
    if (spent + cost > SESSION_TOKENS || (size > DELIVERY_TOKENS && taken.length > 0)) break;
    taken.push(piece);
  }
  return taken;
}

export interface Reader {
  readonly session: string;
  readonly launch: string;
  readonly name: string;
}

/** Pays for the pieces that this session has not had, and gives the price. */
export function charge(tx: Tx, { session }: Reader, pieces: readonly Piece[]): number {
  const { spent, delivered } = budgetOf(tx, session);
  const fresh = pieces.filter(({ key }) => !delivered.includes(key));
  const cost = fresh.reduce((sum, { tokens }) => sum + tokens, 0);
  if (cost > 0)
    budgets.put(tx, {
      session,
      spent: spent + cost,
      delivered: [...delivered, ...fresh.map(({ key }) => key)],
    });
  return cost;
}

export function journalRead(tx: Tx, { launch, name }: Reader, memory: Memory): void {
  writeJournal(tx, "read", memory, { author: name, launch });
}
