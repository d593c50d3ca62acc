import { TRAIN_STALE_MS } from "../../client/train.ts";
import { short } from "../../contract/words.ts";
import { argument, command, flag, option, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { noteShown } from "../shown-commits.ts";
import { indent, lines } from "../terminal/layout.ts";
import { bold, MARK } from "../terminal/style.ts";
import { findingLines } from "../views/details.ts";
import { done } from "../views/done.ts";
import { taskSummary } from "../views/task.ts";
import { trainView } from "../views/train.ts";
import { adviseIfMovedOn, commitToApprove, SHA, tellOfEdits } from "./approving.ts";
import { report } from "./live.ts";
import { REASON, TASK, WATCH } from "./parameters.ts";
import { watchTask } from "./watch.ts";

const TASK_OR_PULL = argument(text, "a task, or a pull request: #N, !N, owner/repo#N or its URL");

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

function signedOff(sha: string | null): string {
  return sha
    ? `Signed off commit ${short(sha)}.`
    : "Signed off the pull request's head, which no host has read yet.";
}

export const signOff = command({
  name: "sign-off",
  summary: "Merge the commit that you saw of a task or pull request, if its gates pass",
  parameters: { task: TASK_OR_PULL, sha: SHA },
  async run(input) {
    const sha = await commitToApprove(input.task, input.sha);
    const { task, outcome } = await act("sign_off", { task: input.task, sha }, (result) =>
      lines(
        signedOff(sha ?? result.task.head),
        taskSummary({ task: { ...result.task, holds: [] } }),
        ...result.waiting_on.map((reason) => indent(`${MARK.waiting} ${reason}`)),
        ...result.failures.map(({ gate, reason }) => indent(`${MARK.bad} ${gate}: ${reason}`)),
      ),
    ).catch(adviseIfMovedOn);
    if (outcome === "failed") process.exitCode = 1;
    if (outcome === "not_yet") await tellOfEdits(task.id);
  },
});

export const review = command({
  name: "review",
  summary: "Show the review of a task or pull request, or start one",
  parameters: { target: TASK_OR_PULL, fresh: flag("review it again") },
  async run(input) {
    const reviewed = await act("review", input, ({ sha, status, findings }) =>
      lines(`Review${sha ? ` of ${short(sha)}` : ""}: ${bold(status)}`, findingLines(findings)),
    );
    noteShown([reviewed]);
  },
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

export const train = command({
  name: "train",
  summary: "Show the merge trains",
  parameters: { project: option(text, "name", "only this project's", "p"), watch: WATCH },
  run: ({ project, watch }) =>
    report(watch, {
      read: () => call("list_landings", { project }),
      render: trainView,
      staleInMs: ({ lines }) => (lines.length > 0 ? TRAIN_STALE_MS : undefined),
    }),
});
