import * as z from "zod";
import {
  Done,
  IsNew,
  line,
  Message,
  Model,
  Name,
  Nothing,
  ProjectRef,
  TimeZone,
  text,
} from "../fields.ts";
import { operation } from "../operation.ts";
import { DIRECTORS, OBSERVERS, OPERATORS, PERSON_ROLES } from "../roles.ts";

const View = z.enum(["chat", "terminal"]);
const Brief = text(20_000);

const Run = z.object({
  session: z.string(),
  task: z.string().nullable(),
  outcome: z.enum(["running", "succeeded", "failed"]),
  report: z.string().nullable(),
  started_at: z.number(),
});
const Recipe = z.object({
  name: z.string(),
  project: z.string(),
  kind: z.enum(["task", "session"]),
  brief: z.string(),
  model: Model.nullable(),
  view: View,
  auto_done: z.boolean(),
  max_minutes: z.number().nullable(),
  /** Newest first. */
  runs: z.array(Run),
});
const Schedule = z.object({
  name: z.string(),
  cron: z.string(),
  time_zone: z.string(),
  recipe: z.string().nullable(),
  lead: z.string().nullable(),
  prompt: z.string().nullable(),
  next_at: z.number().nullable(),
  last_at: z.number().nullable(),
});

export const recipes = operation({
  name: "recipes",
  summary: "List the saved briefs with their last runs, or show one in full.",
  roles: OBSERVERS,
  effect: "read",
  input: z.strictObject({ name: Name.optional() }),
  output: z.object({ recipes: z.array(Recipe) }),
});

export const runRecipe = operation({
  name: "run_recipe",
  summary: "Start a task or chat from a recipe. `note` is for this run only.",
  roles: OPERATORS,
  isBoundToArea: true,
  effect: "write",
  input: z.strictObject({ name: Name, note: Message.optional() }),
  output: z.object({ run: Run }),
});

export const recipeSave = operation({
  name: "recipe_save",
  summary: "Save a brief that will be run again.",
  roles: DIRECTORS,
  effect: "write",
  input: z.strictObject({
    name: Name,
    project: ProjectRef,
    kind: Recipe.shape.kind,
    brief: Brief,
    model: Model.optional(),
    view: View.optional(),
  }),
  output: z.object({ recipe: Recipe }),
});

export const recipeUpdate = operation({
  name: "recipe_update",
  summary: "Edit a recipe. `auto_done` finishes a run once it reports; `max_minutes` stops it.",
  roles: DIRECTORS,
  effect: "write",
  input: z.strictObject({
    name: Name,
    new_name: Name.optional(),
    brief: Brief.optional(),
    model: Model.nullable().optional(),
    view: View.optional(),
    auto_done: z.boolean().optional(),
    max_minutes: z.number().int().min(1).max(10_080).nullable().optional(),
  }),
  output: z.object({ recipe: Recipe }),
});

export const recipeDelete = operation({
  name: "recipe_delete",
  summary: "Delete a recipe and its schedules. Its runs go on.",
  roles: ["owner"],
  effect: "destructive",
  input: z.strictObject({ name: Name }),
  output: Done,
});

export const setSchedule = operation({
  name: "set_schedule",
  summary: "Run a recipe, or send a lead a prompt, on a cron schedule. The same name replaces it.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({
    name: Name,
    cron: line(100).describe("Five fields, such as `30 2 * * 1-5`"),
    time_zone: TimeZone.optional(),
    recipe: Name.optional(),
    lead: Name.optional(),
    prompt: Message.optional(),
    is_new: IsNew,
  }),
  output: z.object({ schedule: Schedule }),
});

export const listSchedules = operation({
  name: "list_schedules",
  summary: "List the schedules, and when each runs next.",
  roles: PERSON_ROLES,
  effect: "read",
  input: Nothing,
  output: z.object({ schedules: z.array(Schedule) }),
});

export const removeSchedule = operation({
  name: "remove_schedule",
  summary: "Delete a schedule.",
  roles: ["owner"],
  effect: "destructive",
  input: z.strictObject({ name: Name }),
  output: Done,
});
