import { existsSync, writeFileSync } from "node:fs";
import { SAMPLE_CHECK, SAMPLE_PROFILE, SAMPLE_PROJECT } from "../../contract/sample.ts";
import { shellWord } from "../../contract/words.ts";
import { connect, presentable } from "../connection/client.ts";
import type { Credentials } from "../connection/credentials.ts";
import { follow, STOP } from "../connection/follow.ts";
import { distPath, homePath } from "../paths.ts";
import { paragraphs, section } from "../terminal/layout.ts";
import { say } from "../terminal/output.ts";
import { cyan, dim, typed } from "../terminal/style.ts";
import { taskTable } from "../views/task.ts";
import { eventLine } from "../views/transcript.ts";
import { writeSampleFiles } from "./files.ts";

const TASKS = [
  { name: "format-prices", prompt: "Add formatPrice, which writes cents as dollars, with a test." },
  { name: "add-discounts", prompt: "Add percentage discounts, in whole cents, with a test." },
  { name: "add-workflow", prompt: "Run the tests on every push." },
];

const TOLD = [
  "gate_failed",
  "task_submitted",
  "task_merged",
  "task_ended",
  "ask_raised",
  "launch_failed",
];

/** Queues the sample's tasks, once per home, and only in a workspace that has no project. */
export async function prepareSample(owner: Credentials): Promise<boolean> {
  const marker = homePath("server/sample-offered");
  const client = connect(owner);
  if (existsSync(marker) || (await client.call("list_projects", {})).projects.length > 0)
    return false;

  await client.call("add_project", {
    name: SAMPLE_PROJECT,
    repo: writeSampleFiles(),
    check: SAMPLE_CHECK,
    model: SAMPLE_PROFILE,
    merge: "auto",
  });
  writeFileSync(marker, "");
  for (const { name, prompt } of TASKS) {
    await client.call("start_task", {
      project: SAMPLE_PROJECT,
      name,
      prompt: `${prompt}\n\n(A sample task. Its agent and its reviewer are scripts, not models.)`,
      // The install that has just run leaves the load high, which would hold an ordinary task.
      priority: "urgent",
    });
  }
  return true;
}

function nextSteps(): string {
  const steps = [
    [
      "Put sluice on the PATH, in another terminal",
      cyan(`export PATH=${shellWord(distPath("bin"))}:"$PATH"`),
    ],
    ["Let the waiting task merge", typed("approve add-workflow")],
    ["Use it on your own repository", `${typed("init")} && ${typed("run --watch", '"…"')}`],
    ["Remove the sample", typed("sample remove")],
  ];
  return section("Next", steps.map(([what, how]) => `  ${dim(`# ${what}`)}\n  ${how}`).join("\n"));
}

/** Tells the sample's story until each task has ended or waits for the owner. */
export async function narrateSample(owner: Credentials, signal: AbortSignal): Promise<void> {
  const client = connect(owner);
  let after = 0;
  say(
    `\n${section("Three sample tasks", dim("  The agents are scripted. The gates and merges are real."))}`,
  );

  await follow(
    async (again) => {
      const { tasks } = presentable(await client.call("list_tasks", { project: SAMPLE_PROJECT }));
      const { asks } = await client.call("list_asks", {});
      const { events, cursor } = presentable(
        await client.call("list_events", { after, limit: 200 }),
      );
      after = cursor;
      for (const event of events.filter(({ type }) => TOLD.includes(type)))
        say(`  ${eventLine(event)}`);
      if (events.length === 200) again();

      const isSettled = tasks.every(
        ({ id, ended_at }) => ended_at || asks.some(({ task }) => task === id),
      );
      if (!isSettled) return undefined;
      say(`\n${paragraphs(taskTable(tasks.toReversed()), nextSteps())}\n`);
      return STOP;
    },
    { credentials: owner, signal },
  );
}
