// A forge gives a squashed commit to whoever opened the pull request, which is the host's account.
// To give it to the person who asked, the host squashes, and the forge adds that commit as it is.
import { setTimeout as sleep } from "node:timers/promises";
import {
  landingBranch,
  type MergeMethod,
  type SpecOf,
  VERDICT_STATUS,
} from "../../contract/jobs/index.ts";
import type { Forge } from "../forges/forge.ts";
import { commit, landedTask, treeOf } from "../git/history.ts";
import type { Mirror } from "../git/mirror.ts";
import { HostError } from "../wording/host-error.ts";

const TRIES = 40;
const PAUSE_MS = 500;

type Spec = SpecOf<"land">;
type Passenger = Spec["passengers"][number];

export interface Landing {
  readonly mirror: Mirror;
  readonly forge: Forge;
  readonly spec: Spec;
}

/** The tasks whose squash a forge would not add. Pushing it again would restart their checks for ever. */
const refused = new Set<string>();

/** The method that adds one commit as it is. On GitLab, a merge commit comes with a squash too. */
function methodFor({ repository }: Spec): MergeMethod {
  return repository.forge?.kind === "gitlab" ? "merge" : "rebase";
}

/** A new head would lack the checks and approvals that the base requires. */
async function isAllowed({ mirror, forge, spec }: Landing): Promise<boolean> {
  const { base } = spec;
  const { required_checks, requires_unnamed_checks, required_approvals } = await forge.rules(base);
  const namesChecks = required_checks.some((name) => name !== VERDICT_STATUS);
  if (required_approvals > 0 || namesChecks || requires_unnamed_checks) return false;
  const { signs } = mirror.user.committer;
  const findings = await forge.examineRules({ base, method: methodFor(spec), signs });
  return !findings.some(({ state }) => state === "problem");
}

/** Gives the commit that it merged as. Otherwise the pull request is as it was. */
export async function mergeAsAuthor(
  landing: Landing,
  passenger: Passenger,
  { onto, message }: { onto: string; message: string },
): Promise<string | undefined> {
  const { mirror, forge, spec } = landing;
  const { task, author, head, tree } = passenger;
  if (!author || spec.method !== "squash" || refused.has(task) || !(await isAllowed(landing)))
    return undefined;

  await mirror.require({ sha: passenger.sha, branch: landingBranch(spec.landing) });
  await mirror.require({ sha: onto, branch: spec.base });
  await mirror.require(head);
  const sha = await commit(mirror, { tree, parents: [onto], message, author });
  const { state } = await mirror.push([{ branch: head.branch, from: head.sha, to: sha }]);
  try {
    if (state !== "pushed") return undefined;
    await forge.setVerdict(sha, "success", "Every gate passed");
    for (let tries = 1; tries <= TRIES; tries += 1) {
      await mirror.context.confirm();
      if ((await mirror.findTip(spec.base)) !== onto) return undefined;
      const answer = await forge.merge({
        pull: passenger.pull ?? 0,
        head: sha,
        method: methodFor(spec),
        message,
      });
      if (answer.state === "merged") return answer.sha;
      if (answer.state === "refused") break;
      await sleep(PAUSE_MS, null, { signal: mirror.context.signal });
    }
    refused.add(task);
    return undefined;
  } finally {
    await restoreHead(mirror, passenger);
  }
}

/** Also stops an earlier attempt that fell asleep with its merge call unsent. */
export async function restoreHead(mirror: Mirror, passenger: Passenger): Promise<void> {
  const { branch, sha } = passenger.head;
  const tip = passenger.author && (await mirror.findTip(branch));
  if (!tip || tip === sha || !(await isSquashOf(mirror, passenger, tip))) return;
  await mirror.require(passenger.head);
  const outcome = await mirror.push([{ branch, from: tip, to: sha }]);
  if (outcome.state !== "pushed" && outcome.state !== "stale")
    throw new HostError(`${branch} could not be put back to its own commits: ${outcome.reason}`);
}

export async function isSquashOf(
  mirror: Mirror,
  { task, tree }: Passenger,
  sha: string,
): Promise<boolean> {
  if ((await treeOf(mirror, sha)) !== tree) return false;
  return (
    landedTask(await mirror.git(["log", "-1", "--no-show-signature", "--format=%B", sha])) === task
  );
}
