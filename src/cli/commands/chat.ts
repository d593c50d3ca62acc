import type { Session } from "../../client/index.ts";
import { messageOf } from "../../contract/words.ts";
import { command, flag, option, optional, text } from "../command.ts";
import { call } from "../connection/client.ts";
import { follow, STOP } from "../connection/follow.ts";
import { UsageError, UserError } from "../errors.ts";
import { cleanText, safeJson } from "../terminal/clean.ts";
import { isInteractive } from "../terminal/input.ts";
import { lines } from "../terminal/layout.ts";
import { print, say, wantsJson } from "../terminal/output.ts";
import { bold, dim, MARK } from "../terminal/style.ts";
import { holdLines } from "../views/task.ts";
import { transcriptItem } from "../views/transcript.ts";
import { currentProject } from "./current-project.ts";
import { MODEL, PROJECT } from "./parameters.ts";
import { transcriptReader } from "./transcript-reader.ts";

const BACKLOG_ITEMS = 12;

/** A lead is addressed by its kind, which outlasts a fresh start. */
async function chooseListener(reference: string | undefined): Promise<string> {
  if (reference !== undefined) return reference;
  const { leads } = await call("list_leads", {});
  if (leads.some(({ kind }) => kind === "tech")) return "tech";
  throw new UserError(
    'There is no Tech lead yet. Create one with "sluice lead create tech --model claude", ' +
      'or start a plain chat with "sluice chat --new PROMPT".',
  );
}

function isAtRest({ status, pending_messages, holds }: Session): boolean {
  return status !== "running" && (pending_messages === 0 || holds.length > 0);
}

/** Each line typed is a message. When the input ends, so does the chat, after the last reply. */
async function converse(reference: string, backlog: number): Promise<void> {
  const readNewItems = transcriptReader(reference, backlog);
  const { createInterface } = await import("node:readline");
  const hasPrompt = isInteractive();
  const typed: string[] = [];
  const sent = new Set<string>();
  let isInputOver = false;
  let wake = (): void => undefined;
  let lastHolds = "";

  const output = hasPrompt ? process.stdout : undefined;
  const reader = createInterface({ input: process.stdin, output, prompt: bold("› ") });
  reader.on("line", (line) => {
    if (line.trim()) typed.push(line.trim());
    wake();
  });
  reader.on("close", () => {
    isInputOver = true;
    wake();
  });

  await follow(async (again) => {
    wake = again;
    const wasInputOver = isInputOver;
    const notes: string[] = [];
    if (!hasPrompt && sent.size === 0) notes.push(...(await readNewItems()).map(render));
    for (const message of typed.splice(0)) {
      sent.add(message);
      await call("send", { session: reference, message }).catch((error: unknown) => {
        if (!hasPrompt) throw error;
        notes.push(`${MARK.bad} Not sent: ${cleanText(messageOf(error))}`);
      });
    }
    const { session } = await call("get_session", { session: reference });
    const items = await readNewItems();
    const unseen = items.filter(
      (item) => !(hasPrompt && item.kind === "user" && sent.has(item.text)),
    );
    const holds = holdLines(session.holds);
    const news = lines(
      ...notes,
      ...unseen.map(render),
      holds !== lastHolds && !wantsJson() && holds,
    );
    lastHolds = holds;

    if (news) print(`${hasPrompt ? "\r\u001b[K" : ""}${news}`);
    if (hasPrompt && !isInputOver) reader.prompt(true);
    return wasInputOver && (hasPrompt || isAtRest(session)) ? STOP : undefined;
  }).finally(() => reader.close());
}

function render(item: Parameters<typeof transcriptItem>[0]): string {
  return wantsJson() ? safeJson(item) : transcriptItem(item);
}

export const chat = command({
  name: "chat",
  summary: "Talk to the Tech lead, or to any lead, chat or task",
  parameters: {
    session: optional(text, "a lead's kind, a chat or a task (default: the Tech lead)"),
    new: option(text, "prompt", "start a new chat about a project"),
    project: PROJECT,
    model: MODEL,
    read_only: flag("the new chat may change no file"),
  },
  async run({ session, new: prompt, project, ...rest }) {
    if (prompt === undefined) {
      if (project ?? rest.model ?? rest.read_only) {
        throw new UsageError("--project, --model and --read-only go with --new PROMPT.");
      }
      return converse(await chooseListener(session), isInteractive() ? BACKLOG_ITEMS : 0);
    }
    const input = { ...rest, prompt, name: session, project: await currentProject(project) };
    const started = await call("start_session", input);
    say(dim(`Started the chat ${started.session.name}.`));
    return converse(started.session.id, BACKLOG_ITEMS);
  },
});
