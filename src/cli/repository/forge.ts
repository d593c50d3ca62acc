import type { Forge } from "../../contract/jobs/repository.ts";

const GITEA_HOSTS = /^(codeberg\.org$|gitea\.|forgejo\.)/;
const GITLAB_HOSTS = /^gitlab\./;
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
  if (GITLAB_HOSTS.test(host)) return "gitlab";
  if (GITEA_HOSTS.test(host)) return "gitea";
  return (await askServer(repo)) ?? ((await findGitLab(repo)) ? "gitlab" : undefined);
}

/** The address of the GitLab behind an HTTP remote, which may be under a path. */
export async function findGitLab(repo: string): Promise<string | undefined> {
  if (!/^https?:\/\//.test(repo) || !URL.canParse(repo)) return undefined;
  const { origin, hostname, pathname } = new URL(repo);
  if (hostname === "gitlab.com") return origin;
  const folders = pathname.split("/").filter(Boolean).slice(0, -2);
  for (let depth = 0; depth <= folders.length; depth += 1) {
    const root = [origin, ...folders.slice(0, depth)].join("/");
    const options = { signal: AbortSignal.timeout(3_000), redirect: "manual" } as const;
    const response = await fetch(`${root}/api/v4/version`, options).catch(() => undefined);
    if (!response) return undefined;
    await response.body?.cancel();
    // Its pages have this header too, but they lead to the login or are not found.
    if (response.headers.has("x-gitlab-meta") && [200, 401].includes(response.status)) return root;
  }
  return undefined;
}
