import { Play, Square, Zap, ZapOff } from "lucide-react";
import { UNSTATED_REASON } from "../../client/format.ts";
import type { Task } from "../../client/index.ts";
import { ModelField } from "../components/choosers.tsx";
import { Action } from "../components/dialog.tsx";
import { CheckField, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { ActionMenu, type MenuAction } from "../components/menu.tsx";
import { call } from "../data/signed-in.ts";
import { PRIORITIES } from "../tasks/new-task.tsx";
import { finishAction, signOffAction } from "./approving.ts";

type Actions = readonly (MenuAction | false)[];

const REASON = <TextField name="reason" label="Reason" hint="For the log." />;
const reasonOf = (values: Values) => values.optional("reason") ?? UNSTATED_REASON;
const PAUSES = {
  until_resumed: "Until I resume it",
  "1h": "An hour",
  "2h": "Two hours",
  tomorrow: "Until tomorrow, 09:00",
};

function queueActions({ id: task, state, priority }: Task): Actions {
  return [
    state === "queued" && {
      label: "Start now",
      explanation: "It starts past the running limit and the machine's load.",
      fields: REASON,
      run: (values) => call("start_now", { task, reason: reasonOf(values) }),
    },
    {
      label: "Set priority",
      explanation: "Work that is already running is not interrupted.",
      fields: (
        <SelectField name="priority" label="Priority" choices={PRIORITIES} value={priority} />
      ),
      run: (values) =>
        call("set_priority", { task, priority: values.choice("priority", PRIORITIES) }),
    },
    {
      label: "Pause",
      explanation: "It stops after its current step and frees its slot. Messages wait for it.",
      fields: (
        <>
          <SelectField name="for" label="For how long" choices={PAUSES} />
          {REASON}
          <CheckField name="now" label="Interrupt the current step" />
        </>
      ),
      run: (values) =>
        call("pause_task", {
          task,
          for: values.choice("for", ["until_resumed", "1h", "2h", "tomorrow"]),
          reason: reasonOf(values),
          now: values.checked("now"),
        }),
    },
  ];
}

function agentActions({ id: task, state, head }: Task): Actions {
  const hasStarted = state !== "queued";
  return [
    {
      label: "Change model",
      explanation: "It carries on in the same session and worktree.",
      fields: <ModelField required />,
      run: (values) => call("set_task_model", { task, model: values.text("model") }),
    },
    hasStarted && {
      label: "Hand off",
      explanation: "A new session, on any engine, takes over with a report from this one.",
      fields: <ModelField />,
      run: (values) => call("start_handoff", { task, model: values.optional("model") }),
    },
    hasStarted && {
      label: "Move",
      explanation: "It goes to another machine, with its uncommitted work.",
      fields: <TextField name="machine" label="Machine" required />,
      run: (values) => call("move", { task, machine: values.text("machine") }),
    },
    head !== null && {
      label: "Review again",
      explanation: "A fresh reviewer judges the current commit.",
      run: () => call("review", { target: task, fresh: true }),
    },
    hasStarted && {
      label: "Start a final review",
      explanation: "A fresh, read-only agent judges the whole task, and its agent gets the result.",
      fields: <ModelField />,
      run: (values) => call("start_final_review", { task, model: values.optional("model") }),
    },
  ];
}

function endingActions(current: Task, mayApprove: boolean): Actions {
  const { id: task, head, state } = current;
  return [
    mayApprove && head !== null && signOffAction(task, head),
    mayApprove && state !== "queued" && finishAction(current),
    {
      label: "Drop",
      explanation: "Its agent stops and its pull request closes. Its work is kept under a ref.",
      fields: REASON,
      isDangerous: true,
      run: (values) => call("drop", { task, reason: reasonOf(values) }),
    },
  ];
}

function endedActions({ id: task, state, archived }: Task): Actions {
  return [
    state === "merged"
      ? {
          label: "Revert",
          explanation: "A new task undoes this merge, and goes through the gates like any other.",
          fields: REASON,
          run: (values) => call("revert", { task, reason: values.optional("reason") }),
        }
      : {
          label: "Bring back",
          explanation: "It returns with its session and its work.",
          fields: REASON,
          run: (values) => call("resurrect", { session: task, reason: reasonOf(values) }),
        },
    !archived && {
      label: "Archive",
      explanation: "It leaves the lists. Nothing is deleted.",
      run: () => call("archive", { session: task }),
    },
  ];
}

/** Beside the diff of `shownSha`, nothing is offered that would merge another commit. */
export function TaskControls({ task, shownSha }: { task: Task; shownSha: string | undefined }) {
  const { id } = task;
  const mayApprove = shownSha === undefined || shownSha === task.head;
  if (task.ended_at !== null)
    return <ActionMenu label="More controls" actions={endedActions(task)} />;
  const isPaused = task.holds.some(({ kind }) => kind === "paused");
  return (
    <>
      {isPaused && (
        <Action label="Resume" icon={Play} run={() => call("resume_task", { task: id })} />
      )}
      {task.is_running && (
        <Action label="Stop" icon={Square} run={() => call("stop", { session: id })} />
      )}
      {(task.armed || mayApprove) && (
        <Action
          label={task.armed ? "Disarm" : "Merge when green"}
          icon={task.armed ? ZapOff : Zap}
          run={() => call(task.armed ? "disarm" : "arm", { task: id })}
        />
      )}
      <ActionMenu
        label="More controls"
        actions={[...queueActions(task), ...agentActions(task), ...endingActions(task, mayApprove)]}
      />
    </>
  );
}
