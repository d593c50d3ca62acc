import { relativeTime } from "../../client/format.ts";
import type { Task } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { HOUR_MS } from "../../contract/limits.ts";
import { plural, short } from "../../contract/words.ts";
import { command, number, option } from "../command.ts";
import { call } from "../connection/client.ts";
import { paragraphs, section, table } from "../terminal/layout.ts";
import { show } from "../terminal/output.ts";
import { bold, dim, typed } from "../terminal/style.ts";
import { askHandle } from "../views/ask.ts";
import { taskHandle, taskNote } from "../views/task.ts";

function mergedRow(task: Task): string[] {
  const proof = task.gates.find(({ gate, verdict }) => gate === "proof" && verdict === "pass");
  return [
    dim(short(task.merged_sha ?? "")),
    task.name,
    dim(describeCost(task.usage) ?? ""),
    dim(proof?.reason ?? ""),
  ];
}

const troubleRow = (task: Task) => [dim(taskHandle(task)), task.name, taskNote(task)];

export const digest = command({
  name: "digest",
  summary: "Tell what happened while you were away",
  parameters: { hours: option(number, "n", "how far to look back (default: 24)") },
  async run({ hours }) {
    const since = hours === undefined ? undefined : Math.max(0, Date.now() - hours * HOUR_MS);
    const [told, { asks }] = await Promise.all([
      call("get_digest", { since }),
      call("list_asks", {}),
    ]);
    const stuck = told.stuck.filter(({ id }) => !asks.some(({ task }) => task === id));
    const cost = describeCost(told);
    const headline = [
      `${plural(told.merged_count, "task")} merged`,
      told.failed.length > 0 && `${told.failed.length} failed`,
      stuck.length > 0 && `${stuck.length} stuck`,
      asks.length > 0 && `${plural(asks.length, "ask")} for you`,
    ];
    show({ ...told, asks }, () =>
      paragraphs(
        `${bold(`Since ${relativeTime(told.since)}: ${headline.filter(Boolean).join(", ")}.`)}${cost ? ` Cost: ${cost}.` : ""}`,
        section("Merged, in order", table(told.merged.toReversed().map(mergedRow))),
        section("Failed", table(told.failed.map(troubleRow))),
        section("Stuck", table(stuck.map(troubleRow))),
        section("Waiting for you", table(asks.map((ask) => [dim(askHandle(ask)), ask.title]))),
        asks.length > 0 && `Read those with ${typed("asks")}.`,
      ),
    );
  },
});
