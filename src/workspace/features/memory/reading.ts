import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import {
  callerOf,
  clip,
  fold,
  handler,
  isPerson,
  literally,
  snippetOf,
  type Tx,
  untrusted,
  withinSight,
} from "../../kernel/index.ts";
import {
  affordable,
  charge,
  DELIVERY_TOKENS,
  journalRead,
  type Piece,
  pieceOf,
  type Reader,
  remainingTokens,
  SESSION_TOKENS,
  tokensOf,
} from "./budget.ts";
import {
  confinedTo,
  isVisible,
  listScopes,
  memoryTarget,
  scopeName,
  scopeTarget,
  summarize,
} from "./scopes.ts";
import { countersOf, journal, type Memory, memories, proposals } from "./store.ts";

const EXCERPT_SIDE_CHARS = 80;
const EXHAUSTED = "This session's memory budget is spent. Do not retry: go on without it.";

function readerOf(tx: Tx): Reader | undefined {
  const { session, launch, name } = callerOf(tx);
  return session === undefined || launch === undefined ? undefined : { session, launch, name };
}

/** Of these pieces, those that the caller gets. A launch pays for them, and gets a receipt. */
function deliver<Each extends Piece>(tx: Tx, pieces: readonly Each[]) {
  const reader = readerOf(tx);
  if (!reader) return { given: pieces, metered: { budget_exhausted: false, receipt: null } };

  const isSpent = remainingTokens(tx, reader.session) <= 0;
  const given = isSpent ? [] : affordable(tx, reader.session, pieces);
  const charged_tokens = charge(tx, reader, given);
  const receipt = {
    charged_tokens,
    remaining_tokens: remainingTokens(tx, reader.session),
    limit_tokens: SESSION_TOKENS,
  };
  const budget_exhausted = isSpent || (given.length === 0 && pieces.length > 0);
  return {
    given,
    metered: { budget_exhausted, receipt, note: budget_exhausted ? EXHAUSTED : undefined },
  };
}

function asBackground(tx: Tx, text: string): string {
  return isPerson(callerOf(tx)) ? text : untrusted("memory", text);
}

/** `found` holds one more than `limit` where there is a further page. */
function pageOf<Each extends Piece>(
  tx: Tx,
  found: readonly Each[],
  limit: number,
  cursorOf: (memory: Memory) => string,
) {
  const { given, metered } = deliver(tx, found.slice(0, limit));
  const last = given.at(-1);
  return {
    given,
    rest: {
      next_cursor: last && given.length < found.length ? cursorOf(last.memory) : null,
      ...metered,
    },
  };
}

const scopes = handler(operations.listMemoryScopes, {
  target: withinSight,
  run: (tx) => ({
    scopes: listScopes(tx).map((scope) => ({ ...scope, ...countersOf(tx, scope.id) })),
  }),
});

const list = handler(operations.listMemories, {
  target: scopeTarget,
  run(tx, { id }, { cursor = "", limit }) {
    const found = memories
      .list(tx, "WHERE scope_id = ? AND key > ? ORDER BY key LIMIT ?", id, cursor, limit + 1)
      .map((memory) => pieceOf(memory, "title", `${memory.id} ${memory.key} ${memory.title}`));
    const { given, rest } = pageOf(tx, found, limit, ({ key }) => key);
    return { items: given.map(({ memory }) => summarize(tx, memory)), ...rest };
  },
});

const search = handler(operations.searchMemories, {
  target: (tx, { scope_id }) => ({
    value: scope_id === undefined ? confinedTo(tx) : [scopeTarget(tx, { scope_id }).value.id],
    heedsSight: true,
  }),
  run(tx, scopeIds, { query, cursor = "", limit }) {
    const inScopes = "(?1 IS NULL OR scope_id IN (SELECT value FROM json_each(?1)))";
    const clause = `WHERE ${inScopes} AND id > ?2 AND instr(folded, ?3) ORDER BY id LIMIT ?4`;
    const found = memories
      .list(tx, clause, scopeIds && JSON.stringify(scopeIds), cursor, fold(query), limit + 1)
      .map((memory) => {
        const excerpt =
          snippetOf(memory.body, literally(query), EXCERPT_SIDE_CHARS) ??
          clip(memory.body, 2 * EXCERPT_SIDE_CHARS);
        const part = `excerpt ${tx.ports.sha256(excerpt).slice(0, 8)}`;
        return {
          ...pieceOf(memory, part, `${memory.id} ${memory.key} ${memory.title} ${excerpt}`),
          excerpt,
        };
      });
    const { given, rest } = pageOf(tx, found, limit, ({ id }) => id);
    return {
      items: given.map(({ memory, excerpt }) => ({
        ...summarize(tx, memory),
        excerpt: asBackground(tx, excerpt),
      })),
      ...rest,
    };
  },
});

function leadingTokens(text: string, tokens: number): string {
  let [length, used] = [0, 0];
  for (const character of text) {
    used += tokensOf(character);
    if (used > tokens) break;
    length += character.length;
  }
  return text.slice(0, length);
}

const read = handler(operations.readMemory, {
  target: memoryTarget,
  run(tx, memory, { cursor = "0" }) {
    const offset = /^\d{1,5}$/.test(cursor) ? Number(cursor) : Number.POSITIVE_INFINITY;
    if (offset >= memory.body.length) {
      throw new Refusal(
        "invalid_input",
        phrase`\`cursor\` must be the \`next_cursor\` of an earlier read of this memory.`,
      );
    }
    const reader = readerOf(tx);
    const rest = memory.body.slice(offset).toWellFormed();
    const fragment = reader ? leadingTokens(rest, DELIVERY_TOKENS) : rest;
    const { given, metered } = deliver(tx, [pieceOf(memory, `from ${offset}`, fragment)]);
    const isGiven = given.length > 0;
    if (reader && isGiven) journalRead(tx, reader, memory);

    const end = isGiven ? offset + fragment.length : offset;
    const truncated = end < memory.body.length;
    return {
      memory: summarize(tx, memory),
      text: isGiven ? asBackground(tx, fragment) : "",
      offset,
      total_characters: memory.body.length,
      truncated,
      next_cursor: isGiven && truncated ? String(end) : null,
      ...metered,
    };
  },
});

const listProposals = handler(operations.listMemoryProposals, {
  target: withinSight,
  run: (tx) => ({
    proposals: proposals
      .list(tx, "ORDER BY created_at")
      .filter(({ scope_id }) => isVisible(tx, scope_id))
      .map(({ id, scope_id, key, title, body, proposed_by, created_at }) => ({
        id,
        scope_id,
        scope_name: scopeName(tx, scope_id),
        key,
        title,
        body,
        proposed_by,
        created_at,
      })),
  }),
});

const listJournal = handler(operations.listMemoryJournal, {
  target: withinSight,
  run: (tx, _, { launch = null, limit }) => ({
    entries: journal
      .list(tx, "WHERE ?1 IS NULL OR launch = ?1 ORDER BY id DESC LIMIT ?2", launch, limit)
      .filter(({ scope_id }) => isVisible(tx, scope_id))
      .map(({ id: _id, author, ...entry }) => ({ ...entry, by: author })),
  }),
});

export const readingHandlers = [scopes, list, search, read, listProposals, listJournal];
