import type { Repository } from "../../contract/jobs/index.ts";
import { forgeAccess } from "./access.ts";
import type { Forge } from "./forge.ts";

const LOADERS = {
  github: async () => (await import("./github.ts")).createGitHub,
  gitea: async () => (await import("./gitea.ts")).createGitea,
  gitlab: async () => (await import("./gitlab.ts")).createGitLab,
};

/** A forge is kept from job to job, with what it has cached and any rate limit that it has met. */
const opened = new Map<string, { readonly identity: string; readonly forge: Forge }>();

/** Null for a project on plain git, which loads no forge's client. */
export async function openForge(repository: Repository): Promise<Forge | null> {
  if (repository.forge === null) return null;
  const { kind } = repository.forge;
  const access = await forgeAccess(repository.repo, repository.forge);
  const create = await LOADERS[kind]();

  const identity = JSON.stringify([kind, access]);
  const known = opened.get(repository.id);
  const forge = known?.identity === identity ? known.forge : create(access);
  opened.set(repository.id, { identity, forge });
  return forge;
}
