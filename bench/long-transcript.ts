import type { Client, Input } from "../src/client/index.ts";
import { addPlayedProject, createPlayedRemote, linkPlayedMachine } from "./played-machine.ts";

export type Entry = Input<"append_transcript">["entries"][number];

const UPLOAD_ITEMS = 500;

/** Adds a project, and plays a machine whose agent says a great deal in a chat. Returns the chat. */
export async function writeTranscript(
  owner: Client,
  project: string,
  items: number,
  entry: (index: number) => Entry,
): Promise<string> {
  const played = await linkPlayedMachine(owner, "talker", 1);
  await addPlayedProject(owner, played, createPlayedRemote(), project);
  const { sync, client: machine } = played;

  const { session } = await owner.call("start_session", { project, prompt: "Talk" });
  const launch = (await sync([])).jobs.find(({ spec }) => spec?.kind === "launch")?.id;
  if (launch === undefined) throw new Error("The chat was given no launch.");
  for (let offset = 0; offset < items; offset += UPLOAD_ITEMS) {
    const entries = Array.from({ length: UPLOAD_ITEMS }, (_, index) => entry(offset + index));
    await machine.call("append_transcript", { launch, offset, entries });
  }
  return session.id;
}
