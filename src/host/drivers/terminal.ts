import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { LIMITS } from "../../contract/limits.ts";
import { shellWord } from "../../contract/words.ts";
import { readText, replaceFile } from "../disk/files.ts";
import { launchFiles } from "../supervisor/order.ts";
import { claudeOptions } from "./claude-options.ts";
import { codexSandbox, codexSettings } from "./codex.ts";
import { COMPLETED, type Ending, inputOf, joinParts, programOf, type Turn } from "./driver.ts";

/** The agent's own interactive program, in a tmux server of its own. The turn ends when it exits. */
export async function driveTerminal(turn: Turn): Promise<Ending> {
  const { order, report } = turn;
  if (order.engine === "acp") {
    const error = "An ACP agent has no terminal program. Start the task in the chat view.";
    return { outcome: "not_started", error };
  }
  const input = join(launchFiles(order.folder).shared, "instructions.md");
  const [script = "", status = "", screen = ""] = ["terminal.sh", "status", "screen"].map((name) =>
    join(order.folder, name),
  );
  replaceFile(input, `${joinParts(order.brief, inputOf(order))}\n`, 0o600);
  const lines = [
    // Ctrl-C is for the agent, and must not end the shell that records how it went.
    "trap : INT",
    [...order.wrapper, ...interactiveProgram(turn, input)].map(shellWord).join(" "),
    `echo $? > ${shellWord(status)}`,
    `tmux capture-pane -p -J -S - > ${shellWord(screen)}`,
    "tmux wait-for -S ended",
  ];
  replaceFile(script, `${lines.join("\n")}\n`, 0o600);

  const tmux = ["-u", "-L", order.tmux_socket];
  const session = ["new-session", "-d", "-x", "200", "-y", "50", "sh", script];
  const argv = ["tmux", ...tmux, "-f", "/dev/null", ...session, ";", "wait-for", "ended"];
  const agent = turn.start(argv, { isWrapped: false });
  // Trusting a folder is the owner's decision, which the agent keeps in the owner's own config.
  const question = order.engine === "command" ? "" : ", and may first ask you to trust the folder";
  const text = `It runs in a terminal${question}: sluice attach ${shellWord(order.name)}`;
  turn.emit({ kind: "notice", text });
  // An interactive program shows its cost only on its own screen.
  if (order.engine !== "command") report.usage = { ...report.usage, unpriced_turns: 1 };

  // No message is typed in: the screen may show a question that its Enter would answer.
  await agent.exited;
  report.reply = (readText(screen) ?? "").trim().slice(-LIMITS.reply_chars);
  if (report.reply !== "") turn.emit({ kind: "output", text: report.reply });
  const code = readText(status)?.trim();
  if (code === "0") return COMPLETED;
  const error = code ? `The agent exited with status ${code}.` : "Its terminal was closed.";
  // A session that was closed at its first question was named, and never stored.
  const isUnknown = order.session_ref !== null && report.reply.includes("No conversation found");
  return { outcome: isUnknown ? "unresumable" : "failed", error };
}

function interactiveProgram(turn: Turn, input: string): string[] {
  const { order } = turn;
  const opening = `Your instructions are in ${input}. Read that file now, and follow it.`;
  if (order.engine === "claude") {
    const ref = order.session_ref ?? randomUUID();
    turn.setSession(ref);
    const session = order.session_ref === null ? [`--session-id=${ref}`] : [];
    const shared = `--allowedTools=Read(/${input})`;
    return programOf(order, [...claudeOptions(order), ...session, shared, "--", opening]);
  }
  if (order.engine === "codex") {
    const settings = Object.entries(codexSettings(order));
    return programOf(order, [
      `--sandbox=${codexSandbox(order)}`,
      ...(order.model === null ? [] : [`--model=${order.model}`]),
      ...settings.map(([name, value]) => `--config=${name}=${JSON.stringify(value)}`),
      opening,
    ]);
  }
  return ["sh", "-c", `exec < ${shellWord(input)}\n${order.command}`];
}
