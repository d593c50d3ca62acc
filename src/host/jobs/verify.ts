import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { openForge } from "../forges/index.ts";
import { type Mirror, missingBranch, openMirror } from "../git/mirror.ts";
import { isCheckout, unreachable } from "../git/remote.ts";
import { splitNul } from "../git/run.ts";
import { HostError } from "../host-error.ts";
import type { JobContext } from "./context.ts";

const USUAL_BASES = ["main", "master", "trunk", "develop"];
const FORGE_CI =
  /^(\.(github|gitea|forgejo)\/workflows\/.+\.ya?ml|\.(circleci|buildkite|woodpecker)\/.+|\.(drone|travis|woodpecker)\.ya?ml|Jenkinsfile|azure-pipelines\.yml)$/;

export async function verify(
  context: JobContext,
  spec: SpecOf<"verify">,
): Promise<ResultOf<"verify">> {
  const mirror = await openMirror(context, spec.repository);
  const base = spec.base ?? (await findDefaultBranch(mirror));
  const base_sha = await mirror.requireTip(base);
  await requirePushRights(mirror, base_sha);

  const paths = splitNul(await mirror.git(["ls-tree", "-r", "-z", "--name-only", base_sha]));
  const forge = await openForge(spec.repository);
  const has_forge_ci =
    forge !== null &&
    (paths.some((path) => FORGE_CI.test(path)) || (await forge.checks(base_sha)).length > 0);
  return {
    kind: "verify",
    base,
    base_sha,
    is_checkout: isCheckout(spec.repository.repo),
    has_xcode_project: paths.some((path) => /\.(xcodeproj|xcworkspace)\//.test(path)),
    has_forge_ci,
    rules: (await forge?.rules(base)) ?? null,
  };
}

/** A dry run signs in to the receiving side and sends nothing. */
async function requirePushRights({ git, repository }: Mirror, sha: string): Promise<void> {
  const ran = await git.attempt(["push", "--dry-run", "origin", `+${sha}:refs/heads/sluice/probe`]);
  if (ran.code !== 0) throw unreachable(repository, ran);
}

async function findDefaultBranch(mirror: Mirror): Promise<string> {
  const branches = [...(await mirror.tips([])).keys()].filter(
    (name) => !name.startsWith("sluice/"),
  );
  const head = await mirror.git(["ls-remote", "--symref", "origin", "HEAD"]);
  const named = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(head)?.[1];
  const found = [named, ...USUAL_BASES].find((name) => name && branches.includes(name));
  const [only, ...others] = branches;
  if (found) return found;
  if (only === undefined) throw missingBranch(mirror.repository, named ?? "to start from");
  if (others.length === 0) return only;
  throw new HostError(
    `${mirror.repository.name} names no default branch. Set the project's base to one of: ` +
      `${branches.slice(0, 10).join(", ")}.`,
  );
}
