import { gistOfCall } from "../../client/format.ts";
import type { Event, EventType, TranscriptItem } from "../../client/index.ts";
import { indent, oneLine, screenWidth } from "../terminal/layout.ts";
import { bold, cyan, dim, MARK, red } from "../terminal/style.ts";
import { truncate } from "../terminal/width.ts";

const FOLDED_LINES = 6;

/** Blank lines, and the tags that mark a log as data for a model. */
const NOT_WORTH_A_LINE = /^\s*$|^<\/?untrusted[^>]*>$/;

function firstLines(text: string, limit: number): string {
  const all = text.split("\n").filter((line) => !NOT_WORTH_A_LINE.test(line));
  if (all.length <= limit) return all.join("\n");
  return [...all.slice(0, limit), `… ${all.length - limit} more lines`].join("\n");
}

/** Every line that an agent wrote is indented, so none can pass for Sluice's own. */
export function transcriptItem(item: TranscriptItem, isFull = false): string {
  const fold = (limit: number) => (isFull ? item.text.trimEnd() : firstLines(item.text, limit));
  switch (item.kind) {
    case "user":
      return `\n${bold(`› ${oneLine(item.author ?? "user")}`)}\n${indent(fold(FOLDED_LINES), dim("│ "))}\n`;
    case "assistant":
    case "output":
      return indent(item.text.trimEnd());
    case "tool": {
      const input = oneLine(isFull ? item.text : gistOfCall(item.text));
      const line = `  ${cyan(`▸ ${oneLine(item.tool ?? "tool")}`)} ${dim(input)}`;
      return isFull ? line : truncate(line, Math.min(screenWidth(), 160));
    }
    case "tool_result":
      if (item.is_error) return red(indent(fold(FOLDED_LINES), "    "));
      return isFull ? dim(indent(item.text, "    ")) : "";
    case "notice":
      return dim(indent(item.text.trimEnd()));
  }
}

const EVENT_MARKS: Partial<Record<EventType, string>> = {
  gate_passed: MARK.good,
  task_merged: MARK.good,
  base_green: MARK.good,
  gate_failed: MARK.bad,
  launch_failed: MARK.bad,
  base_red: MARK.bad,
  ask_raised: MARK.warning,
  task_escalated: MARK.warning,
  landing_void: MARK.warning,
  bound_reached: MARK.warning,
  merged_outside_gates: MARK.warning,
};

export function eventLine(event: Event): string {
  const time = new Date(event.at).toTimeString().slice(0, 8);
  return `${dim(time)} ${EVENT_MARKS[event.type] ?? dim("·")} ${oneLine(event.text)}`;
}
