import { UNSTATED_REASON } from "../../client/format.ts";
import type { Session, Task } from "../../client/index.ts";
import { plural } from "../../contract/words.ts";
import { command, flag, oneOf, option, optional, sentence, text } from "../command.ts";
import { act } from "../connection/client.ts";
import { UsageError } from "../errors.ts";
import { orStdin } from "../terminal/input.ts";
import { lines } from "../terminal/layout.ts";
import { bold } from "../terminal/style.ts";
import { done } from "../views/done.ts";
import { holdLines } from "../views/task.ts";
import { ATTACH, uploadFiles } from "./attachments.ts";
import { REASON, SESSION, TASK } from "./parameters.ts";

export function changed(verb: string) {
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
    attach: ATTACH,
    scope_change: flag("this changes what the task is for, so review expects it"),
  },
  async run({ attach, ...input }) {
    const message = await orStdin(input.message);
    return act(
      "send",
      { ...input, message, attachments: await uploadFiles(attach) },
      changed("Sent to"),
    );
  },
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
        `Stopped ${plural(stopped, "agent")}. Nothing starts or merges until "sluice resume --all".`,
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
