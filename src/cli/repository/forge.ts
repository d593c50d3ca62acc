import type { Forge } from "../../contract/jobs/repository.ts";

const GITEA_HOSTS = /^(codeberg\.org$|gitea\.|forgejo\.)/;
const GITHUB_HOSTS = /^(ssh\.)?github\.|\.ghe\.com$/;

function hostOf(repo: string): string {
  if (repo.includes("://")) return URL.canParse(repo) ? new URL(repo).hostname : "";
  return /^(?:[^@/]+@)?([^:/]+):/.exec(repo)?.[1] ?? "";
}

/** A Gitea or Forgejo under any name tells its version, or says that it wants a login first. */
async function answersAsGitea(repo: string): Promise<boolean> {
  if (!/^https?:\/\//.test(repo)) return false;
  const root = repo.replace(/\/[^/]+\/[^/]+\/?$/, "");
  try {
    const response = await fetch(`${root}/api/v1/version`, { signal: AbortSignal.timeout(3_000) });
    return /^\{"version":|Only signed in user/.test(await response.text());
  } catch {
    return false;
  }
}

export async function detectForge(repo: string): Promise<Forge["kind"] | undefined> {
  const host = hostOf(repo);
  if (GITHUB_HOSTS.test(host)) return "github";
  return GITEA_HOSTS.test(host) || (await answersAsGitea(repo)) ? "gitea" : undefined;
}
