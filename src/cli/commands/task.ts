import { UNSTATED_REASON } from "../../client/format.ts";
import { short } from "../../contract/words.ts";
import { argument, command, flag, option, remaining, text } from "../command.ts";
import { act } from "../connection/client.ts";
import { done } from "../views/done.ts";
import { taskSummary } from "../views/task.ts";
import { adviseIfMovedOn, commitToApprove, SHA, tellOfEdits } from "./approving.ts";
import { MODEL, REASON, SESSION, TASK } from "./parameters.ts";
import { PRIORITY } from "./run.ts";
import { changed } from "./steer.ts";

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
      name: "remove-need",
      summary: "Let it stop waiting for one other task",
      parameters: { task: TASK, need: argument(text, "the task that it waits for") },
      run: (input) => act("remove_need", input, taskSummary),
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
      summary: "Hand it to a new session or engine, with a report",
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
      parameters: { session: SESSION, sha: SHA },
      async run(input) {
        const sha = await commitToApprove(input.session, input.sha);
        const verb = sha ? `Approved commit ${short(sha)}, and finishing` : "Finishing";
        const { task } = await act("done", { ...input, sha }, changed(verb)).catch(adviseIfMovedOn);
        if (task?.ended_at === null) await tellOfEdits(task.id);
      },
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
      summary: "Name the group that lists show it in",
      parameters: { session: SESSION, group: argument(text, "the group; none clears it") },
      run: ({ session, group }) =>
        act("set_group", { session, group: group === "none" ? null : group }, changed("Regrouped")),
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
