import type { Environment } from "../isolation/environment.ts";
import { createExcerpt } from "../wording/excerpt.ts";
import type { Checkout } from "../git/checkout.ts";
import { HostError, isDiskFull } from "../wording/host-error.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { run } from "../processes/run.ts";
import { createRedactor } from "../secrets/redact.ts";
import { describeDuration, shorten } from "../wording/text.ts";
import type { JobContext } from "./context.ts";

export interface Step {
  readonly command: string;
  readonly timeoutMs: number;
  readonly env: Environment;
  /** Values that the log must not show. */
  readonly masked: readonly string[];
  readonly onStart?: (process: ProcessIdentity) => void;
}

export interface StepResult {
  readonly passed: boolean;
  readonly timed_out: boolean;
  readonly log: string;
}

/** Runs one of the project's own commands, which may run an agent's code. */
export async function runStep(
  context: JobContext,
  checkout: Checkout,
  { command, timeoutMs, env, masked, onStart }: Step,
): Promise<StepResult> {
  const excerpt = createExcerpt(createRedactor(process.env, masked));
  const ran = await run([...checkout.wrapper, "sh", "-c", command], {
    cwd: checkout.folder,
    env: { ...checkout.env, ...env },
    timeoutMs,
    signal: context.signal,
    onOutput: excerpt.add,
    onStart,
  });
  if (ran.timedOut) excerpt.add(`\nStopped at its time limit of ${describeDuration(timeoutMs)}.\n`);
  const [passed, log] = [ran.code === 0 && !ran.timedOut, excerpt.text()];
  const diskComplaint = passed ? undefined : log.split("\n").find(isDiskFull);
  if (diskComplaint) throw new HostError(`\`${shorten(command, 300)}\` said: ${diskComplaint}`);
  return { passed, timed_out: ran.timedOut, log };
}
