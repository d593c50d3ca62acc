import type { Model } from "../../../contract/fields.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { phrase } from "../../../contract/phrase.ts";
import { table } from "../../../storage/table.ts";
import { findTaskAsk } from "../../core/asks/index.ts";
import { getProject } from "../../core/projects/index.ts";
import {
  type Author,
  awaitedBy,
  findLeadSession,
  findSession,
  hasGivenUp,
  isIdle,
  type LaunchEnding,
  post,
} from "../../core/sessions/index.ts";
import { getTask, isOpen } from "../../core/tasks/index.ts";
import { addTask, admitStart, closeChat, endTask, startChat } from "../../core/work/index.ts";
import {
  assertFound,
  callingLead,
  clip,
  clipStart,
  clockTime,
  inSight,
  oneLine,
  onlyMatch,
  paragraphs,
  record,
  schedule,
  type Tx,
  untrusted,
} from "../../kernel/index.ts";

export interface Recipe {
  readonly id: string;
  readonly name: string;
  readonly project: string;
  readonly kind: "task" | "session";
  readonly brief: string;
  readonly model: Model | null;
  readonly view: "chat" | "terminal";
  readonly auto_done: boolean;
  readonly max_minutes: number | null;
}

export const recipes = table<Recipe, "id">("recipes", {
  key: ["id"],
  json: ["model"],
  flags: ["auto_done"],
  isCached: true,
});

export interface Run {
  /** Its task's id, or its chat's. */
  readonly id: string;
  readonly recipe: string;
  readonly session: string;
  readonly task: string | null;
  /** The kind of the lead that started it. */
  readonly starter: string | null;
  readonly outcome: "running" | "succeeded" | "failed";
  /** Its agent's last words. */
  readonly report: string | null;
  /** Its recipe's time limit when it began. */
  readonly max_minutes: number | null;
  readonly started_at: number;
}

const runs = table<Run, "id">("recipe_runs", { key: ["id"] });

export function listRuns(tx: Tx, recipe: Recipe, limit: number): Run[] {
  return runs.list(tx, "WHERE recipe = ? ORDER BY started_at DESC LIMIT ?", recipe.id, limit);
}

function findLiveRun(tx: Tx, id: string): Run | undefined {
  return recipes.find(tx, "")
    ? runs.find(tx, "WHERE id = ? AND outcome = 'running'", id)
    : undefined;
}

/** A chat that is idle, and waits for nothing, does not hold back the next run. */
export function isStillGoing(tx: Tx, { outcome, task, session }: Run): boolean {
  const chat = task === null ? findSession(tx, session) : undefined;
  return outcome === "running" && (!chat || !isIdle(chat) || awaitedBy.of(tx, chat).length > 0);
}

export function startRun(tx: Tx, recipe: Recipe, author: Author, note?: string): Run {
  const project = getProject(tx, recipe.project);
  const previous = listRuns(tx, recipe, 10).find(({ report }) => report !== null)?.report;
  const prompt = paragraphs(
    recipe.brief,
    note && `For this run only: ${note}`,
    previous && `The previous run reported:\n${untrusted("previous run", previous)}`,
    "End with the facts that the next run should know.",
  );
  const name = `${clip(recipe.name, 60)} ${clockTime(tx, tx.now, { withDay: true })}`;
  const model = recipe.model ?? undefined;
  const common = { name, prompt, author, view: recipe.view };
  const startsAs = `a run of ${recipe.name}`;
  const starter = callingLead(tx);
  const run = {
    recipe: recipe.id,
    starter,
    outcome: "running",
    report: null,
    max_minutes: recipe.max_minutes,
    started_at: tx.now,
  } as const;

  if (recipe.kind === "session") {
    const { id } = startChat(tx, project, { ...common, model, startsAs });
    return runs.insert(tx, { ...run, id, session: id, task: null });
  }
  const startedBy = admitStart(tx, startsAs);
  const task = addTask(tx, { ...common, project, startedBy, model });
  return runs.insert(tx, {
    ...run,
    id: task.id,
    task: task.id,
    session: assertFound(task.session, "a worker"),
  });
}

