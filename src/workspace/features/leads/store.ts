import { phrase } from "../../../contract/phrase.ts";
import { table } from "../../../storage/table.ts";
import { findProject } from "../../core/projects/index.ts";
import { listed, onlyMatch, sightOf, type Target, type Tx } from "../../kernel/index.ts";

export interface Charter {
  readonly title: string;
  readonly goal: string;
  readonly area_text: string;
  readonly body: string;
}

/** Projects and boards are kept by the project's id. */
export type AreaEntry = { project: string } | { board: string } | { path: string };

/** The owner's exact words, copied by the server from one of their messages. */
export interface Pin {
  readonly id: string;
  readonly text: string;
  readonly session: string;
  readonly item: number;
  readonly at: number;
}

/** Everything that a lead needs is here, so a session can be replaced at any time. */
export interface Lead {
  readonly id: string;
  readonly kind: string;
  readonly charter: Charter;
  readonly area: readonly AreaEntry[];
  readonly session: string;
  readonly earlier_sessions: readonly string[];
  readonly memo: string | null;
  readonly memo_version: number;
  readonly pins: readonly Pin[];
  readonly proposals: readonly Pin[];
  readonly wants_fresh_start: boolean;
}

export const TECH = "tech";

export const leads = table<Lead, "id">("leads", {
  key: ["id"],
  json: ["charter", "area", "earlier_sessions", "pins", "proposals"],
  flags: ["wants_fresh_start"],
  isCached: true,
});

export function listLeads(tx: Tx): Lead[] {
  return leads.list(tx, "ORDER BY kind != 'tech', kind");
}

/** A lead works across projects, so someone who is limited to some has none. */
export function listVisibleLeads(tx: Tx): Lead[] {
  return sightOf(tx) === null ? listLeads(tx) : [];
}

export function findLeadOf(tx: Tx, session: string | undefined): Lead | undefined {
  return listLeads(tx).find((lead) => lead.session === session);
}

/** The named lead; a lead that names none means itself. */
export function leadTarget(tx: Tx, input: { lead?: string }): Target<Lead> {
  const all = listVisibleLeads(tx);
  const reference = input.lead ?? findLeadOf(tx, tx.caller?.session)?.id ?? TECH;
  const value = onlyMatch(
    reference,
    all.filter(({ id, kind, session }) => [id, kind, session].includes(reference)),
    {
      noun: "lead",
      code: "not_found",
      advice:
        all.length > 0
          ? `There are: ${listed(
              all.map(({ kind }) => kind),
              10,
            )}.`
          : phrase`Make one with \`create_lead\`.`,
      describe: ({ kind }) => kind,
    },
  );
  return { value };
}

export function projectOfEntry(entry: AreaEntry): string | undefined {
  if ("path" in entry) return undefined;
  return "project" in entry ? entry.project : entry.board;
}

/** The same entry, with `rename` applied to the project that it names. */
export function mapEntry(entry: AreaEntry, rename: (project: string) => string): AreaEntry {
  if ("path" in entry) return entry;
  return "project" in entry ? { project: rename(entry.project) } : { board: rename(entry.board) };
}

export function namedArea(tx: Tx, { area }: Lead): AreaEntry[] {
  return area.map((entry) => mapEntry(entry, (id) => findProject(tx, id)?.name ?? id));
}

/** A lone Tech lead has nobody to share direction with, so it has no memo or pins. */
export function keepsMemo(tx: Tx, kind: string): boolean {
  return kind !== TECH || listLeads(tx).length > 1;
}
