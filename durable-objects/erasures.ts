import { LIMITS } from "../src/contract/limits.ts";
import { type Environment, transcriptStub } from "./environment.ts";
import { randomText } from "./ports.ts";

/**
 * Transcripts that no table names: a deleted workspace's, and those of a restore that has not
 * finished. The list is kept beside the tables, so it outlasts them and any restart.
 */
export interface Erasures {
  isPending(): boolean;
  add(workspace: string, sessions: readonly string[]): void;
  /** Erases as many as one request may. A batch that fails stays on the list. */
  eraseBatch(): Promise<void>;
  /** Empties the list and erases nothing, once tables name its transcripts. */
  forget(): void;
}

interface Batch {
  readonly workspace: string;
  readonly sessions: readonly string[];
}

const PREFIX = "erase:";

export function openErasures(env: Environment, kv: SyncKvStorage): Erasures {
  // Every turn asks, and nearly always there is nothing.
  let isKnownEmpty = false;

  function findBatch(): [string, Batch] | undefined {
    const [first] = isKnownEmpty ? [] : [...kv.list<Batch>({ prefix: PREFIX, limit: 1 })];
    isKnownEmpty = first === undefined;
    return first;
  }

  return {
    isPending: () => findBatch() !== undefined,
    add(workspace, sessions) {
      isKnownEmpty = false;
      const size = LIMITS.transcripts_per_request;
      for (let start = 0; start < sessions.length; start += size) {
        const batch: Batch = { workspace, sessions: sessions.slice(start, start + size) };
        kv.put(PREFIX + randomText(12), batch);
      }
    },
    async eraseBatch() {
      const found = findBatch();
      if (!found) return;
      const [key, { workspace, sessions }] = found;
      for (const session of sessions) await transcriptStub(env, workspace, session).erase();
      kv.delete(key);
    },
    forget() {
      for (const [key] of Array.from(kv.list({ prefix: PREFIX }))) kv.delete(key);
    },
  };
}
