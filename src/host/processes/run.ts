import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Readable } from "node:stream";
import { type AwakeTimer, afterAwake } from "../machine/awake-time.ts";
import { HostError, hasCode } from "../wording/host-error.ts";
import { identifyChild, type ProcessIdentity, signalProcess } from "./identity.ts";

const KILL_AFTER_MS = 2_000;
const DRAIN_MS = 100;
const STDERR_CHARS = 32_000;
const STDOUT_CHARS = 32_000_000;

export interface RunOptions {
  readonly env: NodeJS.ProcessEnv;
  /** Time in which the machine sleeps does not count. */
  readonly timeoutMs: number;
  readonly cwd?: string;
  readonly input?: string;
  readonly signal?: AbortSignal;
  /** Of its output. `latin1` keeps every byte. */
  readonly encoding?: "utf8" | "latin1";
  /** The program is ended once it has printed more than this. */
  readonly maxChars?: number;
  /** Takes both streams as they come, and nothing is kept. */
  readonly onOutput?: (text: string) => void;
  /** Reads the output at its own pace, and nothing is kept. */
  readonly consume?: (stdout: Readable) => Promise<void>;
  readonly onStart?: (process: ProcessIdentity) => void;
}

export interface Ran {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly timedOut: boolean;
  readonly truncated: boolean;
}

/** Runs a program in a session of its own, where it has no terminal to prompt on. */
export async function run(argv: readonly string[], options: RunOptions): Promise<Ran> {
  const { env, cwd, input, signal, onOutput, maxChars = STDOUT_CHARS } = options;
  signal?.throwIfAborted();
  const [program = "", ...args] = argv;
  const stdin = input === undefined ? "ignore" : "pipe";
  const child = spawn(program, args, { env, cwd, detached: true, stdio: [stdin, "pipe", "pipe"] });
  const ran = { stdout: "", stderr: "", timedOut: false, truncated: false };

  let killer: AwakeTimer | undefined;
  const end = () => {
    const { pid } = child;
    if (pid === undefined || killer) return;
    signalProcess(-pid, "SIGTERM");
    killer = afterAwake(KILL_AFTER_MS, () => signalProcess(-pid, "SIGKILL"));
  };
  const deadline = afterAwake(options.timeoutMs, () => {
    ran.timedOut = true;
    end();
  });
  signal?.addEventListener("abort", end);

  const keepStdout = (text: string) => {
    if (ran.truncated) return;
    ran.stdout += text;
    ran.truncated = ran.stdout.length > maxChars;
    if (ran.truncated) end();
  };
  const keepStderr = (text: string) => {
    ran.stderr = (ran.stderr + text).slice(-STDERR_CHARS);
  };
  const stdout = child.stdout?.setEncoding(options.encoding ?? "utf8");
  const consumed =
    stdout &&
    options.consume?.(stdout).catch((error: unknown) => {
      end();
      throw error;
    });
  if (!consumed) stdout?.on("data", onOutput ?? keepStdout);
  child.stderr?.setEncoding("utf8").on("data", onOutput ?? keepStderr);
  child.stdin?.on("error", ignoreClosedPipe).end(input);
  const identity = options.onStart && identifyChild(child);
  if (identity) options.onStart?.(identity);

  try {
    const [code] = await Promise.all([exitOf(child), consumed]);
    signal?.throwIfAborted();
    return { ...ran, code };
  } catch (error) {
    if (!hasCode(error, "ENOENT")) throw error;
    if (cwd !== undefined && !existsSync(cwd)) throw new HostError(`The folder ${cwd} is gone.`);
    throw new HostError(`${program} was not found. Install it, or put it on the host's PATH.`);
  } finally {
    deadline.cancel();
    killer?.cancel();
    signal?.removeEventListener("abort", end);
  }
}

/** Waits for the exit and the output, but not for a leftover process that holds the pipes open. */
export function exitOf(child: ChildProcess): Promise<number | null> {
  return new Promise((resolve, reject) => {
    let drain: NodeJS.Timeout | undefined;
    child.once("error", reject);
    child.once("exit", (code) => {
      // The immediate lets a late event loop read what the pipes already hold.
      drain = setTimeout(() => setImmediate(resolve, code), DRAIN_MS);
    });
    child.once("close", (code) => {
      clearTimeout(drain);
      resolve(code);
    });
  });
}

/** A program may exit without reading its input; its exit status tells how it went. */
export function ignoreClosedPipe(error: Error): void {
  if (!hasCode(error, "EPIPE", "ECONNRESET", "ENOTCONN", "ERR_STREAM_WRITE_AFTER_END")) throw error;
}
