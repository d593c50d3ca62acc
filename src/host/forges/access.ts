import { parseGitLabRemote, type Remote } from "../../contract/gitlab-path.ts";
import type { Forge, Repository } from "../../contract/jobs/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import { HostError } from "../wording/host-error.ts";
import { findProgram } from "../processes/find-program.ts";
import { run } from "../processes/run.ts";
import { webHostOf } from "./ssh-host.ts";

/** Short, so that a retry after `gh auth refresh` has the new token. */
const GH_TOKEN_KEPT_MS = 5 * SECOND_MS;
const WEB_ADDRESS = /^(https?:\/\/)(?:[^/@]*@)?(.+)\/([^/]+\/[^/]+?)(?:\.git)?\/?$/;
const SSH_ADDRESS = /^(?:ssh:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+)?[:/]([^/]+\/[^/]+?)(?:\.git)?\/?$/;

export interface ForgeAccess {
  /** The forge's own address, with no slash at the end. */
  readonly url: string;
  /** On GitLab, the group with any subgroups, such as `acme/web`. */
  readonly owner: string;
  readonly repo: string;
  readonly token: string;
}

const ghTokens = new Map<string, { readonly token: string; readonly at: number }>();

/** Where a remote says that its forge and its repository are. */
function parseRemote(address: string, forge: Forge): Remote {
  if (forge.kind === "gitlab") return parseGitLabRemote(address, forge.url);
  const web = WEB_ADDRESS.exec(address);
  const ssh = SSH_ADDRESS.exec(address);
  return web
    ? { origin: `${web[1]}${web[2]}`, path: web[3] }
    : { sshHost: ssh?.[1], path: ssh?.[2] };
}

export async function forgeAccess(address: string, forge: Forge): Promise<ForgeAccess> {
  const { origin, sshHost, path } = parseRemote(address, forge);
  const url = forge.url ?? origin ?? (sshHost && `https://${await webHostOf(sshHost)}`);
  const [, owner, repo] = /^(.+)\/([^/]+)$/.exec(forge.repo ?? path ?? "") ?? [];
  if (!url || !URL.canParse(url) || !owner || !repo) {
    throw new HostError(
      `The forge cannot be told from ${redact(address)}. Set the forge's "url" and "repo".`,
    );
  }
  return { url: url.replace(/\/+$/, ""), owner, repo, token: await findToken(forge, url) };
}

/** Git settings that sign in with the forge's token, and only to the forge itself. */
export async function gitCredentials(repository: Repository): Promise<[string, string][]> {
  const { repo } = repository;
  const forge = repository.forge ?? repository.login;
  if (!forge || !/^https?:\/\/[^@]+$/.test(repo)) return [];
  const { url, token } = await forgeAccess(repo, forge);
  if (new URL(url).origin !== new URL(repo).origin) return [];
  const user = forge.kind === "gitlab" ? "oauth2" : "x-access-token";
  const basic = Buffer.from(`${user}:${token}`).toString("base64");
  return [[`http.${new URL(repo).origin}/.extraHeader`, `Authorization: Basic ${basic}`]];
}

async function findToken(forge: Forge, url: string): Promise<string> {
  if (forge.token_env === undefined && forge.kind === "github") return askGh(url);
  const variable = forge.token_env ?? (forge.kind === "gitlab" ? "GITLAB_TOKEN" : "GITEA_TOKEN");
  const token = process.env[variable]?.trim();
  if (token) return token;
  throw new HostError(
    `The variable ${variable} is not set where the host runs. Put a token for ${url} in it, ` +
      "and start the host again.",
  );
}

async function askGh(url: string): Promise<string> {
  const host = new URL(url).host.replace(/^api\./, "");
  const kept = ghTokens.get(host);
  if (kept && Date.now() - kept.at < GH_TOKEN_KEPT_MS) return kept.token;

  const options = { env: process.env, timeoutMs: 20 * SECOND_MS };
  const ran =
    findProgram("gh") && (await run(["gh", "auth", "token", "--hostname", host], options));
  const token = ran && ran.code === 0 ? ran.stdout.trim() : "";
  if (token === "") {
    throw new HostError(
      `This machine has no token for ${host}. Run \`gh auth login\`, or name a variable that ` +
        "holds one in the project's forge settings.",
    );
  }
  ghTokens.set(host, { token, at: Date.now() });
  return token;
}
