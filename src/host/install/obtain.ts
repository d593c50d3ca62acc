import type { Mirror } from "../git/mirror.ts";
import type { StepResult } from "../jobs/prepare.ts";
import { shareWork } from "../jobs/share.ts";
import { noteUse, readStored } from "../store/entries.ts";
import { trimStore } from "../store/eviction.ts";
import { HostError } from "../wording/host-error.ts";
import type { Inputs } from "./inputs.ts";
import { type Installed, type InstallTerms, runInstall } from "./run.ts";

export type Obtained =
  | { readonly installed: Installed; readonly failure?: undefined }
  | { readonly failure: StepResult };

const running = shareWork<StepResult>();

export const entryNameOf = ({ key }: Inputs): string => `install-${key}`;

/**
 * The stored result for these inputs. Jobs that need it at the same time share one run, which
 * ends when the last of them is withdrawn. A failure is not kept, since the network may be its cause.
 * The caller lists the entry among its environment's uses first, so that it cannot be evicted.
 */
export async function obtainInstalled(
  mirror: Mirror,
  terms: InstallTerms,
  inputs: Inputs,
): Promise<Obtained> {
  const { context } = mirror;
  const name = entryNameOf(inputs);
  if (!readStored(context.paths, name)) {
    const result = await running(context, name, (own) =>
      runInstall(own, mirror.repository, terms, { inputs, name }),
    );
    if (!result.passed) return { failure: result };
    context.afterwards(trimStore(context));
  }
  const installed = readStored<Installed>(context.paths, name);
  if (!installed)
    throw new HostError("The installed packages were removed before they could be used.");
  noteUse(context.paths, name);
  return { installed };
}
