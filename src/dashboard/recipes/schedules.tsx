import { Plus } from "lucide-react";
import { relativeTime } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import type { Deed } from "../acting/deed.ts";
import type { Field } from "../acting/field.ts";
import { ActionMenu, type MenuActions } from "../acting/menu.tsx";
import { Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

type Schedule = Output<"list_schedules">["schedules"][number];

const TIME_ZONES = Intl.supportedValuesOf("timeZone");

/** What a schedule can do, by `recipe:NAME` or `lead:KIND`. */
function useTargets(): Record<string, string> {
  const recipes = useRead("recipes", {}).data?.recipes ?? [];
  const leads = useRead("list_leads", {}).data?.leads ?? [];
  return Object.fromEntries([
    ...recipes.map(({ name }) => [`recipe:${name}`, `Run the recipe ${name}`]),
    ...leads.map(({ kind, title }) => [`lead:${kind}`, `Send a prompt to ${title}`]),
  ]);
}

function useFields(): Field<"set_schedule">[] {
  const targets = useTargets();
  const timeZone = useRead("get_workspace", {}).data?.settings.time_zone;
  return [
    { name: "$target", label: "What it does", choices: targets, isRequired: true },
    {
      name: "prompt",
      label: "Prompt",
      rows: 3,
      isRequired: true,
      showsIf: (typed) => typed("$target").startsWith("lead:"),
    },
    {
      name: "cron",
      label: "When",
      placeholder: "30 2 * * 1-5",
      hint: "Minute, hour, day, month, weekday.",
      half: true,
    },
    {
      name: "time_zone",
      label: "Time zone",
      placeholder: timeZone,
      suggestions: TIME_ZONES,
      half: true,
    },
  ];
}

const SAVING: Deed<"set_schedule"> = {
  operation: "set_schedule",
  send(input, typed) {
    const [, kind = "", name] = /^(\w+):(.*)$/.exec(typed("$target")) ?? [];
    return call("set_schedule", { ...input, [kind]: name });
  },
  done: ({ schedule: { name, next_at } }) =>
    `${name} is saved${next_at === null ? "" : `, and runs ${relativeTime(next_at)}`}.`,
};

export function NewSchedule() {
  const fields = useFields();
  if (Object.keys(useTargets()).length === 0) return null;
  return (
    <Action
      {...SAVING}
      label="New schedule"
      icon={Plus}
      submit="Save"
      given={{ is_new: true }}
      fields={[{ name: "name", label: "Name" }, ...fields]}
    />
  );
}

function ScheduleRow({ schedule }: { schedule: Schedule }) {
  const { name, cron, time_zone, recipe, lead, prompt, next_at } = schedule;
  const actions: MenuActions = [
    {
      ...SAVING,
      label: "Edit",
      submit: "Save",
      given: { name },
      current: { ...schedule, $target: recipe === null ? `lead:${lead}` : `recipe:${recipe}` },
      replaces: true,
      fields: useFields(),
    },
    {
      label: "Delete",
      explanation: `${name} will not run again.`,
      operation: "remove_schedule",
      given: { name },
      done: `The schedule ${name} is deleted.`,
    },
  ];
  return (
    <li className="row">
      <div className="grow">
        <strong>{name}</strong>
        <div className="muted small">
          {recipe ? `Runs ${recipe}` : `Prompts ${lead}`} · <code className="nowrap">{cron}</code> ·{" "}
          {time_zone}
        </div>
        {prompt && <div className="small clamp">{prompt}</div>}
      </div>
      {next_at !== null && <Time at={next_at} />}
      <ActionMenu label={`Controls for ${name}`} actions={actions} />
    </li>
  );
}

export function Schedules() {
  const schedules = useRead("list_schedules", {}).data?.schedules ?? [];
  if (schedules.length === 0) return null;
  return (
    <Section title="Schedules">
      <ul className="card rows">
        {schedules.map((schedule) => (
          <ScheduleRow key={schedule.name} schedule={schedule} />
        ))}
      </ul>
    </Section>
  );
}
