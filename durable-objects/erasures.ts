import { LIMITS, MINUTE_MS } from "../src/contract/limits.ts";
import { type Environment, transcriptStub } from "./environment.ts";
import { describeError, log, randomText } from "./ports.ts";

/**
 * Transcripts that no table names: a deleted workspace's, those of a restore that has not
 * finished, and expired attachments.
 * The list is kept beside the tables, so it outlasts them and any restart.
 */
export interface Erasures {
  /** When `eraseBatch` next has work. Null if the list is empty. */
  dueAt(): number | null;
  add(workspace: string, sessions: readonly string[]): void;
  /** Erases as many as one request may. Those that fail wait apart, and hold up no others. */
  eraseBatch(): Promise<void>;
  /** Tries everything on the list once, with a pause after each request's worth. */
  eraseAll(): AsyncGenerator<void>;
  /** Erases nothing. Of those that failed it drops the ones in `named`, and of the rest all. */
  forget(named: Iterable<unknown>): void;
}

interface Batch {
  readonly workspace: string;
  readonly sessions: readonly string[];
  readonly retry_at?: number;
}

const UNTRIED = "erase:";
/** The time of the retry comes next in the key, so the earliest is listed first. */
const FAILED = "erase-again:";
const RETRY_MS = 60 * MINUTE_MS;

export function openErasures(env: Environment, kv: SyncKvStorage): Erasures {
  // Every turn asks, and nearly always there is nothing.
  let isKnownEmpty = false;

  const list = (prefix: string, limit?: number) => [...kv.list<Batch>({ prefix, limit })];

  function findBatch(): [string, Batch] | undefined {
    const first = isKnownEmpty ? undefined : (list(UNTRIED, 1)[0] ?? list(FAILED, 1)[0]);
    isKnownEmpty = first === undefined;
    return first;
  }

  async function erase([key, { workspace, sessions }]: [string, Batch]): Promise<void> {
    const failed: string[] = [];
    for (const session of sessions) {
      try {
        await transcriptStub(env, workspace, session).erase();
      } catch (error) {
        log("error", { context: "erase", session, error: describeError(error) });
        failed.push(session);
      }
    }
    kv.delete(key);
    if (failed.length === 0) return;
    const batch: Batch = { workspace, sessions: failed, retry_at: Date.now() + RETRY_MS };
    kv.put(`${FAILED}${batch.retry_at}:${randomText(12)}`, batch);
  }

  return {
    dueAt() {
      const found = findBatch();
      return found ? (found[1].retry_at ?? Date.now()) : null;
    },
    add(workspace, sessions) {
      if (sessions.length > 0) isKnownEmpty = false;
      const size = LIMITS.transcripts_per_request;
      for (let start = 0; start < sessions.length; start += size) {
        const batch: Batch = { workspace, sessions: sessions.slice(start, start + size) };
        kv.put(UNTRIED + randomText(12), batch);
      }
    },
    async eraseBatch() {
      const found = findBatch();
      if (found && (found[1].retry_at ?? 0) <= Date.now()) await erase(found);
    },
    async *eraseAll() {
      for (const found of [...list(UNTRIED), ...list(FAILED)]) yield await erase(found);
    },
    forget(named) {
      for (const [key] of list(UNTRIED)) kv.delete(key);
      const failed = list(FAILED);
      if (failed.length === 0) return;
      const unnamed = new Set<unknown>(failed.flatMap(([, { sessions }]) => sessions));
      for (const value of named) unnamed.delete(value);
      for (const [key, batch] of failed) {
        const sessions = batch.sessions.filter((session) => unnamed.has(session));
        if (sessions.length > 0) kv.put(key, { ...batch, sessions });
        else kv.delete(key);
      }
    },
  };
}
