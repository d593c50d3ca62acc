import type { WorktreePlace } from "../../contract/jobs/index.ts";
import { readProvisions } from "../environment/provisions.ts";
import { portVariables } from "../environment/variables.ts";
import type { Checkout } from "../git/checkout.ts";
import { copyFiles, listMaskedValues } from "../git/copied-files.ts";
import type { Mirror } from "../git/mirror.ts";
import { describeOverlooked, overlookSetup } from "../git/setup-output.ts";
import { findTaskRecord, updateTaskRecord } from "../git/task-record.ts";
import { captureWorktree } from "../git/worktree.ts";
import { installForWorktree, takePackagesOut } from "../install/for-worktree.ts";
import { runStep } from "../jobs/prepare.ts";
import { SetupError } from "../wording/host-error.ts";
import { shorten } from "../wording/text.ts";

interface Start {
  readonly port: number;
  readonly baseSha: string;
  /** The worktree holds the base and nothing else. */
  readonly isNew: boolean;
  readonly isReadOnly: boolean;
}

/**
 * Brings a worktree's packages up to its manifests, and runs `copy` and `setup` where they have not
 * run on those packages. Gives what the agent must be told of it.
 */
export async function prepareWorktree(
  mirror: Mirror,
  checkout: Checkout,
  place: WorktreePlace,
  start: Start,
): Promise<string[]> {
  const { paths } = mirror.context;
  const record = findTaskRecord(paths, place.task);
  if (record?.is_prepared && start.isReadOnly) return [];
  if (!record?.is_prepared) await copyFiles(mirror, checkout, place.preparation.copy);

  const notices: string[] = [];
  try {
    notices.push(...(await updatePackages(mirror, checkout, place, start)));
    if (!findTaskRecord(paths, place.task)?.is_prepared)
      notices.push(...(await setUp(mirror, checkout, place, start)));
  } catch (error) {
    // Once an agent has worked here, the cause may be its own change, which only it can mend.
    if (!(error instanceof SetupError) || record?.saved === undefined || !place.preparation.install)
      throw error;
    notices.push(error.message);
  }
  return notices;
}

function failureOf(step: string, command: string, log: string): SetupError {
  return new SetupError(
    `The project's ${step} failed. Mend it, or change it: ${shorten(command, 300)}\n${shorten(log, 3_000)}`,
  );
}

async function updatePackages(
  mirror: Mirror,
  checkout: Checkout,
  place: WorktreePlace,
  { baseSha, isNew }: Start,
): Promise<string[]> {
  const { task, base, preparation } = place;
  const { install } = preparation;
  const had = findTaskRecord(mirror.context.paths, task)?.installed;
  if (!install) {
    if (had) await takePackagesOut(mirror, checkout, task);
    return [];
  }
  const sha = isNew ? baseSha : await captureWorktree(mirror, checkout, task);
  const isTrunk = isNew && base === mirror.repository.trunk;
  const failure = await installForWorktree(
    mirror,
    checkout,
    { ...preparation, install },
    { task, sha, isTrunk },
  );
  if (failure) throw failureOf("install", install.command, failure.log);
  const name = findTaskRecord(mirror.context.paths, task)?.installed?.name;
  if (had?.name === name) return [];
  const mounted = (readProvisions(mirror.context.paths, task).packages ?? []).map(
    ({ path }) => path,
  );
  return [
    had?.name ? "The manifests have changed, so the packages were installed afresh." : [],
    mounted.length > 0
      ? `Packages are installed in ${shorten(mounted.join(", "), 300)}. You can change or empty such a folder, but not remove it.`
      : [],
  ].flat();
}

async function setUp(
  mirror: Mirror,
  checkout: Checkout,
  { task, preparation }: WorktreePlace,
  { port, baseSha }: Start,
): Promise<string[]> {
  const { context } = mirror;
  const { setup: command, timeout_ms: timeoutMs, copy } = preparation;
  const env = { ...portVariables(port), SLUICE_BASE_SHA: baseSha };
  let failure: unknown;

  async function run(script: string): Promise<void> {
    const masked = await listMaskedValues(mirror, copy);
    const { passed, log } = await runStep(context, checkout.environment, {
      command: script,
      timeoutMs,
      env,
      masked,
    });
    if (!passed) throw failureOf("setup", script, log);
  }
  // What a failed run wrote is no more the agent's work than what a good one did.
  const attempt =
    command === null
      ? undefined
      : () => run(command).catch((error: unknown) => void (failure = error));
  const setup = await overlookSetup(checkout, findTaskRecord(context.paths, task)?.setup, attempt);
  updateTaskRecord(context.paths, task, { is_prepared: failure === undefined, setup });
  if (failure !== undefined) throw failure;
  return describeOverlooked(setup);
}
