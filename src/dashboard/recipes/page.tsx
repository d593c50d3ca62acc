import { Play, Plus, Repeat } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { ModelField, ProjectField } from "../components/choosers.tsx";
import { Action, FormButton } from "../components/dialog.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { CheckField, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { ActionMenu, type MenuAction } from "../components/menu.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { NewSchedule, Schedules } from "./schedules.tsx";

type Recipe = Output<"recipe_save">["recipe"];

const TONES = { running: "accent", succeeded: "good", failed: "bad" } as const;

function NewRecipe() {
  const save = (values: Values) =>
    call("recipe_save", {
      name: values.text("name"),
      project: values.text("project"),
      kind: values.choice("kind", ["task", "session"]),
      brief: values.text("brief"),
      model: values.optional("model"),
    });
  return (
    <FormButton label="New recipe" icon={Plus} submit="Save" onSubmit={save}>
      <TextField name="name" label="Name" half required />
      <ProjectField />
      <TextField name="brief" label="Brief" rows={5} required />
      <SelectField
        name="kind"
        label="Each run is"
        choices={{ task: "A task, which merges", session: "A chat, which reports" }}
        half
      />
      <ModelField />
    </FormButton>
  );
}

function recipeActions({ name }: Recipe, whole: Recipe | undefined): (MenuAction | false)[] {
  return [
    whole !== undefined && {
      label: "Edit",
      explanation: "Runs that have begun are not changed.",
      fields: (
        <>
          <TextField name="brief" label="Brief" value={whole.brief} rows={6} required />
          <TextField
            name="max_minutes"
            label="Stop a run after, in minutes"
            type="number"
            value={whole.max_minutes}
            half
          />
          <CheckField
            name="auto_done"
            label="Finish a run once it reports"
            value={whole.auto_done}
          />
        </>
      ),
      run: (values) =>
        call("recipe_update", {
          name,
          brief: values.text("brief"),
          max_minutes: values.number("max_minutes") ?? null,
          auto_done: values.checked("auto_done"),
        }),
    },
    {
      label: "Delete",
      explanation: "Its schedules go with it. Its runs go on.",
      isDangerous: true,
      run: () => call("recipe_delete", { name }),
    },
  ];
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
            <Link href={last.task ? `/tasks/${last.task}` : `/chats/${last.session}`}>
              <Badge tone={TONES[last.outcome]}>{last.outcome}</Badge>
            </Link>
          )}
          {last && <Time at={last.started_at} />}
        </div>
        <div className="muted small clamp">{brief}</div>
      </div>
      <Action label="Run" icon={Play} run={() => call("run_recipe", { name })} />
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
          <NewSchedule recipes={query.data?.recipes ?? []} />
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
