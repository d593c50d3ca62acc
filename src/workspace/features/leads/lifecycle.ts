import { type Phrase, phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { listSessionAsks, transferAsks, withdrawAsk } from "../../core/asks/index.ts";
import { getMachine } from "../../core/machines/index.ts";
import { requireProject } from "../../core/projects/index.ts";
import {
  awaitedBy,
  closeSession,
  createSession,
  getSession,
  isIdle,
  messages,
  post,
  type Session,
  takePending,
  updateSession,
} from "../../core/sessions/index.ts";
import { touchTasks } from "../../core/work/index.ts";
import {
  checkLimit,
  invalid,
  logDecision,
  oneLine,
  paragraphs,
  record,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";
import {
  type AreaEntry,
  type Charter,
  findLeadOf,
  type Lead,
  leads,
  listLeads,
  mapEntry,
  TECH,
} from "./store.ts";

/** A session this long costs more on every turn than a fresh brief would. */
const LONG_SESSION_ITEMS = 1_500;

type LeadSettings = Partial<Charter> & { area?: AreaEntry[] };

function starterCharter(kind: string): Charter {
  if (kind === TECH) {
    return {
      title: "Tech lead",
      goal: "Get the owner's work merged, safely.",
      area_text: "",
      body: "Split work into small tasks that can merge by themselves. Keep the base green.",
    };
  }
  const title = `${kind.charAt(0).toUpperCase()}${kind.slice(1)} lead`;
  return {
    title,
    goal: `Look after ${kind} for the owner.`,
    area_text: "",
    body: "The owner has not written this charter yet. Do what they ask, and start nothing unasked.",
  };
}

export function applySettings(
  tx: Tx,
  lead: Pick<Lead, "charter" | "area">,
  settings: LeadSettings,
): Pick<Lead, "charter" | "area"> {
  const {
    title = lead.charter.title,
    goal = lead.charter.goal,
    area_text = lead.charter.area_text,
    body = lead.charter.body,
  } = settings;
  const area = settings.area?.map((entry) =>
    mapEntry(entry, (project) => requireProject(tx, project).id),
  );
  return { charter: { title, goal, area_text, body }, area: area ?? lead.area };
}

export function addLead(
  tx: Tx,
  id: string,
  kind: string,
  session: string,
  settings: LeadSettings,
): Lead {
  const all = listLeads(tx);
  if (all.some((lead) => lead.kind === kind))
    throw new Refusal(
      "name_taken",
      phrase`There is a ${kind} lead already. Use \`update_lead\`, or another kind.`,
    );
  checkLimit("leads", all.length, "Remove one first.");
  touchTasks(tx);
  return leads.insert(tx, {
    id,
    kind,
    session,
    ...applySettings(tx, { charter: starterCharter(kind), area: [] }, settings),
    earlier_sessions: [],
    memo: null,
    memo_version: 0,
    pins: [],
    proposals: [],
    wants_fresh_start: false,
  });
}

function refuseUnlessAdoptable(tx: Tx, chat: Session, kind: string): void {
  const wrong = (why: string | Phrase) =>
    wrongState(phrase`${chat.name} cannot become a lead: ${why}`);
  if (kind === TECH) throw invalid("A chat cannot become the Tech lead. Choose another kind.");
  if (chat.role === "lead") throw wrong("it is one already.");
  if (chat.role !== "chat") throw wrong("it is a task.");
  if (chat.view === "terminal") throw wrong("it runs in a terminal.");
  if (chat.state === "closed")
    throw wrong(phrase`it is finished or archived. \`resurrect\` it first.`);
  if (chat.machine !== null && getMachine(tx, chat.machine).state !== "reachable") {
    throw new Refusal(
      "machine_unreachable",
      `The machine of ${chat.name} is unreachable. Try again when it is back.`,
    );
  }
  if (!isIdle(chat) || awaitedBy.of(tx, chat).length > 0) {
    throw new Refusal(
      "mid_turn",
      `${chat.name} is in a turn, or waiting for something. Try again when it is idle.`,
    );
  }
}

export function adopt(tx: Tx, chat: Session, kind: string, settings: LeadSettings): Lead {
  refuseUnlessAdoptable(tx, chat, kind);
  const lead = addLead(tx, tx.newId(), kind, chat.id, settings);
  const place = { kind: "folder", folder: chat.id, lead: lead.id } as const;
  updateSession(tx, chat.id, {
    role: "lead",
    access: "lead",
    name: kind,
    place,
    permission_mode: "strict",
    is_stopped: false,
  });
  logDecision(tx, `The chat ${chat.name} became the ${kind} lead.`, kind);

  const clause =
    "WHERE session = ? AND author ->> 'kind' = 'person' AND author ->> 'name' = 'owner' ORDER BY item DESC LIMIT 20";
  const said = messages
    .list(tx, clause, chat.id)
    .reverse()
    .map(({ item, text }) => `- item ${item}: ${oneLine(text, 300)}`);
  const text = paragraphs(
    `The owner has made you ${lead.charter.title}. This session will soon be replaced by a fresh one, which knows only your memo and pins.`,
    "Now call `update_memo` with your current work, decisions and next steps. Then call `propose_pin` for each of the owner's messages that gives standing direction.",
    `The owner's latest messages:\n${said.join("\n")}`,
  );
  post(tx, chat.id, { text, isProgress: true });
  return lead;
}

/** Between turns, replaces a session that was asked to go, or has grown long. */
export function reconcileFreshStart(tx: Tx, session: string): void {
  const lead = findLeadOf(tx, session);
  const old = lead && getSession(tx, session);
  if (!lead || !old || old.launch !== null || !isDue(lead, old)) return;

  const pending = takePending(tx, old);
  const { name, role, access, project, place, model, machine, heading } = old;
  closeSession(tx, old.id);
  updateSession(tx, old.id, { is_archived: true });
  const fresh = createSession(tx, {
    name,
    role,
    access,
    project,
    place,
    model,
    machine,
    heading,
    idle_turns: old.idle_turns,
  });
  leads.update(tx, lead, {
    session: fresh.id,
    earlier_sessions: [old.id, ...lead.earlier_sessions].slice(0, 200),
    wants_fresh_start: false,
  });
  transferAsks(tx, old.id, fresh.id);
  for (const message of pending) post(tx, fresh.id, message);
  record(tx, "session_changed", `${lead.charter.title} started afresh.`, { session: fresh.id });
}

export function isDue(lead: Lead, session: Session): boolean {
  return lead.wants_fresh_start || session.last_item > LONG_SESSION_ITEMS;
}

export function retire(tx: Tx, lead: Lead): void {
  for (const ask of listSessionAsks(tx, lead.session)) withdrawAsk(tx, ask);
  closeSession(tx, lead.session);
  for (const id of [lead.session, ...lead.earlier_sessions])
    updateSession(tx, id, { role: "chat", access: "chat", is_archived: true });
  leads.delete(tx, lead);
  logDecision(tx, `${lead.charter.title} was retired.`);
  tx.touch("lead_removed");
}

export function askForFreshStart(tx: Tx, lead: Lead): void {
  leads.update(tx, lead, { wants_fresh_start: true });
  tx.touch("session", lead.session);
}
