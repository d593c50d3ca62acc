import { count } from "../../client/format.ts";
import type { Session, Task } from "../../client/index.ts";
import {
  argument,
  command,
  flag,
  oneOf,
  option,
  optional,
  remaining,
  sentence,
  text,
} from "../command.ts";
import { act } from "../connection/client.ts";
import { UsageError } from "../errors.ts";
import { orStdin } from "../terminal/input.ts";
import { lines } from "../terminal/layout.ts";
import { bold } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { holdLines, taskSummary } from "../views/task.ts";
import { MODEL, REASON, SESSION, TASK, UNSTATED_REASON } from "./parameters.ts";
import { PRIORITY } from "./run.ts";

function changed(verb: string) {
  return ({ task, session }: { task?: Task | null; session?: Session | null }): string => {
    const subject = task ?? session;
    return lines(done(`${verb} ${bold(subject?.name ?? "it")}`), holdLines(subject?.holds ?? []));
  };
}

export const send = command({
  name: "send",
  summary: "Send a message to a task, chat or lead",
  parameters: {
    session: SESSION,
    message: sentence("the message, or - to read it from stdin"),
    scope_change: flag("this changes what the task is for, so review expects it"),
  },
  run: async (input) =>
    act("send", { ...input, message: await orStdin(input.message) }, changed("Sent to")),
});

export const stop = command({
  name: "stop",
  summary: "End an agent's turn, or everything with --all. No work is lost",
  parameters: { session: optional(text, SESSION.help), all: flag("halt the whole workspace") },
  run({ session, all }) {
    if (session !== undefined && !all) return act("stop", { session }, changed("Stopped"));
    if (session !== undefined || !all) throw new UsageError("Name a task, or give --all.");
    return act("stop_all", {}, ({ stopped }) =>
      done(
        `Stopped ${count(stopped, "launch", "launches")}. Nothing starts or merges until "sluice resume --all".`,
      ),
    );
  },
});

export const pause = command({
  name: "pause",
  summary: "Pause a task, or all starts and merges with --all",
  parameters: {
    task: optional(text, TASK.help),
    all: flag("pause the whole workspace; running tasks carry on"),
    for: option(oneOf("1h", "2h", "tomorrow", "until_resumed"), "time", "how long"),
    now: flag("interrupt the current step"),
    reason: REASON,
  },
  run({ task, all, for: time = "until_resumed", now, reason = UNSTATED_REASON }) {
    if (task !== undefined && !all) {
      return act("pause_task", { task, for: time, now, reason }, changed("Paused"));
    }
    if (task !== undefined || !all) throw new UsageError("Name a task, or give --all.");
    return act("pause_workspace", {}, () => done('Paused. "sluice resume --all" lifts it.'));
  },
});

export const resume = command({
  name: "resume",
  summary: "Resume a task, or the workspace with --all",
  parameters: { task: optional(text, TASK.help), all: flag("lift pause --all or stop --all") },
  run({ task, all }) {
    if (task !== undefined && !all) return act("resume_task", { task }, changed("Resumed"));
    if (task !== undefined || !all) throw new UsageError("Name a task, or give --all.");
    return act("resume_workspace", {}, () => done("The workspace is running again."));
  },
});

export const drop = command({
  name: "drop",
  summary: "Give a task up. Its work is kept under a ref",
  parameters: { task: TASK, reason: REASON },
  run: ({ task, reason = UNSTATED_REASON }) => act("drop", { task, reason }, changed("Dropped")),
});

export const task = {
  name: "task",
  summary: "Reorder, move, hand off, archive or revive a task",
  commands: [
    command({
      name: "priority",
      summary: "Move it up or down the queue",
      parameters: { task: TASK, priority: argument(PRIORITY, "the level") },
      run: (input) => act("set_priority", input, changed("Reordered")),
    }),
    command({
      name: "needs",
      summary: "Replace the tasks that must merge before it",
      parameters: { task: TASK, needs: remaining("those tasks") },
      run: (input) => act("set_needs", input, taskSummary),
    }),
    command({
      name: "start-now",
      summary: "Start it past the running limit and machine load",
      parameters: { task: TASK, reason: REASON },
      run: ({ task, reason = UNSTATED_REASON }) => act("start_now", { task, reason }, taskSummary),
    }),
    command({
      name: "move",
      summary: "Move it, with its uncommitted work, to another machine",
      parameters: { task: TASK, machine: argument(text, "a machine, or here") },
      run: (input) => act("move", input, changed("Moving")),
    }),
    command({
      name: "model",
      summary: "Carry it on with another model",
      parameters: {
        task: TASK,
        model: argument(text, "profile or profile/model"),
        message: option(text, "text", "its next prompt"),
      },
      run: (input) => act("set_task_model", input, changed("Changed the model of")),
    }),
    command({
      name: "handoff",
      summary: "Hand it to a new conversation or engine, with a report",
      parameters: { task: TASK, model: MODEL, cancel: flag("call a handoff off") },
      run: ({ task, model, cancel }) =>
        cancel
          ? act("cancel_handoff", { task }, () => done("Called the handoff off."))
          : act("start_handoff", { task, model }, ({ handoff }) =>
              done(`The handoff is ${handoff.state}.`),
            ),
    }),
    command({
      name: "final-review",
      summary: "Have a fresh agent judge the whole task",
      parameters: { task: TASK, model: MODEL },
      run: (input) => act("start_final_review", input, () => done("The final review has begun.")),
    }),
    command({
      name: "done",
      summary: "Finish it. Changes merge through the gates first",
      parameters: { session: SESSION },
      run: (input) => act("done", input, changed("Finishing")),
    }),
    command({
      name: "archive",
      summary: "Hide an ended task or an idle chat",
      parameters: { session: SESSION },
      run: (input) => act("archive", input, changed("Archived")),
    }),
    command({
      name: "resurrect",
      summary: "Bring back one that ended without merging",
      parameters: { session: SESSION, reason: REASON },
      run: ({ session, reason = UNSTATED_REASON }) =>
        act("resurrect", { session, reason }, changed("Brought back")),
    }),
    command({
      name: "group",
      summary: "Put it under a heading in lists",
      parameters: { session: SESSION, group: optional(text, "the heading; none clears it") },
      run: ({ session, group = null }) =>
        act("set_group", { session, group }, changed("Regrouped")),
    }),
    command({
      name: "cancel-wakeup",
      summary: "Remove its pending wakeup",
      parameters: { session: SESSION },
      run: (input) =>
        act("cancel_wakeup", input, ({ cancelled }) =>
          done(cancelled ? "Cancelled." : "It had none."),
        ),
    }),
    command({
      name: "milestone",
      summary: "Say that a milestone, such as a deploy, has happened",
      parameters: { task: TASK },
      run: (input) => act("complete_milestone", input, taskSummary),
    }),
  ],
};
