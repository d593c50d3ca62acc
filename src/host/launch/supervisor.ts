import type { ChildProcess } from "node:child_process";
import { NO_USAGE } from "../../contract/cost.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { readRecord, readText, writeRecord } from "../disk/files.ts";
import { isAlive, signalProcess } from "../processes/identity.ts";
import {
  type Claim,
  CONTROL_SIGNAL,
  type Control,
  type Exit,
  launchFiles,
  type Progress,
} from "../supervisor/order.ts";
import { createWaker } from "../processes/waker.ts";
import { watchFolder } from "../disk/watch-folder.ts";

/** Only the death of a supervisor that an earlier host started goes unannounced. */
const LIVENESS_MS = SECOND_MS;

const NEVER_STARTED = exitWith(
  "not_started",
  "Its supervisor could not start. Check the disk and the memory, or install Sluice again.",
  null,
);

export function sendControl(folder: string, control: Control): void {
  const files = launchFiles(folder);
  writeRecord(files.control, control);
  // One that has not claimed the folder yet reads the file when it does.
  const claim = readRecord<Claim>(files.claim);
  if (claim && isAlive(claim)) signalProcess(claim.pid, CONTROL_SIGNAL);
}

/** Waits for whichever supervisor owns the folder, and gives what it reported. */
export async function followSupervisor(
  folder: string,
  { child, signal, onChange }: { child?: ChildProcess; signal: AbortSignal; onChange: () => void },
): Promise<Exit> {
  const files = launchFiles(folder);
  const waker = createWaker(signal);
  const unwatch = watchFolder(folder, waker.wake);
  child?.once("exit", waker.wake);
  try {
    for (;;) {
      signal.throwIfAborted();
      onChange();
      const claim = readRecord<Claim>(files.claim);
      const isStarting = child?.pid !== undefined && child.exitCode === null && !child.signalCode;
      // Looking for life before looking for the exit file cannot miss one written in between.
      const isRunning = claim ? isAlive(claim) : isStarting;
      const exit = readRecord<Exit>(files.exit);
      if (exit) return exit;
      if (!isRunning) return claim || child?.signalCode ? describeLoss(folder) : NEVER_STARTED;
      await waker.wait(LIVENESS_MS);
    }
  } finally {
    unwatch();
  }
}

export function exitWith(outcome: Exit["outcome"], error: string | null, ref: string | null): Exit {
  const nothing = {
    reply: "",
    usage: NO_USAGE,
    meter: NO_USAGE,
    unpriced: null,
    windows: [],
    steered: [],
  };
  return { outcome, error, session_ref: ref, ...nothing };
}

function describeLoss(folder: string): Exit {
  const files = launchFiles(folder);
  const {
    session_ref = null,
    usage = NO_USAGE,
    meter = NO_USAGE,
  } = readRecord<Progress>(files.progress) ?? {};
  const crash = readText(files.log)?.trim();
  const exit = crash
    ? exitWith("failed", `Its supervisor crashed: ${crash.slice(0, 2_000)}`, session_ref)
    : exitWith("interrupted", "Its supervisor was killed, or the machine restarted.", session_ref);
  return { ...exit, usage, meter };
}
