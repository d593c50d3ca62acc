import { join } from "node:path";
import type { ResultOf, SpecOf } from "../../contract/jobs/index.ts";
import { redact } from "../../contract/redact.ts";
import { replaceFile } from "../disk/files.ts";
import { openForge } from "../forges/index.ts";
import { attributeRules } from "../git/attributes.ts";
import { withCheckout } from "../git/checkout.ts";
import { commit } from "../git/history.ts";
import { type Mirror, missingBranch, openMirror } from "../git/mirror.ts";
import { isCheckout, readPush, unreachable } from "../git/remote.ts";
import { splitNul } from "../git/run.ts";
import { HostError, SetupError } from "../wording/host-error.ts";
import type { JobContext } from "./context.ts";

export const PROBE_BRANCH = "sluice/probe";

const USUAL_BASES = ["main", "master", "trunk", "develop"];
const FORGE_CI =
  /^(\.(github|gitea|forgejo)\/workflows\/.+\.ya?ml|\.(circleci|buildkite|woodpecker)\/.+|\.(drone|gitlab-ci|travis|woodpecker)\.ya?ml|Jenkinsfile|azure-pipelines\.yml)$/;

export async function verify(
  context: JobContext,
  spec: SpecOf<"verify">,
): Promise<ResultOf<"verify">> {
  const mirror = await openMirror(context, spec.repository);
  const base = spec.base ?? (await findDefaultBranch(mirror));
  const base_sha = await mirror.requireTip(base);
  await requirePushRights(mirror, base_sha);
  await requireSigning(mirror, base_sha);
  await requireFilters(mirror, base_sha);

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
  // A forge merges through its own API.
  const atomic = repository.forge ? [] : ["--atomic"];
  const ran = await git.attempt([
    "push",
    "--dry-run",
    ...atomic,
    "origin",
    `+${sha}:refs/heads/${PROBE_BRANCH}`,
  ]);
  if (ran.code === 0) return;
  const outcome = readPush(repository, ran);
  throw outcome.state === "refused"
    ? new SetupError(`Nothing could land in ${redact(repository.repo)}. ${outcome.reason}`)
    : unreachable(repository, ran);
}

async function requireSigning(mirror: Mirror, sha: string): Promise<void> {
  if (mirror.user.committer.signs)
    await commit(mirror, { tree: `${sha}^{tree}`, parents: [sha], message: "-" });
}

/** A filter that works only in the user's own clone, as one with a key in its `.git` does, is found here. */
async function requireFilters(mirror: Mirror, sha: string): Promise<void> {
  const rules = `${await attributeRules(mirror, sha)}\n${mirror.user.attributes}`.split(/\s+/);
  const used = [...mirror.user.filters]
    .filter(([name, { isRequired }]) => isRequired && rules.includes(`filter=${name}`))
    .map(([name]) => name);
  if (used.length === 0) return;
  try {
    await withCheckout(mirror, { sha }, async ({ git, folder }) => {
      for (const name of used) {
        replaceFile(join(folder, ".git/info/attributes"), `probe filter=${name}\n`, 0o644);
        await git(["hash-object", "--path=probe", "--stdin"], { input: "probe\n" });
      }
    });
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    throw new SetupError(
      `Your checkout needs the git filter ${used.join(", ")}, which does not work in a fresh clone with no credentials, so agents' files would be committed unfiltered. Make it work there, for instance with a key that it finds by an absolute path. ${error.message}`,
    );
  }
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
