import { Refusal } from "../../../contract/refusal.ts";
import { listed, type Tx } from "../../kernel/index.ts";
import { listProjects, type Project } from "../projects/index.ts";

const SHORT = /^(?:([\w.-]+\/[\w.-]+))?#(\d{1,9})$/;
const LINK = /^https?:\/\/([^/]+)\/(?:.*\/)?([\w.-]+\/[\w.-]+)\/pulls?\/(\d{1,9})(?:[/?#].*)?$/;

function isHostedAt(project: Project, repo: string | undefined, host: string | undefined): boolean {
  const { forge } = project.policy;
  if (!forge) return false;
  const own = forge.repo ?? /([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(project.repo)?.[1];
  const addresses = `${forge.url ?? ""} ${project.repo}`.toLowerCase();
  const isSameRepo = repo === undefined || repo.toLowerCase() === own?.toLowerCase();
  return isSameRepo && (host === undefined || addresses.includes(host.toLowerCase()));
}

/** Reads `#N`, `owner/repo#N` or a pull request's URL. Anything else is not a pull request. */
export function parsePullReference(
  tx: Tx,
  reference: string,
  within?: Project,
): { project: Project; number: number } | undefined {
  const link = LINK.exec(reference);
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
