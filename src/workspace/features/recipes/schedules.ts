import { Cron } from "croner";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { messageOf } from "../../../contract/words.ts";
import { table } from "../../../storage/table.ts";
import { workspaceHolds } from "../../core/bounds/index.ts";
import { getProject } from "../../core/projects/index.ts";
import { findLeadSession, hasPending, listMessagesAfter, post } from "../../core/sessions/index.ts";
import {
  handler,
  invalid,
  notFound,
  OK,
  readSettings,
  record,
  schedule,
  sees,
  type Tx,
  wholeWorkspace,
  withinSight,
} from "../../kernel/index.ts";
import { isStillGoing, listRuns, recipes, requireRecipe, startRun } from "./runs.ts";

interface Schedule {
  readonly name: string;
  readonly cron: string;
  readonly time_zone: string;
  readonly recipe: string | null;
  readonly lead: string | null;
  readonly prompt: string | null;
  readonly next_at: number | null;
  readonly last_at: number | null;
}

export const schedules = table<Schedule, "name">("schedules", { key: ["name"] });

/** When clocks go back, the repeated hour holds no second occurrence of the same time of day. */
function nextAfter(
  { cron, time_zone }: Pick<Schedule, "cron" | "time_zone">,
  after: number,
): number | null {
  const pattern = new Cron(cron, { timezone: time_zone, mode: "5-part" });
  // Inside the repeated hour, the next wall-clock time can be an instant that has passed.
  const next = pattern.nextRuns(62, new Date(after)).find((date) => date.getTime() > after);
  return next?.getTime() ?? null;
}

function fire(tx: Tx, due: Schedule): string | undefined {
  const author = { kind: "schedule", name: due.name } as const;
  if (due.recipe !== null) {
    const recipe = recipes.get(tx, due.recipe);
    if (!recipe || getProject(tx, recipe.project).is_removed) return "its project is gone";
    if (listRuns(tx, recipe, 1).some((run) => isStillGoing(tx, run)))
      return "its previous run is still going";
    startRun(tx, recipe, author);
    return undefined;
  }
  const lead = findLeadSession(tx, due.lead ?? "");
  if (!lead) return "its lead is gone";
  const unread = hasPending(lead) ? listMessagesAfter(tx, lead.id, lead.delivered) : [];
  if (
    unread.some((message) => message.author.kind === "schedule" && message.author.name === due.name)
  )
    return "its previous prompt is not answered yet";
  post(tx, lead.id, { text: due.prompt ?? "", author, isProgress: true });
  return undefined;
}

/** The next time is counted from now, so occurrences that were missed collapse into this one. */
export function reconcileSchedule(tx: Tx, name: string): void {
  const due = schedules.get(tx, name);
  if (!due || due.next_at === null) return;
  if (due.next_at > tx.now) return schedule(tx, "schedule", name, due.next_at);
  if (workspaceHolds(tx, "start").length > 0) return;

  const skipped = fire(tx, due);
  if (skipped) record(tx, "session_changed", `The schedule ${name} was skipped: ${skipped}.`);
  const next_at = nextAfter(due, tx.now);
  schedules.update(tx, due, { next_at, ...(!skipped && { last_at: tx.now }) });
  if (next_at !== null) schedule(tx, "schedule", name, next_at);
}

/** A later lead of the same kind must not get the prompts that were meant for this one. */
export function removeLeadlessSchedules(tx: Tx): void {
  for (const { name, lead } of schedules.list(tx, "WHERE lead IS NOT NULL")) {
    if (findLeadSession(tx, lead ?? "")) continue;
    schedules.delete(tx, { name });
    record(tx, "session_changed", `The schedule ${name} was removed with its lead.`);
  }
}

export function touchOverdue(tx: Tx): void {
  for (const { name } of schedules.list(tx, "WHERE next_at <= ?", tx.now))
    tx.touch("schedule", name);
}

function describeSchedule(tx: Tx, each: Schedule): Schedule {
  return { ...each, recipe: recipes.get(tx, each.recipe)?.name ?? null };
}

function firstOccurrence(tx: Tx, timing: Pick<Schedule, "cron" | "time_zone">): number {
  let next: number | null;
  try {
    // The library takes text with a colon as a single date, which is no schedule.
    next = timing.cron.includes(":") ? null : nextAfter(timing, tx.now);
  } catch (error) {
    throw invalid(
      phrase`\`cron\` must be five fields, such as \`30 2 * * 1-5\`. ${messageOf(error)}`,
    );
  }
  if (next === null)
    throw invalid(phrase`\`cron\` names no time that will ever come. Check its day and month.`);
  return next;
}

const set = handler(operations.setSchedule, {
  target: wholeWorkspace,
  run(tx, _, { name, cron, time_zone = readSettings(tx).time_zone, recipe, lead, prompt, is_new }) {
    const earlier = schedules.get(tx, name);
    if (is_new && earlier) {
      throw new Refusal(
        "name_taken",
        phrase`There is a schedule named ${name} already. Choose another \`name\`, or change that schedule.`,
      );
    }
    const isForLead = lead !== undefined && prompt !== undefined && recipe === undefined;
    if (!isForLead && (recipe === undefined || (lead ?? prompt) !== undefined))
      throw invalid(phrase`Give either \`recipe\`, or both \`lead\` and \`prompt\`.`);
    if (isForLead && !findLeadSession(tx, lead))
      throw notFound(phrase`There is no ${lead} lead. \`list_leads\` shows their kinds.`);

    const saved = schedules.put(tx, {
      name,
      cron,
      time_zone,
      recipe: recipe === undefined ? null : requireRecipe(tx, recipe).id,
      lead: lead ?? null,
      prompt: prompt ?? null,
      next_at: firstOccurrence(tx, { cron, time_zone }),
      last_at: earlier?.last_at ?? null,
    });
    tx.touch("schedule", name);
    return { schedule: describeSchedule(tx, saved) };
  },
});

const list = handler(operations.listSchedules, {
  target: withinSight,
  run: (tx) => ({
    schedules: schedules
      .list(tx, "ORDER BY name")
      .filter(({ recipe }) => sees(tx, recipes.get(tx, recipe)?.project))
      .map((each) => describeSchedule(tx, each)),
  }),
});

const remove = handler(operations.removeSchedule, {
  target: wholeWorkspace,
  run(tx, _, { name }) {
    if (schedules.remove(tx, "WHERE name = ?", name).length > 0) return OK;
    throw notFound(phrase`There is no schedule ${name}. \`list_schedules\` shows them.`);
  },
});

export const scheduleHandlers = [set, list, remove];
