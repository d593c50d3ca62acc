import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { getProject, projectTarget, requireProject } from "../../core/projects/index.ts";
import { authorOf, type Session } from "../../core/sessions/index.ts";
import {
  boundedSection,
  clip,
  handler,
  inSight,
  OK,
  oneLine,
  type Target,
  type Tx,
  withinSight,
} from "../../kernel/index.ts";
import { listRuns, type Recipe, type Run, recipes, requireRecipe, startRun } from "./runs.ts";
import { scheduleHandlers, schedules } from "./schedules.ts";

export * from "./runs.ts";
export * from "./schedules.ts";

const IN_DIGEST = 10;

function recipeTarget(tx: Tx, input: { name: string }): Target<Recipe> {
  const value = requireRecipe(tx, input.name);
  return { value, project: value.project };
}

function describeRun({ session, task, outcome, report, started_at }: Run) {
  return { session, task, outcome, report, started_at };
}

function describeRecipe(tx: Tx, recipe: Recipe, isInFull: boolean = true) {
  const { id: _, ...fields } = recipe;
  return {
    ...fields,
    project: getProject(tx, recipe.project).name,
    brief: isInFull ? recipe.brief : clip(recipe.brief, 200),
    runs: listRuns(tx, recipe, isInFull ? 10 : 1).map(describeRun),
  };
}

function refuseTakenName(tx: Tx, name: string): void {
  if (recipes.find(tx, "WHERE name = ?", name))
    throw new Refusal(
      "name_taken",
      phrase`A recipe named ${name} exists. Use \`recipe_update\`, or another name.`,
    );
}

const list = handler(operations.recipes, {
  target: withinSight,
  run(tx, _, { name }) {
    if (name !== undefined) return { recipes: [describeRecipe(tx, requireRecipe(tx, name))] };
    return {
      recipes: recipes
        .list(tx, `WHERE ${inSight(tx)} ORDER BY name`)
        .map((recipe) => describeRecipe(tx, recipe, false)),
    };
  },
});

const run = handler(operations.runRecipe, {
  target: recipeTarget,
  run(tx, recipe, { note }) {
    requireProject(tx, recipe.project);
    return { run: describeRun(startRun(tx, recipe, authorOf(tx), note)) };
  },
});

const save = handler(operations.recipeSave, {
  target: projectTarget,
  run(tx, project, { name, kind, brief, model = null, view = "chat" }) {
    refuseTakenName(tx, name);
    const recipe = {
      id: tx.newId(),
      project: project.id,
      name,
      kind,
      brief,
      model,
      view,
      auto_done: false,
      max_minutes: null,
    };
    return { recipe: describeRecipe(tx, recipes.insert(tx, recipe)) };
  },
});

const update = handler(operations.recipeUpdate, {
  target: recipeTarget,
  run(tx, recipe, { name: _, new_name, ...changes }) {
    if (new_name !== undefined && new_name !== recipe.name) refuseTakenName(tx, new_name);
    for (const { id, task } of listRuns(tx, recipe, 10))
      tx.touch(task === null ? "session" : "task", id);
    return {
      recipe: describeRecipe(tx, recipes.update(tx, recipe, { ...changes, name: new_name })),
    };
  },
});

const remove = handler(operations.recipeDelete, {
  target: recipeTarget,
  run(tx, { id }) {
    schedules.remove(tx, "WHERE recipe = ?", id);
    recipes.delete(tx, { id });
    return OK;
  },
});

export function recipesInDigest(tx: Tx, { role }: Session): string | undefined {
  if (role !== "lead") return undefined;
  const all = recipes.list(tx, "ORDER BY name");
  const lines = all.slice(0, IN_DIGEST).map((recipe) => {
    const last = listRuns(tx, recipe, 1)[0]?.outcome ?? "never run";
    return `${oneLine(recipe.name, 50)} (a ${recipe.kind} in ${oneLine(getProject(tx, recipe.project).name, 30)}): ${last}`;
  });
  return boundedSection("Recipes", lines, all.length, "use `recipes`");
}

export const recipeHandlers = [list, run, save, update, remove, ...scheduleHandlers];
