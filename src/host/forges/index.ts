import type { Repository } from "../../contract/jobs/index.ts";
import { HostError } from "../wording/host-error.ts";
import { type ForgeAccess, forgeAccess } from "./access.ts";
import type { Forge } from "./forge.ts";

const lacksIssues = () => Promise.reject(new HostError("Sluice does not read GitLab's issues."));

const LOADERS = {
  github: async () => (await import("./github.ts")).createGitHub,
  gitea: async () => (await import("./gitea.ts")).createGitea,
  async gitlab() {
    const { createGitLab } = await import("./gitlab.ts");
    return (access: ForgeAccess): Forge => ({
      ...createGitLab(access),
      issues: lacksIssues,
      closeIssue: lacksIssues,
    });
  },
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
