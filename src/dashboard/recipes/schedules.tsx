import { Plus, Trash2 } from "lucide-react";
import type { Output } from "../../client/index.ts";
import { Action, FormButton } from "../components/dialog.tsx";
import { SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

export function NewSchedule({ recipes }: Output<"recipes">) {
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

export function Schedules() {
  const schedules = useRead("list_schedules", {}).data?.schedules ?? [];
  if (schedules.length === 0) return null;
  return (
    <Section title="Schedules">
      <ul className="card rows">
        {schedules.map(({ name, cron, time_zone, recipe, lead, next_at }) => (
          <li key={name} className="row">
            <div className="grow">
              <strong>{name}</strong>
              <div className="muted small">
                {recipe ? `Runs ${recipe}` : `Prompts ${lead}`} · <code>{cron}</code> · {time_zone}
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
  );
}
