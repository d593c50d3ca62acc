import { words } from "../../client/format.ts";
import { type Hold, type OperationName, Refusal } from "../../client/index.ts";
import { inWords, type Phrase } from "../../contract/phrase.ts";
import { SETTING_LABELS } from "../data/precomputed.ts";

/** The control or the page for each operation that a refusal or a hold may point to. */
const CONTROLS: Readonly<Partial<Record<OperationName, string>>> = {
  add_card: "Add a card",
  arm: "Merge when green",
  complete_milestone: "Mark complete",
  create_lead: "New lead",
  create_token: "New token",
  direction: "Details",
  disarm: "Disarm",
  done: "Finish",
  drop: "Drop",
  fresh_start: "Start afresh",
  get_plan: "Brief",
  get_task: "Details",
  import_cards: "Import issues",
  list_alert_channels: "Settings",
  list_asks: "Needs you",
  list_batches: "Batches",
  list_bookmarks: "Bookmarks",
  list_cards: "Stacks",
  list_items: "Checklist",
  list_leads: "Leads and chats",
  list_machines: "Machines",
  list_memories: "Memory",
  list_memory_proposals: "Memory",
  list_memory_scopes: "Memory",
  list_projects: "Projects",
  list_schedules: "Recipes",
  list_tasks: "Tasks",
  list_tokens: "Settings",
  mark_auto_loop_ready: "Mark ready",
  pause_task: "Pause",
  recipe_update: "Edit",
  recipes: "Recipes",
  remove_lead: "Retire",
  resume_profile: "Try again",
  resurrect: "Bring back",
  send: "Send",
  sessions: "Leads and chats",
  set_task_model: "Change model",
  sign_off: "Sign off",
  start_task: "New task",
  stop: "Stop",
  update_lead: "Charter",
  update_project: "Rules",
};

const LABELS = new Map(Object.entries({ ...CONTROLS, ...SETTING_LABELS }));

/** The label of the open form's field at this path, such as `needs.0`. */
export type LabelOf = (path: string) => string | undefined;

/** The server names operations and fields. A person at the dashboard knows them by their labels. */
function inPageWords(parts: Phrase, labelOf?: LabelOf): string {
  return inWords(
    parts,
    (name) => `“${labelOf?.(name) ?? LABELS.get(name) ?? words(name).replaceAll(".", " ")}”`,
  );
}

export function holdInPageWords({ reason, parts }: Hold): string {
  return inPageWords(parts ?? [reason]);
}

export function errorInPageWords(error: unknown, labelOf?: LabelOf): string {
  if (!(error instanceof Refusal)) return error instanceof Error ? error.message : String(error);
  const { parts = [error.message], problems = [] } = error.details;
  const unsaid = problems.filter(({ message }) => !error.message.includes(message));
  const places = unsaid.map(({ file, line, message }) => `\n${file}:${line}: ${message}`);
  return inPageWords(parts, labelOf) + places.join("");
}
