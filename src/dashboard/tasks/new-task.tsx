import { Plus } from "lucide-react";
import { useLocation } from "wouter";
import type { Input } from "../../client/index.ts";
import { ModelField, ProjectField, useProjectNames } from "../components/choosers.tsx";
import { FormDialog, Opens } from "../components/dialog.tsx";
import { CheckField, MoreFields, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { call } from "../data/signed-in.ts";
import { AddProjectDialog } from "../projects/add-project.tsx";

export const PRIORITIES = ["normal", "urgent", "blocking", "background"] as const;
const PERMISSIONS = ["strict", "interactive", "plan", "bypass"] as const;

function toInput(values: Values): Input<"start_task"> {
  const listed = (name: string) => (values.text(name) ? values.list(name) : undefined);
  return {
    project: values.text("project"),
    prompt: values.text("prompt"),
    name: values.optional("name"),
    model: values.optional("model"),
    priority: values.choice("priority", PRIORITIES),
    permission_mode: values.choice("permissions", PERMISSIONS),
    machine: values.optional("machine"),
    scope: listed("scope"),
    needs: listed("needs"),
    plan_only: values.checked("plan_only") || undefined,
    auto_loop: values.checked("auto_loop") || undefined,
  };
}

export function NewTaskDialog({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  if (useProjectNames()?.length === 0) return <AddProjectDialog onClose={onClose} />;

  async function start(values: Values): Promise<void> {
    const { task } = await call("start_task", toInput(values));
    navigate(`/tasks/${task.id}`);
    if (values.checked("arm")) await call("arm", { task: task.id });
  }

  return (
    <FormDialog title="New task" submit="Start task" onSubmit={start} onClose={onClose}>
      <TextField
        name="prompt"
        label="What should the agent do?"
        hint="It sees only these words and the repository."
        rows={5}
        required
      />
      <ProjectField />
      <ModelField />
      <CheckField name="arm" label="Merge without asking me, once every gate passes" />
      <MoreFields title="More options">
        <TextField name="name" label="Name" placeholder="From the prompt" half />
        <SelectField name="priority" label="Priority" choices={PRIORITIES} half />
        <TextField
          name="scope"
          label="Files that it may change"
          placeholder="src/**, test/**"
          half
        />
        <TextField name="needs" label="Tasks that must merge first" half />
        <TextField name="machine" label="Machine" placeholder="Any" half />
        <SelectField name="permissions" label="Permissions" choices={PERMISSIONS} half />
        <CheckField name="plan_only" label="Plan first, and wait for me" half />
        <CheckField name="auto_loop" label="Loop through a checklist" half />
      </MoreFields>
    </FormDialog>
  );
}

export function NewTaskButton() {
  return (
    <Opens label="Start a task" icon={Plus} look="primary">
      {(close) => <NewTaskDialog onClose={close} />}
    </Opens>
  );
}
