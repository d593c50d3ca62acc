import { Play, Plus, Repeat } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import type { Deed } from "../acting/deed.ts";
import { modelField, projectField } from "../acting/field.ts";
import { ActionMenu, type MenuActions } from "../acting/menu.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { NewSchedule, Schedules } from "./schedules.tsx";

type Recipe = Output<"recipe_save">["recipe"];

const TONES = { running: "accent", succeeded: "good", failed: "bad" } as const;

const BRIEF = { name: "brief", label: "Brief", rows: 6 } as const;
const VIEW = {
  name: "view",
  label: "The agent runs in",
  choices: { chat: "A transcript", terminal: "A terminal" },
  half: true,
} as const;

const addressOf = ({ task, session }: Recipe["runs"][number]) =>
  task ? `/tasks/${task}` : `/chats/${session}`;

function NewRecipe() {
  return (
    <Action
      label="New recipe"
      icon={Plus}
      submit="Save"
      operation="recipe_save"
      fields={[
        { name: "name", label: "Name", half: true },
        projectField(),
        BRIEF,
        {
          name: "kind",
          label: "Each run is",
          choices: { task: "A task, which merges", session: "A chat, which reports" },
          half: true,
        },
        modelField(),
        { ...VIEW, place: "rare" },
      ]}
      done={({ recipe }) => `The recipe ${recipe.name} is saved.`}
    />
  );
}

function recipeActions({ name }: Recipe, whole: Recipe | undefined): MenuActions {
  return [
    whole !== undefined && {
      label: "Edit",
      submit: "Save",
      explanation: "Runs that have begun are not changed.",
      operation: "recipe_update",
      given: { name },
      current: { ...whole, new_name: name },
      fields: [
        { name: "new_name", label: "Name", half: true },
        modelField(),
        BRIEF,
        {
          name: "max_minutes",
          label: "Stop a run after, in minutes",
          placeholder: "Never",
          half: true,
        },
        VIEW,
        { name: "auto_done", label: "Finish a run once it reports" },
      ],
      done: ({ recipe }) => `The recipe ${recipe.name} is saved.`,
    },
    {
      label: "Run with a note",
      submit: "Run",
      ...running(name),
      fields: [
        { name: "note", label: "Note", hint: "For this run only.", rows: 3, isRequired: true },
      ],
    },
    {
      label: "Delete",
      explanation: "Its schedules go with it. Its runs go on.",
      operation: "recipe_delete",
      given: { name },
      done: `The recipe ${name} is deleted.`,
    },
  ];
}

function running(name: string): Deed<"run_recipe"> {
  return {
    operation: "run_recipe",
    given: { name },
    done: `A run of ${name} has begun.`,
    link: ({ run }) => addressOf(run),
  };
}

function RecipeRow({ recipe }: { recipe: Recipe }) {
  const {
    name,
    project,
    brief,
    runs: [last],
  } = recipe;
  // The list may cut a long brief short, and an edit must start from all of it.
  const whole = useRead("recipes", { name }).data?.recipes[0];
  return (
    <li className="row">
      <div className="grow">
        <div className="row wrap">
          <strong>{name}</strong>
          <span className="muted small">{project}</span>
          {last && (
            <Link href={addressOf(last)}>
              <Badge tone={TONES[last.outcome]}>{last.outcome}</Badge>
            </Link>
          )}
          {last && <Time at={last.started_at} />}
        </div>
        <div className="muted small clamp">{brief}</div>
      </div>
      <Action label="Run" icon={Play} {...running(name)} />
      <ActionMenu label={`Controls for ${name}`} actions={recipeActions(recipe, whole)} />
    </li>
  );
}

export function RecipesPage() {
  const query = useRead("recipes", {});
  return (
    <Page
      title="Recipes"
      layout="narrow"
      actions={
        <>
          <NewSchedule />
          <NewRecipe />
        </>
      }
    >
      <Loaded query={query}>
        {({ recipes }) =>
          recipes.length === 0 ? (
            <Empty icon={Repeat} title="No recipes yet">
              A recipe is a saved brief, such as “update the dependencies”. Run it by hand, or on a
              schedule.
            </Empty>
          ) : (
            <ul className="card rows">
              {recipes.map((recipe) => (
                <RecipeRow key={recipe.name} recipe={recipe} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <Schedules />
    </Page>
  );
}
