import { LIMITS } from "../../contract/limits.ts";
import type { Environment } from "../environment/environment.ts";
import {
  describeHiddenPaths,
  findHiddenPaths,
  rememberMissed,
} from "../environment/hidden-paths.ts";
import { projectVariables, untrustedVariables, type Variables } from "../environment/variables.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { run } from "../processes/run.ts";
import { TREE_VARIABLE } from "../processes/tree.ts";
import { createRedactor } from "../secrets/redact.ts";
import type { Capture } from "../testing/capture.ts";
import { createExcerpt } from "../wording/excerpt.ts";
import { HostError, isDiskFull } from "../wording/host-error.ts";
import { describeDuration, shorten } from "../wording/text.ts";
import { type JobContext, jobMark } from "./context.ts";

export interface Step {
  readonly command: string;
  readonly timeoutMs: number;
  readonly env: Variables;
  /** Values that the log must not show. */
  readonly masked: readonly string[];
  readonly capture?: Pick<Capture, "variablesFor" | "onOutput">;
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
  environment: Environment,
  { command, timeoutMs, env, masked, capture, onStart }: Step,
): Promise<StepResult> {
  const excerpt = createExcerpt(createRedactor(process.env, masked));
  const given = {
    ...projectVariables(environment.repository),
    ...untrustedVariables(context.paths),
  };
  const { wrapper, variables, view } = environment.enclose({
    hosts: [],
    variables: { ...env, ...capture?.variablesFor(given) },
  });
  // Lines that are read must arrive in their order, which two pipes do not keep.
  const script = capture?.onOutput ? `exec 2>&1; ${command}` : command;
  const ran = await run([...wrapper, "sh", "-c", script], {
    cwd: environment.folder,
    env: { ...variables, [TREE_VARIABLE]: jobMark(context.paths, context.key) },
    timeoutMs,
    signal: context.signal,
    onOutput(text) {
      excerpt.add(text);
      capture?.onOutput?.(text);
    },
    onStart,
  });
  if (ran.timedOut) excerpt.add(`\nStopped at its time limit of ${describeDuration(timeoutMs)}.\n`);
  const [passed, log] = [ran.code === 0 && !ran.timedOut, excerpt.text()];
  const diskComplaint = passed ? undefined : log.split("\n").find(isDiskFull);
  if (diskComplaint) throw new HostError(`\`${shorten(command, 300)}\` said: ${diskComplaint}`);
  const hidden = passed || !view ? [] : findHiddenPaths(context, view, `${log}\n${command}`);
  if (hidden.length === 0) return { passed, timed_out: ran.timedOut, log };

  if (environment.repository) rememberMissed(context, environment.repository, hidden);
  const { detail, fix } = describeHiddenPaths(context, hidden);
  return {
    passed,
    timed_out: ran.timedOut,
    log: shorten(`${log.trimEnd()}\n${detail} ${fix}\n`, LIMITS.log_chars),
  };
}
