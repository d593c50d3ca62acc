import { command } from "../command.ts";
import { call } from "../connection/client.ts";
import { type Status, statusView } from "../views/status.ts";
import { report } from "./live.ts";
import { WATCH } from "./parameters.ts";

const OPEN_SHOWN = 40;
const ENDED_SHOWN = 8;
const SUCCESS_SHOWN_MS = 5_000;

async function readStatus(): Promise<Status> {
  const [workspace, open, newest, { asks }, bars] = await Promise.all([
    call("get_workspace", {}),
    call("list_tasks", { state: "open", limit: OPEN_SHOWN }),
    call("list_tasks", { limit: OPEN_SHOWN }),
    call("list_asks", {}),
    call("list_visible_bars", {}),
  ]);
  const listed = new Set(open.tasks.map(({ id }) => id));
  const ended = newest.tasks
    .filter((task) => task.ended_at !== null && !listed.has(task.id))
    .sort((a, b) => (b.ended_at ?? 0) - (a.ended_at ?? 0));
  const tasks = [...open.tasks, ...ended.slice(0, ENDED_SHOWN)];
  return { workspace, tasks, asks, bars: bars.items };
}

export const status = command({
  name: "status",
  summary: "Show what needs you, what is running, and why anything waits",
  parameters: { watch: WATCH },
  run: ({ watch }) =>
    report(watch, {
      read: readStatus,
      shown: ({ asks }) => asks,
      render: statusView,
      staleInMs: ({ bars }) =>
        bars.some((bar) => bar.status === "succeeded") ? SUCCESS_SHOWN_MS : undefined,
    }),
});
