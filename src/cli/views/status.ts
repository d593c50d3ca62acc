import { relativeTime } from "../../client/format.ts";
import type { Ask, Night, Output, Task } from "../../client/index.ts";
import { describeCost, dollars } from "../../contract/cost.ts";
import { plural, short } from "../../contract/words.ts";
import { indent, lines, paragraphs, section, table } from "../terminal/layout.ts";
import { bold, dim, MARK, typed } from "../terminal/style.ts";
import { askHandle } from "./ask.ts";
import { barTable, holdLines, taskTable } from "./task.ts";

export interface Status {
  readonly workspace: Output<"get_workspace">;
  /** Open tasks first, then those that ended last. */
  readonly tasks: readonly Task[];
  readonly asks: readonly Ask[];
  readonly bars: Output<"list_visible_bars">["items"];
}

export function nightSummary(night: Night): string {
  const merges = night.max_merges === null ? "" : ` of ${night.max_merges}`;
  const cost = night.max_cost_usd === null ? "" : ` of ${dollars(night.max_cost_usd)}`;
  const spent = `${night.merges}${merges} merges, ${describeCost(night) ?? (cost ? dollars(0) : "no cost reported")}${cost}`;
  return `Night: ${spent}. ${night.stopped_by ?? `It ends ${relativeTime(night.until_at)}.`}`;
}

function headline({ workspace, tasks, cost_today }: Status["workspace"]): string {
  const totals = Object.entries(tasks).flatMap(([state, total]) =>
    total ? `${total} ${state}` : [],
  );
  const cost = describeCost(cost_today);
  if (cost) totals.push(cost === "unknown" ? "cost unknown today" : `${cost} today`);
  return `${bold(workspace)}  ${dim(totals.join(" · "))}`.trimEnd();
}

export function statusView({ workspace, tasks, asks, bars }: Status): string {
  const { queued, working, gating, landing } = workspace.tasks;
  const unlisted = queued + working + gating + landing - tasks.filter((t) => !t.ended_at).length;
  const askRows = asks.map((ask) => [
    `${MARK.warning} ${ask.title}`,
    ask.sha ? dim(short(ask.sha)) : "",
    typed("approve", askHandle(ask)),
  ]);
  return paragraphs(
    lines(
      headline(workspace),
      holdLines(workspace.holds),
      workspace.night && indent(nightSummary(workspace.night)),
    ),
    section("Needs you", table(askRows)),
    section(
      "Tasks",
      lines(
        taskTable(tasks),
        unlisted > 0 && indent(`… and ${plural(unlisted, "more open task")}: ${typed("tasks")}`),
      ),
    ),
    section("Progress", barTable(bars)),
    tasks.length === 0 &&
      `No tasks yet. In a repository, run ${typed("init")}, then ${typed("run", '"…"')}.`,
  );
}
