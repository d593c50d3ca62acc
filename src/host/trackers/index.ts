import type { SpecOf } from "../../contract/jobs/index.ts";
import { openForge } from "../forges/index.ts";
import { HostError } from "../wording/host-error.ts";
import type { Tracker } from "./tracker.ts";

type Source = Pick<SpecOf<"tracker">, "repository" | "linear">;

/** The project's tracker. An issue that a task was made from stays with the tracker that has it. */
export async function openTracker(
  { repository, linear }: Source,
  reference?: string,
): Promise<Tracker> {
  if (linear === null || reference?.startsWith("#")) {
    if (reference?.startsWith("#") === false)
      throw new HostError(
        `${reference} is in Linear, and ${repository.name} has no Linear team any more. Set one.`,
      );
    const forge = await openForge(repository);
    if (forge) return forge.tracker;
    throw new HostError(
      `${repository.name} has nowhere to take issues from. Give it a forge, or a Linear team.`,
    );
  }
  const key = process.env[linear.token_env]?.trim();
  if (!key)
    throw new HostError(
      `The variable ${linear.token_env} is not set where the host runs. Put a Linear API key in it, and start the host again.`,
    );
  return (await import("./linear.ts")).createLinear(linear.team, key);
}
