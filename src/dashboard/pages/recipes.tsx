import { Play, Plus, Repeat, Trash2 } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { Badge, Empty, Loaded, Section, Time } from "../components/basics.tsx";
import { ModelField, ProjectField } from "../components/choosers.tsx";
import { Action, FormButton } from "../components/dialog.tsx";
import { CheckField, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { ActionMenu, type MenuAction } from "../components/menu.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/session.ts";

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

function NewSchedule({ recipes }: { recipes: readonly Recipe[] }) {
  const leads = useRead("list_leads", {}).data?.leads ?? [];
  const targets = Object.fromEntries([
    ...recipes.map(({ name }) => [`recipe:${name}`, `Run the recipe ${name}`]),
    ...leads.map(({ kind, title }) => [`lead:${kind}`, `Send a prompt to ${title}`]),
  ]);
  function save(values: Values): Promise<unknown> {
    const [, kind, name] = /^(\w+):(.*)$/.exec(values.text("target")) ?? [];
    const target =
      kind === "lead" ? { lead: name, prompt: values.text("prompt") } : { recipe: name };
    return call("set_schedule", {
      name: values.text("name"),
      cron: values.text("cron"),
      time_zone: values.optional("time_zone"),
      ...target,
    });
  }
  return (
    <FormButton label="New schedule" icon={Plus} submit="Save" onSubmit={save}>
      <TextField name="name" label="Name" half required />
      <SelectField name="target" label="What it does" choices={targets} half />
      <TextField
        name="cron"
        label="When"
        placeholder="30 2 * * 1-5"
        hint="Minute, hour, day, month, weekday."
        half
        required
      />
      <TextField
        name="time_zone"
        label="Time zone"
        placeholder="The workspace's"
        suggestions={Intl.supportedValuesOf("timeZone")}
        half
      />
      {leads.length > 0 && <TextField name="prompt" label="Prompt, for a lead" rows={3} />}
    </FormButton>
  );
}

export function RecipesPage() {
  const query = useRead("recipes", {});
  const schedules = useRead("list_schedules", {}).data?.schedules ?? [];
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
      {schedules.length > 0 && (
        <Section title="Schedules">
          <ul className="card rows">
            {schedules.map(({ name, cron, time_zone, recipe, lead, next_at }) => (
              <li key={name} className="row">
                <div className="grow">
                  <strong>{name}</strong>
                  <div className="muted small">
                    {recipe ? `Runs ${recipe}` : `Prompts ${lead}`} · <code>{cron}</code> ·{" "}
                    {time_zone}
                  </div>
                </div>
                {next_at !== null && <Time at={next_at} />}
                <Action
                  label={`Remove ${name}`}
                  icon={Trash2}
                  look="icon"
                  run={() => call("remove_schedule", { name })}
                />
              </li>
            ))}
          </ul>
        </Section>
      )}
    </Page>
  );
}
