import { duration } from "../../client/format.ts";
import type { Batch, BatchPlan, PacketStatus } from "../../client/index.ts";
import { plural } from "../../contract/words.ts";
import { bar, indent, lines, paragraphs, screenWidth, section, table } from "../terminal/layout.ts";
import { blue, bold, cyan, dim, MARK } from "../terminal/style.ts";
import { holdLines } from "./task.ts";

const MARKS: Record<PacketStatus, string> = {
  pending: MARK.waiting,
  running: MARK.active,
  succeeded: MARK.good,
  failed: MARK.bad,
  stalled: MARK.bad,
  skipped: MARK.off,
  blocked: MARK.warning,
};

const marked = (mark: string, sentences: readonly string[]) =>
  lines(...sentences.map((sentence) => indent(`${mark} ${sentence}`)));

/** One lane of the schedule, each packet as wide as its size and named where the name fits. */
function lane(entries: BatchPlan["schedule"], columnsPerUnit: number): string {
  let column = 0;
  const blocks = entries.map(({ id, start, end }, index) => {
    const [from, to] = [Math.round(start * columnsPerUnit), Math.round(end * columnsPerUnit)];
    const width = Math.max(0, to - from - 1);
    const label = [id, id.replace(/^\D+/, "")].find((each) => each.length <= width) ?? "";
    const gap = " ".repeat(Math.max(0, from - column));
    column = Math.max(column, to);
    const block = to > from ? `▕${label.padEnd(width, "━")}` : "";
    return gap + (index % 2 === 0 ? cyan : blue)(block);
  });
  return blocks.join("");
}

export function planView({ packets, waves, schedule, warnings }: BatchPlan): string {
  if (packets.length === 0) return lines("No packets are pending.", marked(MARK.warning, warnings));
  const end = schedule.reduce((latest, entry) => Math.max(latest, entry.end), 0);
  const serial = schedule.reduce((sum, entry) => sum + entry.end - entry.start, 0);
  const columnsPerUnit = Math.min(10, (Math.min(screenWidth(), 160) - 12) / end);
  const lanes = [...new Set(schedule.map((entry) => entry.lane))].sort((a, b) => a - b);
  const inLane = (number: number) =>
    schedule.filter((entry) => entry.lane === number).sort((a, b) => a.start - b.start);
  const waveOf = new Map(waves.flatMap((wave, index) => wave.map((id) => [id, index] as const)));
  const byWave = packets.toSorted((a, b) => (waveOf.get(a.id) ?? 0) - (waveOf.get(b.id) ?? 0));

  const rows = byWave.map(({ id, name, size, dependencies }) => [
    waves[waveOf.get(id) ?? 0]?.[0] === id ? dim(`wave ${(waveOf.get(id) ?? 0) + 1}`) : "",
    id,
    dim(size),
    name,
    dim(dependencies.length > 0 ? `after ${dependencies.join(", ")}` : ""),
  ]);
  return paragraphs(
    section(`${plural(packets.length, "packet")} in ${plural(waves.length, "wave")}`, table(rows)),
    section(
      `Schedule: ${end} size units, against ${serial} one after another`,
      lines(
        ...lanes.map(
          (number) => `  ${dim(`lane ${number}`)} ${lane(inLane(number), columnsPerUnit)}`,
        ),
      ),
    ),
    marked(MARK.warning, warnings),
  );
}

export function batchView({ batch }: { batch: Batch }): string {
  if (batch.id === null) return batch.advice;
  const { packets, counts } = batch;
  const laneRows = Array.from({ length: batch.lanes }, (_, index) => {
    const packet = packets.find(({ lane, status }) => lane === index + 1 && status === "running");
    if (!packet) return [dim(`lane ${index + 1}`), dim("idle"), "", ""];
    const boxes = `${bar(packet.ticked, packet.boxes)} ${packet.ticked}/${packet.boxes}`;
    return [dim(`lane ${index + 1}`), packet.id, boxes, packet.step ?? packet.name];
  });
  const progress = `wave ${batch.wave} of ${batch.waves} · ${counts.succeeded} of ${packets.length} done`;
  return paragraphs(
    lines(
      `${bold(batch.branch ?? batch.id)}  ${batch.phase}  ${dim(`${progress} · ${duration(batch.elapsed_ms)}`)}`,
      holdLines(batch.holds),
      marked(MARK.bad, batch.errors),
      marked(MARK.warning, batch.warnings),
    ),
    counts.running > 0 && table(laneRows),
    packets.length > 0 &&
      indent(packets.map(({ id, status }) => `${MARKS[status]}\u00a0${id}`).join("  ")),
    lines(batch.summary, batch.advice),
  );
}
