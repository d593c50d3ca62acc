import { asks, listOpenAsks, shownKind } from "../../core/asks/index.ts";
import { pullName } from "../../../contract/words.ts";
import { countPending, getSession } from "../../core/sessions/index.ts";
import { countTasks, type Task } from "../../core/tasks/index.ts";
import { describeTask, pageTasks } from "../../core/work/index.ts";
import {
  boundedSection,
  notes,
  oneLine,
  paragraphs,
  type Tx,
  untrusted,
} from "../../kernel/index.ts";
import { keepsMemo, type Lead, TECH } from "./store.ts";

/** These keep a brief under 8,000 tokens at any number of tasks. */
const SHOWN = { notes: 6, asks: 8, running: 20, queued: 10, failed: 3 };
/** Shared by the charter, the memo and the pins. The first two at their longest leave 3,000. */
const DIRECTION_CHARS = 17_000;

/** Pins carry the owner's authority, so they are unfenced, and whole or left out. Newest first. */
function pinsSection({ pins, memo, charter: { goal, area_text, body } }: Lead): string {
  const shown: string[] = [];
  let room = DIRECTION_CHARS - [memo, goal, area_text, body].join("").length;
  for (const line of pins.map(({ text }) => `- ${text}`).toReversed()) {
    if (line.length > room) continue;
    room -= line.length;
    shown.unshift(line);
  }
  const rest = pins.length - shown.length;
  if (rest > 0) shown.push(`${rest} more, also in force: read them with \`direction\`.`);
  return `### Pins (the owner's own words, in force)\n${shown.join("\n") || "None."}`;
}

/** A hold's sentence may name a tool that this reader lacks, so only the Tech lead gets it whole. */
function taskLine(tx: Tx, lead: Lead, task: Task): string {
  const { id, name, project, state, pull, armed, machine, holds } = describeTask(tx, task);
  const [hold] = holds;
  const held =
    task.state === "queued" && task.session !== null
      ? countPending(tx, getSession(tx, task.session)) - 1
      : 0;
  const why =
    hold &&
    (lead.kind === TECH || !hold.reason.includes("`")
      ? oneLine(hold.reason, 90)
      : `held (${hold.kind})`);
  const facts = [
    state,
    pull && pullName(pull),
    armed && "armed",
    machine && `on ${oneLine(machine, 20)}`,
    held > 0 && `${held} messages held`,
    why,
  ];
  return `${oneLine(`${project}/${name}`, 60)} (${id}): ${facts.filter(Boolean).join(", ")}`;
}

function taskSections(tx: Tx, lead: Lead): string[] {
  const totals = countTasks(tx);
  const page = (state: Task["state"], limit: number) => pageTasks(tx, { state, limit }).page;
  const lines = (some: readonly Task[]) => some.map((task) => taskLine(tx, lead, task));
  const running = (["gating", "landing", "working"] as const)
    .flatMap((state) => page(state, SHOWN.running))
    .slice(0, SHOWN.running);
  const failed = page("failed", SHOWN.failed).map(
    ({ name, id, end_reason }) => `${oneLine(name, 60)} (${id}): ${oneLine(end_reason ?? "", 120)}`,
  );
  return [
    boundedSection(
      "Running tasks",
      lines(running),
      totals.working + totals.gating + totals.landing,
      "use `list_tasks`",
    ),
    boundedSection(
      "Queue, in order",
      lines(page("queued", SHOWN.queued)),
      totals.queued,
      "use `list_tasks`",
    ),
    ...(failed.length > 0
      ? [boundedSection("Failed tasks", failed, totals.failed, "use `list_tasks`")]
      : []),
  ];
}

export function digest(tx: Tx, lead: Lead): string {
  const own = "WHERE coalesce(lead, 'tech') = ?";
  const log = notes.list(tx, `${own} ORDER BY id DESC LIMIT ?`, lead.kind, SHOWN.notes).reverse();
  const open = listOpenAsks(tx, SHOWN.asks).map(
    (ask) => `${ask.id} (${shownKind(ask)}): ${oneLine(ask.title, 120)}`,
  );
  return paragraphs(
    "## Digest\nThis comes from storage at the start of this turn. Where it differs from what you remember, it is right.",
    keepsMemo(tx, lead.kind) && pinsSection(lead),
    keepsMemo(tx, lead.kind) &&
      `### Your memo\n${lead.memo === null ? "None yet." : untrusted("memo", lead.memo)}`,
    boundedSection(
      "Decision log",
      log.map(({ text }) => oneLine(text, 160)),
      notes.count(tx, own, lead.kind),
      "use `list_notes`",
    ),
    boundedSection("Open asks", open, asks.count(tx, "WHERE state = 'open'"), "use `list_asks`"),
    ...taskSections(tx, lead),
  );
}
