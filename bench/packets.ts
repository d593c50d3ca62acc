import { readConfig } from "../src/packets/config.ts";
import { discover } from "../src/packets/discovery.ts";
import { resolvePackets } from "../src/packets/resolve.ts";
import { planBatch } from "../src/packets/schedule.ts";
import { packetTemplate } from "../src/packets/template.ts";
import { type Figure, inTurns } from "./figure.ts";

/** Each needs two earlier ones and shares a folder with others, and a third share one file. */
function writePackets(count: number): Map<string, string> {
  const files = new Map<string, string>();
  for (let index = 0; index < count; index += 1) {
    const needs = index < 10 ? [] : [index >> 1, index - 1 - ((index * 7) % 10)];
    const scope = [
      `src/part-${index % 40}/*`,
      `docs/${index}.md`,
      ...(index % 3 === 0 ? ["package.json"] : []),
    ];
    const text = packetTemplate({ id: `P-${index}`, name: "A packet" })
      .replace("**Size:** M", `**Size:** ${"SML".charAt((index * 5) % 3)}`)
      .replace("- None", needs.map((one) => `- P-${one}`).join("\n"))
      .replace(
        "## File Scope\n",
        `## File Scope\n${scope.map((entry) => `- ${entry}`).join("\n")}\n`,
      );
    files.set(`tasks/P-${index}/PROMPT.md`, text);
  }
  return files;
}

/** All that `orch_plan` computes, from the files' text to the schedule. */
function plan(files: ReadonlyMap<string, string>): void {
  const { config } = readConfig();
  const { found } = discover([...files.keys()], "tasks", config);
  const { packets } = resolvePackets(found, (path) => files.get(path));
  if (planBatch(packets, config).schedule.length !== files.size)
    throw new Error("A packet was not scheduled.");
}

export async function measurePackets(): Promise<Figure[]> {
  const [many, few] = [writePackets(5_000), writePackets(500)];
  const [value = 0, floor] = await inTurns(
    7,
    () => plan(many),
    () => plan(few),
  );
  return [{ name: "Planning 5,000 packets, against 500", unit: "ms", value, floor, at_most: 15 }];
}
