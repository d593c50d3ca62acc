import type { Repository } from "../../contract/jobs/index.ts";
import { HostError } from "../host-error.ts";
import type { Forge } from "./forge.ts";

/** Null for a project on plain git. */
export async function openForge({ forge }: Repository): Promise<Forge | null> {
  if (forge === null) return null;
  throw new HostError(`This host cannot speak to ${forge.kind}. Upgrade Sluice on it.`);
}