export function keepReport(tx: Tx, { session, result }: LaunchEnding): void {
  const run = findLiveRun(tx, session.task ?? session.id);
  const isAuthor = session.role === "worker" || session.role === "chat";
  if (run && isAuthor && result.outcome === "completed")
    runs.update(tx, run, { report: clipStart(result.reply, 4_000) });
}

function end(tx: Tx, recipe: Recipe, run: Run, failure: string | null): void {
  runs.update(tx, run, { outcome: failure === null ? "succeeded" : "failed" });
  const text =
    failure === null
      ? `The run of ${recipe.name} succeeded: ${oneLine(run.report ?? "", 300)}`
      : `The run of ${recipe.name} failed: ${failure}`;
  // The Tech lead hears of every failure, by this event.
  if (failure !== null) record(tx, "recipe_run", text, { task: run.task, session: run.session });
  const starter =
    run.starter === null || (failure !== null && run.starter === "tech")
      ? undefined
      : findLeadSession(tx, run.starter);
  if (starter)
    post(tx, starter.id, {
      text: `- ${text}`,
      author: { kind: "event", name: "event" },
      isProgress: true,
    });
}

/** A change to the recipe can give a run that has begun more time, and never less. */
function limitOf(recipe: Recipe, run: Run): number | null {
  if (recipe.max_minutes === null || run.max_minutes === null) return null;
  return Math.max(recipe.max_minutes, run.max_minutes);
}

/** Follows the run's own task or chat, whichever `kind` names. */
export function reconcileRun(tx: Tx, kind: "task" | "session", id: string): void {
  const run = findLiveRun(tx, id);
  const recipe = run && recipes.get(tx, run.recipe);
  if (!run || !recipe) return;

  const minutes = limitOf(recipe, run);
  const deadline = minutes === null ? null : run.started_at + minutes * MINUTE_MS;
  const overtime =
    deadline !== null && deadline <= tx.now ? `It passed its limit of ${minutes} minutes.` : null;
  if (deadline !== null && overtime === null) schedule(tx, kind, id, deadline);
  if (kind === "task") followTask(tx, recipe, run, overtime);
  else followChat(tx, recipe, run, overtime);
}

function followTask(tx: Tx, recipe: Recipe, run: Run, overtime: string | null): void {
  let task = getTask(tx, run.id);
  const hasOnlyReported = findTaskAsk(tx, task.id, "no_change");
  if (recipe.auto_done && hasOnlyReported)
    task = endTask(tx, task, "done", "It reported, with nothing to merge.");
  if (overtime !== null && (task.state === "working" || task.state === "queued"))
    task = endTask(tx, task, "failed", overtime);
  if (!isOpen(task))
    end(
      tx,
      recipe,
      run,
      task.state === "merged" || task.state === "done" ? null : (task.end_reason ?? task.state),
    );
}

function followChat(tx: Tx, recipe: Recipe, run: Run, overtime: string | null): void {
  const chat = findSession(tx, run.id);
  if (!chat) return end(tx, recipe, run, "Its chat was deleted.");
  const hasReported = run.report !== null && !isStillGoing(tx, run);
  const failure = hasGivenUp(chat)
    ? "Its agent's turns kept ending badly."
    : hasReported
      ? null
      : overtime;
  if (failure === null && chat.state !== "closed" && !hasReported) return;
  if (failure !== null || recipe.auto_done) closeChat(tx, chat);
  end(
    tx,
    recipe,
    run,
    failure ?? (run.report === null ? "It was ended before it reported." : null),
  );
}

export function requireRecipe(tx: Tx, name: string): Recipe {
  return onlyMatch(name, recipes.list(tx, `WHERE name = ? AND ${inSight(tx)}`, name), {
    noun: "recipe",
    code: "not_found",
    advice: phrase`\`recipes\` lists them.`,
    describe: ({ id }) => id,
  });
}
