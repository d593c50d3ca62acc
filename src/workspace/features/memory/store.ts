import type { Output } from "../../../contract/index.ts";
import { table } from "../../../storage/table.ts";
import { actorOf, checkLimit, foldFields, type Tx } from "../../kernel/index.ts";

export type Summary = Output<"list_memories">["items"][number];

export interface Memory extends Omit<Summary, "scope_name"> {
  readonly body: string;
  readonly folded: string;
  /** The session that wrote it, if an agent did. */
  readonly source: string | null;
}

export type Draft = Pick<
  Memory,
  "scope_id" | "key" | "title" | "body" | "actor" | "client_name" | "source"
>;

interface Proposal extends Draft {
  readonly id: string;
  /** The version of the entry that it would replace. */
  readonly replaces: string | null;
  readonly proposed_by: string;
  readonly created_at: number;
}

interface Counters {
  readonly id: string;
  readonly generation: number;
  readonly revision: number;
}

interface JournalEntry extends Omit<Output<"list_memory_journal">["entries"][number], "by"> {
  readonly id: number;
  readonly author: string;
}

export const memories = table<Memory, "id">("memories", { key: ["id"], flags: ["source_deleted"] });
export const proposals = table<Proposal, "id">("memory_proposals", { key: ["id"] });
export const journal = table<JournalEntry, "id">("memory_journal", { key: ["id"] });
const scopeCounters = table<Counters, "id">("memory_scopes", { key: ["id"] });

const JOURNAL_ENTRIES = 50_000;

export function countersOf(tx: Tx, id: string): Counters {
  return scopeCounters.get(tx, id) ?? { id, generation: 0, revision: 0 };
}

export function reviseScope(tx: Tx, id: string, { isCleared = false } = {}): void {
  const { generation, revision } = countersOf(tx, id);
  scopeCounters.put(tx, { id, generation: generation + Number(isCleared), revision: revision + 1 });
}

export function writeJournal(
  tx: Tx,
  action: JournalEntry["action"],
  { scope_id, key, revision }: Pick<Memory, "scope_id"> & Partial<Pick<Memory, "key" | "revision">>,
  { author = actorOf(tx), launch = tx.caller?.launch } = {},
): void {
  journal.append(tx, {
    at: tx.now,
    action,
    scope_id,
    key: key ?? null,
    revision: revision ?? null,
    author,
    launch: launch ?? null,
  });
}

export function trimJournal(tx: Tx): void {
  tx.sql.run(
    "DELETE FROM memory_journal WHERE id <= (SELECT max(id) FROM memory_journal) - ?",
    JOURNAL_ENTRIES,
  );
}

export function findByKey(
  tx: Tx,
  { scope_id, key }: Pick<Memory, "scope_id" | "key">,
): Memory | undefined {
  return memories.find(tx, "WHERE scope_id = ? AND key = ?", scope_id, key);
}

/** Differs after any change, a deletion and a new entry under the same key included. */
export function versionOf({ id, revision }: Memory): string {
  return `${id}@${revision}`;
}

export function refuseFullScope(tx: Tx, scope_id: string): void {
  const count = memories.count(tx, "WHERE scope_id = ?", scope_id);
  checkLimit("memories_per_scope", count, "Replace or delete an entry.");
}

export function applyDraft(
  tx: Tx,
  { scope_id, key, title, body, actor, client_name, source }: Draft,
): Memory {
  const earlier = findByKey(tx, { scope_id, key });
  if (!earlier) refuseFullScope(tx, scope_id);
  const memory = memories.put(tx, {
    id: earlier?.id ?? tx.newId(),
    scope_id,
    key,
    title,
    body,
    actor,
    client_name,
    source,
    source_deleted: false,
    folded: foldFields(key, title, body),
    revision: (earlier?.revision ?? 0) + 1,
    created_at: earlier?.created_at ?? tx.now,
    updated_at: tx.now,
  });
  reviseScope(tx, scope_id);
  writeJournal(tx, earlier ? "updated" : "created", memory);
  return memory;
}
