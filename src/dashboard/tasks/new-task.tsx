import { Plus } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import { ActionDialog, type ActionSpec } from "../acting/action.tsx";
import { may } from "../acting/deed.ts";
import { FILES_FIELD, type Field, modelField, projectField } from "../acting/field.ts";
import { type MergeRights, useMergeRights } from "../acting/rights.ts";
import { announceError } from "../acting/toasts.tsx";
import { useProjectNames } from "../components/choosers.tsx";
import { Opens } from "../components/dialog.tsx";
import { call } from "../data/signed-in.ts";
import { ADD_PROJECT } from "../projects/add-project.tsx";

const RARE: readonly Field<"start_task">[] = [
  { name: "name", label: "Name", placeholder: "From the prompt" },
  { name: "priority", label: "Priority", initial: "normal" },
  { name: "scope", label: "Files that it may change", placeholder: "src/**, test/**" },
  { name: "needs", label: "Tasks that must merge first" },
  { name: "machine", label: "Machine", placeholder: "Any", source: "machines" },
  { name: "permission_mode", label: "Permissions", initial: "strict" },
  { name: "base", label: "Base branch", placeholder: "The project's" },
  { name: "description", label: "Description", placeholder: "For the commit and pull request" },
  { name: "attempts", label: "Try it with several agents", placeholder: "claude, codex" },
  { name: "plan_only", label: "Plan first, and wait for me" },
  { name: "auto_loop", label: "Loop through a checklist" },
  { name: "prove", label: "Needs a test that fails without it" },
];

function newTask(rights: MergeRights): ActionSpec<"start_task"> {
  return {
    label: "New task",
    submit: "Start task",
    operation: "start_task",
    fields: [
      {
        name: "prompt",
        label: "What should the agent do?",
        hint: "It sees only these words, the files that you attach and the repository.",
        rows: 5,
      },
      FILES_FIELD,
      projectField(),
      modelField(),
      may("arm") && {
        name: "$arm",
        label: "Merge without asking me, once every gate passes",
        control: "flag",
        showsIf: (typed) => rights.mayArm(typed("project")),
      },
      ...RARE.map((field) => ({ ...field, place: "rare" as const, half: true })),
    ],
    async send(input, typed) {
      const started = await call("start_task", input);
      // The task exists by now, so a failure here must not invite a second try of the form.
      for (const { id } of typed("$arm") && rights.mayArm(started.task.project)
        ? (started.attempts ?? [started.task])
        : [])
        await call("arm", { task: id }).catch(announceError);
      return started;
    },
    done: null,
    after: ({ task, attempts }) => navigate(`/${attempts ? "attempts" : "tasks"}/${task.id}`),
  };
}

export function NewTaskDialog({ onClose }: { onClose: () => void }) {
  const rights = useMergeRights();
  const needsProject = useProjectNames()?.length === 0 && may("add_project");
  if (needsProject) return <ActionDialog key="project" {...ADD_PROJECT} onClose={onClose} />;
  return <ActionDialog {...newTask(rights)} onClose={onClose} />;
}

export function NewTaskButton() {
  if (!may("start_task")) return null;
  return (
    <Opens label="Start a task" icon={Plus} look="primary" operation="start_task">
      {(close) => <NewTaskDialog onClose={close} />}
    </Opens>
  );
}
