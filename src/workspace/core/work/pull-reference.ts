import { parseGitLabRemote } from "../../../contract/gitlab-path.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { listed, type Tx } from "../../kernel/index.ts";
import { listProjects, type Project } from "../projects/index.ts";

const SHORT = /^([\w.-]+(?:\/[\w.-]+)+)?[#!](\d{1,9})$/;
const GITLAB_LINK =
  /^https?:\/\/([^/]+)\/([\w./-]+?)(?:\/-)?\/merge_requests\/(\d{1,9})(?:[/?#].*)?$/;
const LINK = /^https?:\/\/([^/]+)\/(?:.*\/)?([\w.-]+\/[\w.-]+)\/pulls?\/(\d{1,9})(?:[/?#].*)?$/;

function isHostedAt(project: Project, repo: string | undefined, host: string | undefined): boolean {
  const { forge } = project.policy;
  if (!forge) return false;
  const isGitLab = forge.kind === "gitlab";
  const pathIn = (address: string) =>
    isGitLab
      ? parseGitLabRemote(address, forge.url).path
      : /([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(address)?.[1];
  const own = forge.repo ?? pathIn(project.repo);
  const named = host === undefined || !isGitLab ? repo : pathIn(`https://${host}/${repo}`);
  const addresses = `${forge.url ?? ""} ${project.repo}`.toLowerCase();
  const isSameRepo = named === undefined || named.toLowerCase() === own?.toLowerCase();
  return isSameRepo && (host === undefined || addresses.includes(host.toLowerCase()));
}

/** Reads `#N`, `owner/repo#N`, either with GitLab's `!`, or a pull request's URL. */
export function parsePullReference(
  tx: Tx,
  reference: string,
  within?: Project,
): { project: Project; number: number } | undefined {
  const link = GITLAB_LINK.exec(reference) ?? LINK.exec(reference);
  const [repo, number] = link?.slice(2) ?? SHORT.exec(reference)?.slice(1) ?? [];
  if (number === undefined) return undefined;

  const candidates = (within ? [within] : listProjects(tx)).filter((each) =>
    isHostedAt(each, repo, link?.[1]),
  );
  const [project] = candidates;
  if (!project) {
    const message = `${reference} is not in a repository that has a forge in ${within?.name ?? "this workspace"}.`;
    throw new Refusal("project_not_found", message);
  }
  if (candidates.length > 1) {
    const message = `${reference} could be in ${listed(candidates.map(({ name }) => name))}. Write it as owner/repo#${number}.`;
    throw new Refusal("ambiguous", message);
  }
  return { project, number: Number(number) };
}
