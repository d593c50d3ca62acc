import { setTimeout as sleep } from "node:timers/promises";
import type { BatchPhase } from "../../client/index.ts";
import { command, flag, oneOf, option, remaining, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { follow, STOP } from "../connection/follow.ts";
import { lines } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { MARK } from "../terminal/style.ts";
import { batchView, planView } from "../views/batch.ts";
import { taskSummary } from "../views/task.ts";
import { currentProject } from "./current-project.ts";
import { report } from "./live.ts";
import { newPacket } from "./new-packet.ts";
import { PROJECT, WATCH } from "./parameters.ts";

const TARGET = remaining("area names, folders or PROMPT.md paths in the repository (default: all)");
const STARTING: readonly BatchPhase[] = ["launching", "planning"];
const ACTIVE: readonly BatchPhase[] = [...STARTING, "executing", "merging"];
const ADVICE_WITHIN_MS = 15_000;

function targetText(words: readonly string[]): string {
  return words.map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(" ") || "all";
}

async function inProject<Rest extends { project: string | undefined }>(input: Rest) {
  return { ...input, project: await currentProject(input.project) };
}

/** Between batches, the advice waits for a host's look at the packets, unless something holds that. */
async function readStatus(project: string) {
  const giveUpAt = Date.now() + ADVICE_WITHIN_MS;
  for (;;) {
    const result = await call("orch_status", { project });
    const { situation, holds } = result.batch;
    if (situation !== null || holds.length > 0 || Date.now() > giveUpAt) return result;
    await sleep(100);
  }
}

function showStatus(project: string, watch: boolean | undefined): Promise<void> {
  return report(watch, {
    read: () => readStatus(project),
    render: batchView,
    isFinal: ({ batch }) => !ACTIVE.includes(batch.phase),
  });
}

const start = command({
  name: "start",
  summary: "Run the packets on a branch of their own",
  parameters: { target: TARGET, project: PROJECT, watch: WATCH },
  async run({ target, watch, ...input }) {
    const { project } = await inProject(input);
    await call("orch_start", { project, target: targetText(target) });
    await follow(async () => {
      const result = await readStatus(project);
      const { phase, holds } = result.batch;
      if (STARTING.includes(phase) && holds.length === 0) return undefined;
      if (phase === "failed") process.exitCode = 1;
      if (!watch) show(result, batchView);
      return STOP;
    });
    if (watch) await showStatus(project, true);
  },
});

export const batch = {
  name: "batch",
  summary: "Turn a folder of task packets into one tested branch",
  commands: [
    command({
      name: "status",
      summary: "Show the newest batch, with a bar for each lane",
      parameters: { project: PROJECT, watch: WATCH },
      run: async ({ project, watch }) => showStatus(await currentProject(project), watch),
    }),
    command({
      name: "plan",
      summary: "Draw the waves and the expected schedule. It starts nothing",
      parameters: { target: TARGET, project: PROJECT },
      run: async ({ target, project }) =>
        act("orch_plan", await inProject({ project, target: targetText(target) }), planView),
    }),
    start,
    newPacket,
    command({
      name: "pause",
      summary: "Let the running packets finish, and start no more",
      parameters: { project: PROJECT },
      run: async (input) => act("orch_pause", await inProject(input), batchView),
    }),
    command({
      name: "resume",
      summary: "Continue, and rerun the failed packets",
      parameters: { project: PROJECT, force: flag("even if it was stopped or failed") },
      run: async (input) => act("orch_resume", await inProject(input), batchView),
    }),
    command({
      name: "abort",
      summary: "Stop it. Worktrees and branches stay",
      parameters: { project: PROJECT, hard: flag("give no grace period") },
      run: async (input) => act("orch_abort", await inProject(input), batchView),
    }),
    command({
      name: "integrate",
      summary: "Take its branch through the gates to the base",
      parameters: {
        project: PROJECT,
        mode: option(oneOf("fast-forward", "merge", "pr"), "mode", "how"),
        branch: option(text, "branch", "the branch of an earlier batch"),
        force: flag("even if it is not complete"),
      },
      run: async (input) =>
        act("orch_integrate", await inProject(input), (result) =>
          lines(taskSummary(result), ...result.warnings.map((each) => `${MARK.warning} ${each}`)),
        ),
    }),
  ],
};
