import type { Forge } from "../../contract/jobs/repository.ts";

const GITEA_HOSTS = /^(codeberg\.org$|gitea\.|forgejo\.)/;
const GITHUB_HOSTS = /^(ssh\.)?github\.|\.ghe\.com$/;

async function hostOf(repo: string): Promise<string> {
  const url = repo.includes("://") && URL.canParse(repo) ? new URL(repo) : undefined;
  if (url && url.protocol !== "ssh:") return url.hostname;
  const sshHost = url?.hostname ?? /^(?:[^@/]+@)?([^:/]+):/.exec(repo)?.[1];
  return sshHost ? (await import("../../host/index.ts")).webHostOf(sshHost) : "";
}

/** A forge under any name gives itself away at its API, even where it wants a login first. */
async function askServer(repo: string): Promise<Forge["kind"] | undefined> {
  if (!/^https?:\/\//.test(repo)) return undefined;
  const root = repo.replace(/\/[^/]+\/[^/]+\/?$/, "");
  const get = (path: string) => fetch(root + path, { signal: AbortSignal.timeout(3_000) });
  try {
    const version = await (await get("/api/v1/version")).text();
    if (/^\{"version":|Only signed in user/.test(version)) return "gitea";
    const { headers, body } = await get("/api/v3/meta");
    await body?.cancel();
    return headers.has("x-github-enterprise-version") ? "github" : undefined;
  } catch {
    return undefined;
  }
}

export async function detectForge(repo: string): Promise<Forge["kind"] | undefined> {
  const host = await hostOf(repo);
  if (GITHUB_HOSTS.test(host)) return "github";
  return GITEA_HOSTS.test(host) ? "gitea" : askServer(repo);
}
