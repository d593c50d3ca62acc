import type { Event, EventType } from "../../contract/events.ts";
import { redact } from "../../contract/redact.ts";
import { table } from "../../storage/table.ts";
import { hook } from "./extension.ts";
import { clip } from "./text.ts";
import { actorOf, callingLead, type Tx } from "./tx.ts";

interface About {
  readonly task?: string | null;
  readonly session?: string | null;
  /** For an event about neither a task nor a session. With none, it is about the whole workspace. */
  readonly project?: string | null;
  readonly ask?: string;
}

export type Recorded = Event & Pick<About, "project" | "ask">;

export const events = table<Event & { readonly project: string | null }, "id">("events", {
  key: ["id"],
});

/** For passing history on to leads, alerts and totals. Nothing that decides may listen here. */
export const eventRecorded = hook<Recorded>();

export function record(tx: Tx, type: EventType, text: string, about: About = {}): void {
  const event = events.append(tx, {
    at: tx.now,
    type,
    actor: actorOf(tx),
    task: about.task ?? null,
    session: about.session ?? null,
    project: about.project ?? null,
    text: clip(redact(text), 1_000),
  });
  eventRecorded.run(tx, { ...event, ask: about.ask });
}

const EXPIRED_AT_ONCE = 5_000;

/** Says whether there may be more. The newest event always stays, so that ids never start again. */
export function expireEvents(tx: Tx, before: number): boolean {
  const oldest = "SELECT id FROM (SELECT id, at FROM events ORDER BY id LIMIT ?) WHERE at < ?";
  const clause = `WHERE id IN (${oldest}) AND id < (SELECT max(id) FROM events)`;
  return events.remove(tx, clause, EXPIRED_AT_ONCE, before).length === EXPIRED_AT_ONCE;
}

interface Note {
  readonly id: number;
  readonly at: number;
  readonly author: string;
  /** The kind of the lead that it concerns. */
  readonly lead: string | null;
  readonly text: string;
}

export const notes = table<Note, "id">("notes", { key: ["id"] });

/** The decision log is append-only, and outlives the events. */
export function logDecision(
  tx: Tx,
  text: string,
  lead: string | null = callingLead(tx),
  author: string = actorOf(tx),
): void {
  notes.append(tx, { at: tx.now, author, lead, text: redact(text) });
  record(tx, "note", text);
}
