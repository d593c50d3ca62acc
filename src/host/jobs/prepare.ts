import { appendFileSync, cpSync, existsSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Preparation } from "../../contract/jobs/index.ts";
import type { Environment } from "../environment.ts";
import { createExcerpt } from "../excerpt.ts";
import { isInside } from "../files.ts";
import type { Checkout } from "../git/checkout.ts";
import { isCheckout, requireAllowed } from "../git/remote.ts";
import { splitNul, trustedGit } from "../git/run.ts";
import type { ProcessIdentity } from "../processes/identity.ts";
import { run } from "../processes/run.ts";
import { createRedactor } from "../redact.ts";
import { describeDuration } from "../text.ts";
import type { JobContext } from "./context.ts";

export interface Step {
  readonly command: string;
  readonly timeoutMs: number;
  readonly env: Environment;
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
  { command, timeoutMs, env, onStart }: Step,
): Promise<StepResult> {
  const excerpt = createExcerpt(createRedactor(process.env));
  const ran = await run([...checkout.wrapper, "sh", "-c", command], {
    cwd: checkout.folder,
    env: { ...checkout.env, ...env },
    timeoutMs,
    signal: context.signal,
    onOutput: excerpt.add,
    onStart,
  });
  if (ran.timedOut) excerpt.add(`\nStopped at its time limit of ${describeDuration(timeoutMs)}.\n`);
  return { passed: ran.code === 0 && !ran.timedOut, timed_out: ran.timedOut, log: excerpt.text() };
}

/** Copies the project's untracked files, such as `.env`, and keeps them out of every commit. */
export async function copyFiles(context: JobContext, into: Checkout, preparation: Preparation) {
  const { checkout: source, copy } = preparation;
  if (source === null || copy.length === 0 || !isCheckout(source)) return;
  requireAllowed(context, source);

  const globs = copy.map((glob) => `:(glob)${glob}`);
  const listed = await trustedGit(context)([
    "-C",
    source,
    "ls-files",
    "-z",
    "--others",
    "--",
    ...globs,
  ]);
  const root = realpathSync(into.folder);
  for (const path of splitNul(listed)) {
    const target = join(root, path);
    // The commit may hold a link where a folder or the file should be, and it may lead anywhere.
    if (!isInside(root, realpathSync(nearestExisting(dirname(target))))) continue;
    mkdirSync(dirname(target), { recursive: true });
    rmSync(target, { force: true, recursive: true });
    cpSync(join(source, path), target, { recursive: true, verbatimSymlinks: true });
    appendFileSync(join(root, ".git/info/exclude"), `/${path.replace(/[\\*?[ ]/g, "\\$&")}\n`);
  }
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}
