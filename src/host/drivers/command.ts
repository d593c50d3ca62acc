import { LIMITS } from "../../contract/limits.ts";
import { COMPLETED, type Ending, joinParts, type Turn } from "./driver.ts";

const ENTRY_CHARS = LIMITS.transcript_item_chars / 2;
const GATHER_MS = 50;
const NOT_RUNNABLE = [126, 127];

/** Any program: everything arrives on stdin, its output is the transcript, and 0 means well. */
export async function driveCommand(turn: Turn): Promise<Ending> {
  const { order, report } = turn;
  const agent = turn.start(["sh", "-c", order.command ?? ""]);
  agent.child.stdin.end(`${joinParts(order.brief, order.context, order.prompt)}\n`);

  let held = "";
  let gathering: NodeJS.Timeout | undefined;
  function pass(chars: number): void {
    if (chars === 0) return;
    const text = held.slice(0, chars);
    held = held.slice(chars);
    turn.emit({ kind: "output", text });
    report.reply = (report.reply + text).slice(-LIMITS.reply_chars);
  }
  function passWholeLines(): void {
    gathering = undefined;
    pass(held.lastIndexOf("\n") + 1);
  }
  function take(text: string): void {
    held += text;
    while (held.length >= ENTRY_CHARS) pass(boundaryIn(held.slice(0, ENTRY_CHARS)));
    gathering ??= setTimeout(passWholeLines, GATHER_MS);
  }
  agent.child.stdout.on("data", take);
  agent.child.stderr.on("data", take);
  agent.flush = () => pass(held.length);

  const code = await agent.exited;
  if (code === 0) return COMPLETED;
  const outcome = code !== null && NOT_RUNNABLE.includes(code) ? "not_started" : "failed";
  return { outcome, error: agent.describeExit() };
}

/** A cut between lines, or else between words, keeps a secret whole for redaction. */
function boundaryIn(text: string): number {
  return text.lastIndexOf("\n") + 1 || text.lastIndexOf(" ") + 1 || text.length;
}
