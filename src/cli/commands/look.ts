import { command, flag, oneOf, option, text, whole } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { follow, STOP } from "../connection/follow.ts";
import { noteShown } from "../shown-commits.ts";
import { lines } from "../terminal/layout.ts";
import { print, printJson, show, wantsJson } from "../terminal/output.ts";
import { dim } from "../terminal/style.ts";
import { taskDetails } from "../views/details.ts";
import { taskTable } from "../views/task.ts";
import { eventLine, transcriptItem } from "../views/transcript.ts";
import { report } from "./live.ts";
import { SESSION, TASK, WATCH } from "./parameters.ts";
import { transcriptReader } from "./transcript-reader.ts";

export const showTask = command({
  name: "show",
  summary: "Show a task: its holds, gates, changes and receipt",
  parameters: { task: TASK },
  async run(input) {
    const [details, items] = await Promise.all([
      call("get_task_details", input),
      call("list_items", input),
    ]);
    show({ ...details, ...items }, taskDetails);
    noteShown([{ task: details.task.id, sha: details.revisions[0]?.sha ?? null }]);
  },
});

export const logs = command({
  name: "logs",
  summary: "Print what an agent said and did",
  parameters: {
    session: SESSION,
    follow: flag("keep printing until the task ends", "f"),
    tail: option(whole, "items", "how many items to start with (default: 200)", "n"),
    full: flag("unfold messages and tool results"),
  },
  async run({ session, follow: isFollowing, tail = 200, full }) {
    const readNewItems = transcriptReader(session, tail);
    const render = (items: Awaited<ReturnType<typeof readNewItems>>) =>
      lines(...items.map((item) => transcriptItem(item, full)));
    if (!isFollowing) {
      return show({ items: await readNewItems() }, ({ items }) => render(items) || "Nothing yet.");
    }
    const { task } = (await call("get_session", { session })).session;
    await follow(async () => {
      const isOver = task !== null && (await call("get_task", { task })).task.ended_at !== null;
      const items = await readNewItems();
      if (wantsJson()) items.forEach(printJson);
      else if (render(items)) print(render(items));
      return isOver ? STOP : undefined;
    });
  },
});

const STATE = oneOf(
  "open",
  "queued",
  "working",
  "gating",
  "landing",
  "merged",
  "done",
  "dropped",
  "failed",
);

export const tasks = command({
  name: "tasks",
  summary: "List tasks, newest first",
  parameters: {
    state: option(STATE, "state", "only these"),
    project: option(text, "name", "only this project's", "p"),
    include_archived: flag("archived tasks too"),
    limit: option(whole, "n", "at most this many (default: 50)"),
    cursor: option(text, "cursor", "the next page"),
  },
  run: (input) =>
    act("list_tasks", input, ({ tasks, next_cursor }) =>
      lines(taskTable(tasks) || "No tasks.", next_cursor && dim(`More: --cursor ${next_cursor}`)),
    ),
});

export const queue = command({
  name: "queue",
  summary: "List the queued tasks in the order that they will start",
  parameters: { watch: WATCH },
  run: ({ watch }) =>
    report(watch, {
      read: () => call("list_tasks", { state: "queued", limit: 100 }),
      render: ({ tasks }) => taskTable(tasks) || "The queue is empty.",
    }),
});

export const events = command({
  name: "events",
  summary: "Print the workspace's history, with who did what",
  parameters: {
    task: option(text, "task", "only this task's"),
    after: option(whole, "cursor", "only those after this event"),
    follow: flag("keep printing", "f"),
  },
  async run({ follow: isFollowing, task, after }) {
    const line = (event: Parameters<typeof eventLine>[0]) =>
      `${eventLine(event)}  ${dim(event.actor)}`;
    if (!isFollowing) {
      return act(
        "list_events",
        { task, after },
        (page) => lines(...page.events.map(line)) || "Nothing yet.",
      );
    }
    let cursor = after;
    return follow(async (again) => {
      const page = await call("list_events", { task, after: cursor });
      cursor = page.cursor;
      for (const event of page.events) show(event, line);
      if (page.events.length > 0) again();
      return undefined;
    });
  },
});
