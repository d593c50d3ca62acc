import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { poll } from "./poll.ts";

const SCRIPT_TIMEOUT_MS = 30_000;

export type Turn = ReturnType<typeof turnAt>;

/**
 * An agent that is a shell reading its commands from a named pipe. So a story can hold its turn
 * open while other things happen, and all that it does is done by the process that Sluice started.
 */
export function puppetAgent(folder: string): string {
  return `pipe='${folder}'/"$SLUICE_TASK.$$.pipe"; mkfifo "$pipe"; exec sh <>"$pipe"`;
}

/** The turns under way: those of one task, or all. */
export function listTurns(folder: string, task?: string): Turn[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".pipe") && (!task || name.startsWith(`${task}.`)))
    .map((name) => turnAt(join(folder, name)))
    .filter((turn) => turn.isOpen());
}

function turnAt(pipe: string) {
  /** False once the agent is gone, since nothing reads the pipe then. */
  function tell(commands: string): boolean {
    try {
      const descriptor = openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK);
      try {
        writeSync(descriptor, commands);
      } finally {
        closeSync(descriptor);
      }
      return true;
    } catch (error) {
      if (["ENXIO", "EPIPE"].includes(error.code)) return false;
      throw error;
    }
  }
  const isOpen = () => tell("");
  const soon = (look: () => boolean) => poll(look, { timeoutMs: SCRIPT_TIMEOUT_MS, intervalMs: 4 });

  return {
    isOpen,
    /** Gives the lines that a script printed, or undefined if it failed or its agent was stopped. */
    async run(script: string): Promise<string[] | undefined> {
      const output = `${pipe}.${randomUUID()}`;
      const [passed, failed] = [`${output}.passed`, `${output}.failed`];
      tell(`(set -e; ${script}\n) </dev/null >'${output}'\n`);
      tell(`if [ $? = 0 ]; then : >'${passed}'; else : >'${failed}'; fi\n`);
      await soon(() => existsSync(passed) || existsSync(failed) || !isOpen());
      if (!existsSync(passed)) return undefined;
      return readFileSync(output, "utf8").split("\n").filter(Boolean);
    },
    async end() {
      tell("exit 0\n");
      await soon(() => !isOpen());
    },
  };
}
