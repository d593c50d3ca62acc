import type { Input, Settings } from "../../client/index.ts";
import { Loaded } from "../components/feedback.tsx";
import { CheckField, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call, isOwner } from "../data/session.ts";
import { Alerts } from "./alerts.tsx";
import { SettingsCard } from "./card.tsx";
import { Controls } from "./controls.tsx";
import { Tokens } from "./tokens.tsx";

const MEMORY_MODES = {
  hybrid: "Propose, beyond their own task",
  manual: "Save nothing",
  automatic: "Save anything",
};

const save = (change: (values: Values) => Input<"update_settings">) => (values: Values) =>
  call("update_settings", change(values));

function Limits({ settings }: { settings: Settings }) {
  const onSubmit = save((values) => ({
    max_running_tasks: values.number("running") ?? null,
    task_budget_usd: values.number("task_budget") ?? null,
    day_budget_usd: values.number("day_budget") ?? null,
    brakes: values.checked("brakes"),
    brake_max_running: values.number("brake_running"),
    brake_max_starts_per_hour: values.number("brake_starts"),
  }));
  return (
    <SettingsCard title="Budgets and brakes" onSubmit={onSubmit}>
      <TextField
        name="task_budget"
        label="Dollars a task"
        type="number"
        value={settings.task_budget_usd}
        placeholder="No limit"
        half
      />
      <TextField
        name="day_budget"
        label="Dollars a day"
        type="number"
        value={settings.day_budget_usd}
        placeholder="No limit"
        half
      />
      <TextField
        name="running"
        label="Tasks running at once"
        type="number"
        value={settings.max_running_tasks}
        placeholder="As many as there are slots"
        half
      />
      <CheckField
        name="brakes"
        label="Brakes"
        hint="A lead or another agent must ask you before it starts more than this."
        value={settings.brakes}
      />
      <TextField
        name="brake_running"
        label="Running at once"
        type="number"
        value={settings.brake_max_running}
        half
      />
      <TextField
        name="brake_starts"
        label="Starts an hour"
        type="number"
        value={settings.brake_max_starts_per_hour}
        half
      />
    </SettingsCard>
  );
}

function General({ settings }: { settings: Settings }) {
  const onSubmit = save((values) => ({
    time_zone: values.optional("time_zone"),
    digest_hour: values.number("digest_hour") ?? null,
    event_retention_days: values.number("events"),
    transcript_retention_days: values.number("transcripts"),
    memory_mode: values.choice("memory", ["hybrid", "manual", "automatic"]),
    no_approvals: values.checked("no_approvals"),
  }));
  return (
    <SettingsCard title="Workspace" onSubmit={onSubmit}>
      <TextField name="time_zone" label="Time zone" value={settings.time_zone} half />
      <TextField
        name="digest_hour"
        label="Hour of the morning digest"
        type="number"
        value={settings.digest_hour}
        placeholder="None"
        half
      />
      <TextField
        name="events"
        label="Days to keep events"
        type="number"
        value={settings.event_retention_days}
        half
      />
      <TextField
        name="transcripts"
        label="Days to keep transcripts"
        type="number"
        value={settings.transcript_retention_days}
        half
      />
      <SelectField
        name="memory"
        label="With memory, agents may"
        choices={MEMORY_MODES}
        value={settings.memory_mode}
        half
      />
      <CheckField
        name="no_approvals"
        label="Approve every ask as it is raised"
        hint="Protected files, escalations and brakes included. Nothing will wait for you."
        value={settings.no_approvals}
      />
    </SettingsCard>
  );
}

export function SettingsPage() {
  return (
    <Page title="Settings" layout="narrow">
      <Loaded query={useRead("get_workspace", {})}>
        {(workspace) => (
          <>
            <Controls workspace={workspace} />
            <Limits settings={workspace.settings} />
            {isOwner() && <Alerts />}
            <General settings={workspace.settings} />
            {isOwner() && <Tokens />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
