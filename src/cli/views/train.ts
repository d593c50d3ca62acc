import { relativeTime } from "../../client/format.ts";
import type { Landing } from "../../client/index.ts";
import {
  arrangeLines,
  type Candidate,
  type DrawnLine,
  failureOf,
  holds,
  listEarlier,
  type ReadyTask,
  type Stage,
  type Train,
  whenItLands,
} from "../../client/train.ts";
import { plural } from "../../contract/words.ts";
import {
  indent,
  lines,
  oneLine,
  pad,
  paragraphs,
  screenWidth,
  section,
  table,
} from "../terminal/layout.ts";
import { bold, dim, MARK, yellow } from "../terminal/style.ts";
import { truncate, widthOf } from "../terminal/width.ts";

const MARKS: Record<Stage, string> = {
  building: MARK.waiting,
  testing: MARK.active,
  failed: MARK.bad,
  merging: MARK.good,
};
const SUSPECT = yellow("?");
const NAME_WIDTH = { least: 8, readable: 24, most: 60 };

const widest = (texts: readonly string[]) => Math.max(0, ...texts.map(widthOf));

/** One column for each candidate. The first row names their stages, or else numbers them. */
function drawCandidates({ tasks, candidates }: DrawnLine, hasWords: boolean): string[] {
  const cell = (candidate: Candidate, task: ReadyTask) =>
    holds(candidate, task) ? MARKS[candidate.stage] : dim("·");
  const columns = candidates.map((candidate, index) => {
    const title = hasWords ? candidate.stage : String(index + 1);
    const margin = " ".repeat(Math.floor((title.length - 1) / 2));
    return [dim(title), ...tasks.map((task) => pad(margin + cell(candidate, task), title.length))];
  });
  return Array.from({ length: tasks.length + 1 }, (_, row) =>
    columns.map((column) => column[row]).join(hasWords ? "  " : " "),
  );
}

function drawLine(line: DrawnLine, now: number, width: number): string {
  const { project, base, tasks, candidates } = line;
  const names = [dim("task"), ...tasks.map(({ name }) => oneLine(name))];
  const times = [dim("lands"), ...tasks.map((task) => whenItLands(task, now))];
  // The margin and two gaps take six columns.
  const roomBeside = (grid: readonly string[]) => width - widest(grid) - widest(times) - 6;
  const worded = drawCandidates(line, true);
  const hasWords = roomBeside(worded) >= Math.min(widest(names), NAME_WIDTH.readable);
  const grid = hasWords ? worded : drawCandidates(line, false);
  const room = Math.max(NAME_WIDTH.least, roomBeside(grid));
  const nameWidth = Math.min(widest(names), NAME_WIDTH.most, room);

  const rows = names.map((name, row) => {
    const margin = tasks[row - 1]?.is_suspect ? SUSPECT : " ";
    const cells = [pad(truncate(name, nameWidth), nameWidth), grid[row], times[row]];
    return `${margin} ${cells.filter(Boolean).join("  ")}`;
  });
  const stages = hasWords ? [] : [...new Set(candidates.map(({ stage }) => stage))];
  const legend = [
    ...stages.map((stage) => `${MARKS[stage]} ${stage}`),
    ...(tasks.some(({ is_suspect }) => is_suspect) ? [`${SUSPECT} suspect`] : []),
  ];
  const counts = `${plural(tasks.length, "task")} ready, ${plural(candidates.length, "candidate")}`;
  const failure = failureOf(line);
  return lines(
    ...[`${bold(`${project}:${base}`)}  ${dim(counts)}`, ...rows].map((row) =>
      truncate(row, width),
    ),
    legend.length > 0 && indent(legend.join("  ")),
    failure && indent(`${MARK.bad} ${oneLine(failure)}`),
  );
}

function earlierRow(landing: Landing, now: number): string[] {
  const { state, project, base, tasks, reason, created_at, ended_at } = landing;
  return [
    `${state === "landed" ? MARK.good : MARK.bad} ${state}`,
    dim(`${project}:${base}`),
    dim(relativeTime(ended_at ?? created_at, now)),
    tasks.map(({ name }) => name).join(", "),
    reason ?? "",
  ];
}

export function trainView(train: Train, now = Date.now(), width = screenWidth()): string {
  const earlier = table(listEarlier(train).map((landing) => earlierRow(landing, now)))
    .split("\n")
    .map((row) => truncate(row, width));
  const drawn = arrangeLines(train).map((line) => drawLine(line, now, width));
  return paragraphs(...drawn, section("Earlier", lines(...earlier))) || "Nothing has landed yet.";
}
