import { relativeTime, shortSha } from "../../client/format.ts";
import type { Landing } from "../../client/index.ts";
import { argument, command, flag, number, option, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { UsageError } from "../errors.ts";
import { indent, lines, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { bold, dim, MARK } from "../terminal/style.ts";
import { findingLines } from "../views/details.ts";
import { done } from "../views/done.ts";
import { nightSummary } from "../views/status.ts";
import { taskSummary } from "../views/task.ts";
import { report } from "./live.ts";
import { REASON, TASK, WATCH } from "./parameters.ts";
import { watchTask } from "./watch.ts";

const TASK_OR_PULL = argument(text, "a task, or a pull request: #N, owner/repo#N or its URL");

export const arm = command({
  name: "arm",
  summary: "Let a task merge by itself once its gates pass",
  parameters: { task: TASK },
  run: (input) =>
    act("arm", input, ({ task }) => done(`${bold(task.name)} merges once its gates pass.`)),
});

export const disarm = command({
  name: "disarm",
  summary: "Cancel arm or sign-off",
  parameters: { task: TASK },
  run: (input) => act("disarm", input, ({ task }) => done(`${bold(task.name)} will wait for you.`)),
});

export const signOff = command({
  name: "sign-off",
  summary: "Merge the current commit of a task or pull request, if its gates pass",
  parameters: { task: TASK_OR_PULL },
  async run(input) {
    const { outcome } = await act("sign_off", input, (result) =>
      lines(
        taskSummary({ task: { ...result.task, holds: [] } }),
        ...result.waiting_on.map((reason) => indent(`${MARK.waiting} ${reason}`)),
        ...result.failures.map(({ gate, reason }) => indent(`${MARK.bad} ${gate}: ${reason}`)),
      ),
    );
    if (outcome === "failed") process.exitCode = 1;
  },
});

export const review = command({
  name: "review",
  summary: "Show the review of a task or pull request, or start one",
  parameters: { target: TASK_OR_PULL, fresh: flag("review it again") },
  run: (input) =>
    act("review", input, ({ sha, status, findings }) =>
      lines(`Review${sha ? ` of ${shortSha(sha)}` : ""}: ${bold(status)}`, findingLines(findings)),
    ),
});

export const revert = command({
  name: "revert",
  summary: "Undo a merged task, through the gates",
  parameters: { task: TASK, reason: REASON, watch: WATCH },
  async run({ watch, ...input }) {
    const { task } = await act("revert", input, taskSummary);
    if (watch) await watchTask(task.id);
  },
});

function landingRow({ state, project, base, tasks, reason, created_at }: Landing): string[] {
  const mark = state === "landed" ? MARK.good : state === "void" ? MARK.bad : MARK.active;
  const names = tasks.map(({ name }) => name).join(", ");
  return [
    `${mark} ${state}`,
    dim(`${project}:${base}`),
    dim(relativeTime(created_at)),
    names,
    reason ?? "",
  ];
}

export const train = command({
  name: "train",
  summary: "Show the merge trains",
  parameters: { project: option(text, "name", "only this project's", "p"), watch: WATCH },
  run: ({ project, watch }) =>
    report(watch, {
      read: () => call("list_landings", { project }),
      render: ({ landings }) => table(landings.map(landingRow)) || "Nothing has landed yet.",
    }),
});

export const night = command({
  name: "night",
  summary: "Let all work merge by itself, within bounds of time, merges and cost",
  parameters: {
    until: option(text, "HH:MM", "when it ends"),
    max_merges: option(number, "n", "stop after this many merges"),
    max_cost: option(number, "dollars", "stop after this cost"),
    end: flag("end the night now, and lift its bounds"),
  },
  async run({ until, max_merges, max_cost, end }) {
    if (end) return act("end_night", {}, () => done("The night is over."));
    if (until !== undefined) {
      const input = { until, max_merges, max_cost_usd: max_cost };
      return act("start_night", input, ({ night }) => done(nightSummary(night)));
    }
    if (max_merges !== undefined || max_cost !== undefined) {
      throw new UsageError("A night needs an end, such as --until 07:00.");
    }
    const { night } = await call("get_workspace", {});
    return show({ night }, () => (night ? nightSummary(night) : "No night is running."));
  },
});
