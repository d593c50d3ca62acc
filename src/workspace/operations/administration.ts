import * as operations from "../../contract/operations/index.ts";
import { describeSetting } from "../../contract/setting.ts";
import { WORKSPACE_SETTINGS } from "../../contract/views/settings.ts";
import { mentionFinder, requireTask } from "../core/work/index.ts";
import { refuseUnpricedWork } from "../features/controls/index.ts";
import { recountDays } from "../features/statistics/index.ts";
import {
  callerOf,
  changeSettings,
  events,
  handler,
  type Handler,
  inSight,
  logDecision,
  notes,
  OK,
  readSettings,
  record,
  sightOf,
  wholeWorkspace,
  withinSight,
} from "../kernel/index.ts";
import { whyWithheld } from "./authorize.ts";

/** It tells which of the other operations the caller has. */
export function whoamiAmong(handlers: readonly Handler[]): Handler<"whoami"> {
  return handler(operations.whoami, {
    target: withinSight,
    run(tx) {
      const caller = callerOf(tx);
      const { role, name, session = null, person = null } = caller;
      const withheld = handlers
        .filter((each) => whyWithheld(tx, caller, each) !== undefined)
        .map(({ operation }) => operation.name);
      return { workspace: tx.ports.workspace, role, name, session, person, withheld };
    },
  });
}

const updateSettings = handler(operations.updateSettings, {
  target: wholeWorkspace,
  run(tx, _, changes) {
    const { time_zone } = readSettings(tx);
    changeSettings(tx, changes);
    recountDays(tx, time_zone);
    if (typeof (changes.day_budget_usd ?? changes.task_budget_usd) === "number")
      refuseUnpricedWork(tx);
    const given = new Map<string, unknown>(Object.entries(changes));
    const changed = Object.entries(WORKSPACE_SETTINGS).flatMap(([name, setting]) =>
      given.has(name) ? describeSetting(setting, given.get(name)) : [],
    );
    if (changed.length > 0)
      record(tx, "settings_changed", `Settings changed. ${changed.join(". ")}.`);

    return { settings: readSettings(tx) };
  },
});

const PROJECT_OF_EVENT = `coalesce(project, (SELECT project FROM tasks WHERE id = events.task),
  (SELECT project FROM sessions WHERE id = events.session))`;

const listEvents = handler(operations.listEvents, {
  target: withinSight,
  run(tx, _, { after, type, limit, ...input }) {
    const filters = { task: input.task && requireTask(tx, input.task).id, type };
    const given = Object.entries(filters).flatMap(([column, value]) =>
      value ? [{ column, value }] : [],
    );
    const where = given.map(({ column }) => `AND ${column} = ?`).join(" ");
    const clause = `WHERE id > ? ${where} AND ${inSight(tx, PROJECT_OF_EVENT)} ORDER BY id ${after === undefined ? "DESC" : ""} LIMIT ?`;
    const found = events.list(tx, clause, after ?? 0, ...given.map(({ value }) => value), limit);
    if (after === undefined) found.reverse();

    const newest = events.find(tx, "ORDER BY id DESC")?.id ?? 0;
    const oldest = events.find(tx, "ORDER BY id")?.id ?? 1;
    const isFull = after !== undefined && found.length === limit;
    const resync = after !== undefined && (after + 1 < oldest || after > newest);
    const shown = found.map(({ project: _project, ...event }) => event);
    return { events: shown, cursor: isFull ? (found.at(-1)?.id ?? newest) : newest, resync };
  },
});

const note = handler(operations.note, {
  target: wholeWorkspace,
  run(tx, _, { text }) {
    logDecision(tx, text);
    return OK;
  },
});

const listNotes = handler(operations.listNotes, {
  target: withinSight,
  run(tx, _, { lead = null, before = Number.MAX_SAFE_INTEGER, limit }) {
    const clause =
      "WHERE id < ?1 AND (?2 IS NULL OR coalesce(lead, 'tech') = ?2) ORDER BY id DESC LIMIT ?3";
    const findMentions = mentionFinder(tx);
    const page = sightOf(tx) === null ? notes.list(tx, clause, before, lead, limit) : [];
    return { notes: page.map((each) => ({ ...each, tasks: findMentions(each.text, each.at) })) };
  },
});

export const administrationHandlers = [updateSettings, listEvents, note, listNotes];
