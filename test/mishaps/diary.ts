import type { Scene } from "./scene.ts";

export interface Entry {
  readonly at: number;
  readonly text: string;
}

/** Sets what Sluice says of each task between the story's own entries. No verdict rests on it. */
export async function writeDiary(scene: Scene, entries: Entry[]): Promise<string> {
  const all = [...entries];
  for (const task of (await scene.look()).tasks) {
    const { events } = await scene.sluice.call("list_events", { task: task.id });
    for (const { at, text } of events.reverse()) {
      all.push({ at, text: `    ${text.replaceAll(scene.fullName(""), "")}` });
    }
  }
  return all
    .sort((a, b) => a.at - b.at)
    .map(({ text }) => text)
    .join("\n");
}
