import { inWords, type Phrase } from "../contract/phrase.ts";

/** The command for each operation that a refusal or a hold may point to. */
export const COMMANDS: Readonly<Record<string, string>> = {
  add_card: "board add",
  approve_plan: "plan approve",
  arm: "arm",
  complete_milestone: "task milestone",
  create_lead: "lead create",
  create_token: "token create",
  choose_attempt: "choose",
  describe_change: "describe",
  direction: "lead show",
  disarm: "disarm",
  done: "task done",
  drop: "drop",
  fresh_start: "lead fresh",
  get_plan: "plan show",
  get_task: "show",
  import_cards: "board import",
  list_alert_channels: "alert",
  list_asks: "asks",
  list_bookmarks: "bookmark",
  list_cards: "board",
  list_flaky_tests: "flaky",
  list_items: "checklist",
  list_leads: "lead",
  list_link_codes: "machine codes",
  list_machines: "machine",
  list_memories: "memory",
  list_memory_proposals: "memory",
  list_people: "person",
  list_projects: "project",
  list_schedules: "schedule",
  list_tasks: "tasks",
  list_tokens: "token",
  mark_auto_loop_ready: "checklist ready",
  pause_task: "pause",
  recipe_update: "recipe edit",
  recipes: "recipe",
  remove_lead: "lead remove",
  resume_profile: "machine retry",
  resurrect: "task resurrect",
  send: "send",
  sessions: "sessions",
  remove_need: "task remove-need",
  set_task_model: "task model",
  sign_off: "sign-off",
  start_task: "run",
  stop: "stop",
  update_lead: "lead edit",
  update_project: "project set",
};

/** The fields of an input whose parameter has a shorter name. */
const PARAMETERS: Readonly<Record<string, string>> = {
  acceptance_criteria: "criterion",
  attachments: "attach",
  auto_loop: "loop",
  expires_in_days: "days",
  grants: "grant",
  is_me: "me",
  items: "item",
  labels: "label",
  max_cost_usd: "max_cost",
  now_reason: "now",
  pr_url: "pr",
  projects: "project",
  q: "query",
};

function lookUp(table: Readonly<Record<string, string>>, name: string): string | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

/**
 * The server names operations and their fields. A person at a terminal knows them as commands, and
 * as the `labels` of the command that they typed, such as `--limit`.
 */
export function inCommandWords(
  parts: Phrase,
  labels: Readonly<Record<string, string>> = {},
): string {
  return inWords(parts, (path) => {
    // An entry of a list is named by its list.
    const [name = ""] = path.split(/\.\d+$/);
    const label = lookUp(labels, lookUp(PARAMETERS, name) ?? name);
    const command = lookUp(COMMANDS, name);
    return label ?? (command && `"sluice ${command}"`);
  });
}
