import type { Session } from "../../client/index.ts";
import { command, flag, option, optional, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { follow, STOP } from "../connection/follow.ts";
import { messageOf, UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { cleanText, safeJson } from "../terminal/clean.ts";
import { isInteractive } from "../terminal/input.ts";
import { lines, paragraphs, section, table } from "../terminal/layout.ts";
import { print, say, show, wantsJson } from "../terminal/output.ts";
import { bold, dim, MARK, shellWord } from "../terminal/style.ts";
import { holdLines, taskTable } from "../views/task.ts";
import { transcriptItem } from "../views/transcript.ts";
import { currentProject } from "./current-project.ts";
import { MODEL, PROJECT, SESSION } from "./parameters.ts";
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
      return converse(await chooseListener(session), isInteractive() ? BACKLOG_ITEMS : 0);
    }
    const input = { ...rest, prompt, name: session, project: await currentProject(project) };
    const started = await call("start_session", input);
    say(dim(`Started the chat ${started.session.name}.`));
    return converse(started.session.id, BACKLOG_ITEMS);
  },
});

export const sessions = command({
  name: "sessions",
  summary: "List the open tasks, chats and leads",
  parameters: { include_archived: flag("archived ones too") },
  run: (input) =>
    act("sessions", input, ({ tasks, sessions }) => {
      const rows = sessions.map(({ id, role, name, status, holds }) => [
        dim(id.slice(0, 6)),
        role,
        name,
        status,
        holds[0]?.reason ?? "",
      ]);
      const both = paragraphs(
        section("Tasks", taskTable(tasks)),
        section("Chats and leads", table(rows)),
      );
      return both || "Nothing is open.";
    }),
});

export const attach = command({
  name: "attach",
  summary: "Attach to the terminal of a task that was run with --terminal",
  parameters: { session: SESSION },
  async run(input) {
    const { session } = await call("get_session", input);
    if (session.view !== "terminal") {
      throw new UserError(`${session.name} has no terminal. Follow it with "sluice logs -f".`);
    }
    const { terminalOf } = await import("../../host/index.ts");
    const terminal = terminalOf(homePath(), session.id);
    if (terminal === null) {
      const place = session.launch ? `Attach on ${session.machine}.` : "Its agent is not running.";
      throw new UserError(`${session.name} has no terminal on this machine. ${place}`);
    }
    if (!isInteractive()) {
      return show(terminal, ({ program, args }) => [program, ...args].map(shellWord).join(" "));
    }
    const { spawnSync } = await import("node:child_process");
    process.exitCode = spawnSync(terminal.program, terminal.args, { stdio: "inherit" }).status ?? 1;
  },
});
