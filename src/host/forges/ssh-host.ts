import { MINUTE_MS, SECOND_MS } from "../../contract/limits.ts";
import { findProgram } from "../processes/find-program.ts";
import { run } from "../processes/run.ts";

const KEPT_MS = 5 * MINUTE_MS;
const GITHUB = /^(?:ssh\.)?github\.com(?:[-_][^.]*)?$/;
const GITLAB = /^(?:altssh\.)?gitlab\.com(?:[-_][^.]*)?$/;
const HOSTED = /^(?:ssh\.)?github\.com$|\.ghe\.com$|^codeberg\.org$|^(?:altssh\.)?gitlab\.com$/;
/** No top-level domain looks like the end of `work` or `git.example.com-work`. */
const ONLY_AN_ALIAS = /^[^.]+$|[-_][^.]*$/;

const resolved = new Map<string, { readonly host: string; readonly at: number }>();

/** The host of the forge's web pages, given the host in an SSH remote, which may be an alias. */
export async function webHostOf(sshHost: string): Promise<string> {
  const target = await resolveAlias(sshHost);
  // A real name may lead SSH to a tunnel or a bare address, where the API is not.
  const isFollowed = HOSTED.test(target) || ONLY_AN_ALIAS.test(sshHost);
  const host = (isFollowed ? target : sshHost).toLowerCase();
  if (GITLAB.test(host)) return "gitlab.com";
  return GITHUB.test(host) ? "github.com" : host;
}

/** `ssh -G` prints the user's settings for a host, and does not connect. */
async function resolveAlias(alias: string): Promise<string> {
  const kept = resolved.get(alias);
  if (kept && Date.now() - kept.at < KEPT_MS) return kept.host;
  if (!findProgram("ssh")) return alias;

  const ran = await run(["ssh", "-G", "--", alias], { env: process.env, timeoutMs: 5 * SECOND_MS });
  const host = /^hostname (\S+)$/m.exec(ran.stdout)?.[1];
  if (host !== undefined) resolved.set(alias, { host, at: Date.now() });
  return host ?? alias;
}
