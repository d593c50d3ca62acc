import type { Output } from "../../../contract/index.ts";
import { searchConversations } from "../../../contract/operations/recall.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import type { SqlValue } from "../../../storage/sql.ts";
import {
  callerOf,
  fold,
  handler,
  inSight,
  isPerson,
  literally,
  snippetOf,
  type Tx,
  withinSight,
} from "../../kernel/index.ts";
import { indexedThrough } from "./utterances.ts";

type Page = Output<"search_conversations">;
type Hit = Page["hits"][number];
type Candidate = Omit<Hit, "snippet" | "archived"> & { id: number; text: string; archived: number };

/** A way to narrow the rows to read. `key` is their id, in the table that gives them in order. */
interface Source {
  readonly from: string;
  readonly key: string;
  readonly condition: string;
  readonly value: SqlValue;
}

interface Filter {
  /** A task's id, or a chat's. Null for the whole workspace. */
  readonly owner: string | null;
  readonly includeArchived: boolean;
  /** Only rows with a lower id. */
  readonly before: number;
}

const PAGE_ROWS = 50;
const SNIPPET_SIDE_CHARS = 100;
const TRIGRAM = 3;

const PLAIN = { from: "utterances u", key: "u.id" };

/** Every way to write a short text in upper and lower case. */
function spellings(characters: readonly string[]): string[] {
  const [first, ...rest] = characters;
  if (first === undefined) return [""];
  const upper = first.toUpperCase();
  // Greek has two lower-case forms of one letter.
  const forms = new Set([
    first,
    upper,
    upper.toLowerCase(),
    first.toLowerCase(),
    ...(upper === "Σ" ? ["ς"] : []),
  ]);
  return [...forms].flatMap((form) => spellings(rest).map((ending) => form + ending));
}

/** Newest first: the rows that wait for the index, then the index. Too short a query scans. */
function sourcesFor(tx: Tx, query: string): Source[] {
  const characters = Array.from(query);
  if (characters.length < TRIGRAM) {
    const condition = "EXISTS (SELECT 1 FROM json_each(?1) WHERE instr(u.text, value))";
    return [{ ...PLAIN, condition, value: JSON.stringify(spellings(characters)) }];
  }
  return [
    { ...PLAIN, condition: "u.id > ?1", value: indexedThrough.get(tx) },
    {
      from: "utterances_fts f CROSS JOIN utterances u ON u.id = f.rowid",
      key: "f.rowid",
      condition: "utterances_fts MATCH ?1",
      value: `"${fold(query).replaceAll('"', '""')}"`,
    },
  ];
}

function* candidates(
  tx: Tx,
  { from, key, condition, value }: Source,
  filter: Filter,
): Generator<Candidate> {
  const query = `
    SELECT u.id, u.item AS item_id, u.session AS session_id, c.name AS session_name, c.task,
           t.name AS task_name, u.kind, c.is_archived OR coalesce(t.is_archived, 0) AS archived, u.at, u.text
    FROM ${from} CROSS JOIN sessions c ON c.id = u.session LEFT JOIN tasks t ON t.id = c.task
    WHERE ${condition} AND ${key} < CAST(?2 AS INTEGER) AND (?3 IS NULL OR ?3 IN (c.id, c.task)) AND (?4 OR NOT archived)
      AND ${inSight(tx, "c.project")}
    ORDER BY ${key} DESC LIMIT ${PAGE_ROWS}`;

  for (let { before } = filter; before > 0; ) {
    const page = tx.sql.all<Candidate>(
      query,
      value,
      before,
      filter.owner,
      Number(filter.includeArchived),
    );
    yield* page;
    before = page[PAGE_ROWS - 1]?.id ?? 0;
  }
}

function search(tx: Tx, query: string, filter: Filter, limit: number): Page {
  const pattern = literally(query);
  const hits: Hit[] = [];
  let last = 0;
  for (const source of sourcesFor(tx, query)) {
    for (const { id, text, archived, ...hit } of candidates(tx, source, filter)) {
      const snippet = snippetOf(text, pattern, SNIPPET_SIDE_CHARS);
      if (snippet === undefined) continue;
      if (hits.length === limit) return { hits, next_cursor: String(last) };
      hits.push({ ...hit, archived: archived === 1, snippet });
      last = id;
    }
  }
  return { hits, next_cursor: null };
}

export const handleSearch = handler(searchConversations, {
  target: withinSight,
  run(tx, _, { query, scope, include_archived, limit, cursor }) {
    const { task, session } = callerOf(tx);
    const own = task ?? session ?? null;
    if (scope === "own" && own === null) {
      throw new Refusal(
        "invalid_input",
        phrase`This token belongs to no session, so its \`scope\` must be \`all\`.`,
      );
    }
    if (query.trim() === "") return { hits: [], next_cursor: null };
    const filter = {
      owner: scope === "all" ? null : own,
      includeArchived: include_archived,
      before: Number(cursor ?? Number.MAX_SAFE_INTEGER),
    };
    return search(tx, query, filter, limit ?? (isPerson(callerOf(tx)) ? 50 : 30));
  },
});
