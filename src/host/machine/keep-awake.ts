import { type ChildProcess, spawn } from "node:child_process";
import type { JobSpec } from "../../contract/jobs/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { messageOf } from "../../contract/words.ts";
import { hasCode } from "../wording/host-error.ts";
import { platform } from "../platform/index.ts";

/** An idle machine sleeps the moment that it may, so the gap between two jobs is bridged. */
const BETWEEN_JOBS_MS = 10 * SECOND_MS;

/** What someone waits for. A watch runs all day, and an agent at a terminal has its person. */
export function isWork(spec: JobSpec): boolean {
  if (spec.kind === "launch") return spec.view !== "terminal";
  return ["check", "publish", "build", "land"].includes(spec.kind);
}

export interface Needs {
  readonly isWorking: boolean;
  /** When the last night of any workspace ends. */
  readonly nightEndsAt: number;
}

/** Keeps the machine from sleeping while idle. A closed lid still puts it to sleep. */
export function createKeepAwake(log: (line: string) => void) {
  const [program, ...args] = platform.keepAwake;
  let holder: ChildProcess | undefined;
  let workedAt = 0;
  let hasFailed = false;

  function fail(cause: string): void {
    if (hasFailed) return;
    hasFailed = true;
    log(
      `Sluice cannot keep this machine awake: ${cause}. If it sleeps when idle, turn that off in its power settings.`,
    );
  }

  /** `cat` ends when its input closes, which happens however the host ends. */
  function hold(): ChildProcess {
    const child = spawn(program, [...args, "cat"], {
      cwd: "/",
      detached: true,
      stdio: ["pipe", "ignore", "pipe"],
    });
    let said = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => (said += text));
    child.on("error", (error) =>
      fail(hasCode(error, "ENOENT") ? `${program} is not installed` : messageOf(error)),
    );
    child.on("close", (code) => {
      if (holder === child) holder = undefined;
      if (code) fail(`${program} said "${said.trim()}"`);
    });
    return child;
  }

  function release(): void {
    holder?.stdin?.destroy();
    holder = undefined;
  }

  return {
    release,
    /** Called whenever the needs may have changed, and every few seconds. */
    follow({ isWorking, nightEndsAt }: Needs): void {
      if (isWorking) workedAt = Date.now();
      if (Date.now() >= Math.max(nightEndsAt, workedAt + BETWEEN_JOBS_MS)) release();
      else if (!hasFailed) holder ??= hold();
    },
  };
}
