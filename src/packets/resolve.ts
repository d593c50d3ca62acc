import type { Packet, PlanProblem } from "../contract/jobs/index.ts";
import { type Found, inFolder, nameOf, PROMPT_FILE } from "./discovery.ts";
import { findCycles } from "./graph.ts";
import { formatReference, type Prompt, type Reference, readPrompt } from "./prompt.ts";

type Entry = Found & Prompt;

/** Reads the packets that were found and resolves their dependencies, reporting every problem. */
export function resolvePackets(
  found: readonly Found[],
  textOf: (path: string) => string | undefined,
): { packets: Packet[]; problems: PlanProblem[] } {
  const problems: PlanProblem[] = [];
  const report = ({ folder }: Found, line: number, code: string, message: string) =>
    problems.push({ code, file: inFolder(folder, PROMPT_FILE), line, message });

  const byId = new Map<string, Entry[]>();
  const pending = new Map<string, Entry>();
  for (const one of found) {
    const text = textOf(inFolder(one.folder, PROMPT_FILE));
    const entry = { ...one, ...readPrompt(text ?? "", nameOf(one.folder)) };
    const { id, titleLine } = entry;
    const twin = pending.get(id ?? "");
    if (entry.state === "pending") {
      if (text?.trim() === "")
        report(
          entry,
          1,
          "empty_prompt",
          "It is empty. Say what the work is, or remove its folder.",
        );
      if (id === undefined)
        report(
          entry,
          1,
          "parse_missing_id",
          "It has no ID. Begin it with `# Task: AB-001 - Its name`.",
        );
      else if (twin)
        report(
          entry,
          titleLine,
          "duplicate_id",
          `${id} is also the ID of ${twin.folder}. Renumber one.`,
        );
      else pending.set(id, entry);
    }
    if (id !== undefined) byId.set(id, [...(byId.get(id) ?? []), entry]);
  }

  const packets = [...pending].map(([id, entry]): Packet => {
    const needs = entry.references.flatMap((reference) => {
      const outcome = resolve(entry, reference, byId.get(reference.id) ?? []);
      if (typeof outcome !== "string") report(entry, reference.line, outcome.code, outcome.message);
      return outcome === "pending" ? [reference.id] : [];
    });
    return describe(id, entry, [...new Set(needs)]);
  });

  for (const cycle of findCycles(packets)) {
    const entry = pending.get(cycle[0] ?? "");
    const line = entry?.references.find(({ id }) => id === cycle[1])?.line ?? 1;
    if (entry)
      report(
        entry,
        line,
        "dep_unresolved",
        `These need each other: ${cycle.join(" → ")}. Remove one dependency.`,
      );
  }
  return { packets: packets.sort((a, b) => (a.id < b.id ? -1 : 1)), problems };
}

function resolve(from: Entry, reference: Reference, sameId: readonly Entry[]) {
  const name = formatReference(reference);
  const matches = sameId.filter(
    ({ area }) => reference.area === undefined || area === reference.area,
  );
  const [first] = matches;
  if (!first)
    return { code: "dep_unresolved", message: `It needs ${name}, and there is no such packet.` };

  const areas = [...new Set(matches.map(({ area }) => `${area}/${reference.id}`))];
  if (areas.length > 1)
    return {
      code: "dep_ambiguous",
      message: `${name} could be ${areas.join(" or ")}. Write which.`,
    };
  if (matches.includes(from))
    return { code: "dep_unresolved", message: `It needs itself: ${name} → ${name}.` };
  if (matches.some(({ state }) => state === "pending")) return "pending";
  if (matches.some(({ state }) => state === "done")) return "done";
  const message = `It needs ${name}, which is unfinished and outside the target. Add ${first.folder} to the target.`;
  return { code: "dep_pending", message };
}

function describe(id: string, entry: Entry, needs: string[]): Packet {
  const { name, folder, size, review_level, file_scope, context, references, steps } = entry;
  return {
    id,
    name,
    folder,
    size,
    review_level,
    dependencies: references.map(formatReference),
    needs,
    file_scope,
    steps: steps.map(({ number }) => number),
    boxes: steps.reduce((sum, { boxes }) => sum + boxes.length, 0),
    context,
  };
}
