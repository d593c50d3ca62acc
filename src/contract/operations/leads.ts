import * as z from "zod";
import {
  Done,
  line,
  listOf,
  Message,
  Model,
  Name,
  Nothing,
  ProjectRef,
  Reference,
  rawText,
  SessionRef,
  text,
} from "../fields.ts";
import { Slug } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { operation } from "../operation.ts";
import { LEAD_ROLES, DIRECTORS, OBSERVERS, PERSON_ROLES } from "../roles.ts";
import { Session } from "../views/sessions.ts";

const LeadRef = Reference.describe("A lead's kind or id");

const AreaEntry = z.union([
  z.strictObject({ project: ProjectRef }),
  z.strictObject({ board: ProjectRef }),
  z.strictObject({ path: line(LIMITS.path_chars) }),
]);
const Charter = z.strictObject({
  title: Name,
  goal: rawText(1_000),
  area_text: rawText(1_000),
  body: rawText(4_000).describe("Markdown"),
});
const Pin = z.object({ id: z.string(), text: z.string(), item: z.number(), at: z.number() });
const Lead = z.object({
  id: z.string(),
  kind: z.string(),
  ...Charter.shape,
  area: z.array(AreaEntry),
  session: Session,
  /** Its sessions before each fresh start, newest first. */
  earlier_sessions: z.array(z.string()),
  memo: z.string().nullable(),
  pins: z.array(Pin),
  proposals: z.array(Pin),
});
const OneLead = z.object({ lead: Lead });
const LeadSettings = { ...Charter.partial().shape, area: listOf(AreaEntry).optional() };

export const createLead = operation({
  name: "create_lead",
  summary: "Create a standing agent. The kind `tech` is the Tech lead, which runs all the work.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({ kind: Slug, model: Model, ...LeadSettings }),
  output: OneLead,
});

export const updateLead = operation({
  name: "update_lead",
  summary: "Change a lead's charter, area or model, from its next turn on.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({
    lead: LeadRef,
    model: Model.nullable().optional().describe("Null goes back to the default"),
    ...LeadSettings,
  }),
  output: OneLead,
});

export const listLeads = operation({
  name: "list_leads",
  summary: "List the leads, with their charters, memos and pins.",
  roles: PERSON_ROLES,
  effect: "read",
  input: Nothing,
  output: z.object({ leads: z.array(Lead) }),
});

export const removeLead = operation({
  name: "remove_lead",
  summary: "Retire a lead. Its session stays, as an archived chat.",
  roles: ["owner"],
  effect: "destructive",
  input: z.strictObject({ lead: LeadRef }),
  output: Done,
});

export const adoptSession = operation({
  name: "adopt_session",
  summary: "Turn a chat into a lead. It keeps its history, writes a memo and proposes pins.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({ session: SessionRef, kind: Slug, ...LeadSettings }),
  output: OneLead,
});

export const updateMemo = operation({
  name: "update_memo",
  summary:
    "Replace your memo, which survives a fresh start: current work, decisions and next steps, in about 1,500 tokens.",
  roles: LEAD_ROLES,
  needsMemo: true,
  pausedFor: "nobody",
  effect: "write",
  input: z.strictObject({ text: Message }),
  output: z.object({ version: z.number() }),
});

export const proposePin = operation({
  name: "propose_pin",
  summary: "Propose that a message the owner typed to you be kept as standing direction.",
  roles: LEAD_ROLES,
  needsMemo: true,
  pausedFor: "nobody",
  effect: "write",
  input: z.strictObject({ item: z.coerce.number().int().min(1).describe("The message's item id") }),
  output: z.object({ proposal: Pin }),
});

export const direction = operation({
  name: "direction",
  summary: "Read the pins in force for you or another lead, and your own memo and proposals.",
  roles: OBSERVERS,
  needsMemo: true,
  effect: "read",
  input: z.strictObject({ lead: LeadRef.optional() }),
  output: z.object({ pins: z.array(Pin), memo: z.string().nullable(), proposals: z.array(Pin) }),
});

export const settlePins = operation({
  name: "settle_pins",
  summary: "Pin the listed proposals and discard the others. `switch_over` then starts afresh.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({
    lead: LeadRef,
    pins: listOf(Reference),
    switch_over: z.boolean().optional(),
  }),
  output: OneLead,
});

export const removePin = operation({
  name: "remove_pin",
  summary: "Take a pin out of force.",
  roles: ["owner"],
  effect: "destructive",
  input: z.strictObject({ lead: LeadRef, pin: Reference }),
  output: OneLead,
});

export const freshStart = operation({
  name: "fresh_start",
  summary: "Give a lead a new session that holds only its brief, with its pins and memo.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({ lead: LeadRef }),
  output: OneLead.extend({ when: z.enum(["now", "after-turn"]) }),
});

export const orchestrators = operation({
  name: "orchestrators",
  summary: "List the owner's workspaces, and whether each has a Tech lead.",
  roles: DIRECTORS,
  effect: "read",
  input: Nothing,
  output: z.object({
    workspaces: z.array(z.object({ workspace: z.string(), has_tech_lead: z.boolean() })),
  }),
});

export const messageOrchestrator = operation({
  name: "message_orchestrator",
  summary: "Send a message to another workspace's Tech lead.",
  roles: DIRECTORS,
  effect: "write",
  input: z.strictObject({ workspace: Slug, message: text(LIMITS.message_chars) }),
  output: Done,
});
