import type { PacketProgress, StepReview } from "../contract/jobs/index.ts";
import {
  type Line,
  linesUnder,
  outline,
  plain,
  readBoxes,
  readSteps,
  type Step,
  splitLines,
} from "./outline.ts";
import type { Prompt } from "./prompt.ts";

// oxlint-disable-next-line no-control-regex -- a NUL is what a damaged file is known by
const DAMAGE = /[\u0000\uFFFD]|^<{7} /m;
const LABELS = {
  complete: "✅ Complete",
  "in-progress": "🟨 In Progress",
  "not-started": "⬜ Not Started",
};
const TABLES = {
  Reviews: ["#", "Type", "Step", "Verdict", "File"],
  Discoveries: ["Discovery", "Disposition", "Location"],
  "Execution Log": ["Timestamp", "Action", "Outcome"],
};

export function isDamaged(status: string): boolean {
  return DAMAGE.test(status);
}

export function createStatus({ id, name, size, review_level, steps }: Prompt): string {
  const fields = {
    "Current Step": "Not started",
    Status: LABELS["not-started"],
    "Last Updated": "",
    "Review Level": review_level,
    "Review Counter": 0,
    Iteration: 0,
    Size: size,
  };
  const describeStep = (step: Step) => [
    `### Step ${step.number}: ${step.name}`,
    `**Status:** ${LABELS["not-started"]}`,
    "",
    ...step.boxes.map(({ text, isTicked }) => `- [${isTicked ? "x" : " "}] ${text}`),
  ];
  const blocks = [
    [`# ${id}: ${name}`],
    Object.entries(fields).map(([field, value]) => `**${field}:** ${value}`),
    ...steps.map(describeStep),
    ...Object.entries(TABLES).map(([title, columns]) => tableOf(title, columns)),
  ];
  return `${blocks.map((block) => block.join("\n").trimEnd()).join("\n\n")}\n`;
}

export function readProgress(status: string): PacketProgress {
  const lines = outline(status);
  const boxes = readBoxes(lines);
  const current = readSteps(lines).find((step) => stateOf(step) !== "complete");
  return {
    step: current ? titleOf(current).slice(0, 300) : null,
    ticked: boxes.filter(({ isTicked }) => isTicked).length,
    boxes: boxes.length,
  };
}

/** Marks only the first incomplete step as in progress, and logs the start. `at` is an ISO time. */
export function beginIteration(status: string, at: string): string {
  const lines = outline(status);
  const text = splitLines(status);
  const [current, ...later] = readSteps(lines).filter((step) => stateOf(step) !== "complete");
  const setState = (step: Step, label: string) => {
    const line = findField(step.lines, "Status");
    if (line) text[line.number - 1] = `**Status:** ${label}`;
    else text[step.heading.number - 1] += `\n**Status:** ${label}`;
  };
  if (current) setState(current, LABELS["in-progress"]);
  for (const step of later)
    if (stateOf(step) === "in-progress") setState(step, LABELS["not-started"]);

  const iteration = readCounter(status, "Iteration") + 1;
  const title = current ? titleOf(current) : "Finishing";
  const header = {
    "Current Step": title,
    Status: LABELS["in-progress"],
    "Last Updated": at.slice(0, 10),
    Iteration: iteration,
  };
  const row = [at.slice(0, 16).replace("T", " "), `Iteration ${iteration} started`, title];
  return keepLineEnds(status, appendRow(setFields(text.join("\n"), header), "Execution Log", row));
}

export function reviewFile({ type, step }: StepReview, number: number): string {
  return `.reviews/R${String(number).padStart(3, "0")}-${type}-step${step}.md`;
}

/** Adds the reviews that the table does not name yet. */
export function recordReviews(status: string, reviews: readonly StepReview[]): string {
  let updated = splitLines(status).join("\n");
  for (const [index, review] of reviews.entries()) {
    const file = reviewFile(review, index + 1);
    if (updated.includes(file)) continue;
    const row = [String(index + 1), review.type, String(review.step), review.verdict, file];
    updated = appendRow(setFields(updated, { "Review Counter": index + 1 }), "Reviews", row);
  }
  return keepLineEnds(status, updated);
}

function titleOf({ number, name }: Step): string {
  return `Step ${number}: ${name}`;
}

function stateOf(step: Step): keyof typeof LABELS {
  const said = findField(step.lines, "Status")?.text ?? "";
  if (/✅|(?<!in|not )complete/i.test(said)) return "complete";
  return /🟨|progress/iu.test(said) ? "in-progress" : "not-started";
}

function findField(lines: readonly Line[], name: string): Line | undefined {
  return lines.find(
    ({ kind, text }) =>
      kind !== "hidden" && plain(text).toLowerCase().startsWith(`${name.toLowerCase()}:`),
  );
}

function headerOf(status: string): Line[] {
  const lines = outline(status);
  return lines.slice(0, readSteps(lines)[0]?.heading.number);
}

function readCounter(status: string, name: string): number {
  return Number(/\d+/.exec(findField(headerOf(status), name)?.text ?? "")?.[0] ?? 0);
}

function setFields(status: string, fields: Record<string, string | number>): string {
  const header = headerOf(status);
  const text = status.split("\n");
  const missing: string[] = [];
  for (const [name, value] of Object.entries(fields)) {
    const line = findField(header, name);
    if (line) text[line.number - 1] = `**${name}:** ${value}`;
    else missing.push(`**${name}:** ${value}`);
  }
  return text
    .toSpliced(header.find(({ level }) => level === 1)?.number ?? 0, 0, ...missing)
    .join("\n");
}

function rowOf(cells: readonly string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
}

function tableOf(title: string, columns: readonly string[]): string[] {
  return [`## ${title}`, "", rowOf(columns), rowOf(columns.map(() => "---"))];
}

function appendRow(status: string, title: keyof typeof TABLES, cells: readonly string[]): string {
  const lines = outline(status);
  const heading = lines.findIndex(
    ({ kind, text }) => kind === "heading" && plain(text).toLowerCase() === title.toLowerCase(),
  );
  const last =
    heading === -1
      ? undefined
      : linesUnder(lines, heading, 2).findLast(({ text }) => text.startsWith("|"));
  const text = status.split("\n");
  if (last) return text.toSpliced(last.number, 0, rowOf(cells)).join("\n");

  const table = [...tableOf(title, TABLES[title]), rowOf(cells)];
  if (heading !== -1) return text.toSpliced(heading + 1, 0, ...table.slice(1), "").join("\n");
  return `${status.trimEnd()}\n\n${table.join("\n")}\n`;
}

function keepLineEnds(original: string, updated: string): string {
  return original.includes("\r\n") ? updated.replaceAll("\n", "\r\n") : updated;
}
