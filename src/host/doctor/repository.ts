import { join } from "node:path";
import type { BranchRules, MergeMethod } from "../../contract/jobs/index.ts";
import { messageOf } from "../../contract/words.ts";
import { readText } from "../disk/files.ts";
import { untrustedVariables } from "../environment/variables.ts";
import { openForge } from "../forges/index.ts";
import { type Mirror, openMirror } from "../git/mirror.ts";
import { requireAllowed } from "../git/remote.ts";
import { createGit } from "../git/run.ts";
import type { HostConfig } from "../home/config.ts";
import { type TrialOptions, withPassingMirror } from "../jobs/standalone.ts";
import { PROBE_BRANCH, verify } from "../jobs/verify.ts";
import { HostError, SetupError } from "../wording/host-error.ts";
import { examineEnvironment } from "./environment.ts";
import { type Finding, ok, problem, warning } from "./finding.ts";

/** These guard what leaves a clone, so a user who has one would expect it to run. */
const GUARDING_HOOKS = ["pre-commit", "commit-msg", "pre-merge-commit", "pre-push"];

interface Examined extends Omit<TrialOptions, "copy" | "install" | "setup" | "check"> {
  readonly commands?: readonly string[];
  readonly method?: MergeMethod;
  /** Also push a branch, move it back and delete it, as a landing does. */
  readonly rehearses?: boolean;
}

/** Whether this machine can work on a repository as its user does, and what guards its base. */
export function examineRepository(options: Examined): Promise<Finding[]> {
  const { base, method = "squash" } = options;
  return withPassingMirror(options, async (context, repository) => {
    const ofToken: Finding[] = [];
    try {
      requireAllowed(context, repository.repo);
      const forge = await openForge(repository);
      ofToken.push(...((await forge?.examineToken(base)) ?? []));
      // Whatever failed next would only say the same, less clearly.
      if (ofToken.some(({ state }) => state === "problem")) return ofToken;

      const { rules, base_sha } = await verify(context, { kind: "verify", repository, base });
      const mirror = await openMirror(context, repository);
      if (options.rehearses && !repository.forge) await rehearseLanding(mirror, base_sha);
      const { signs } = mirror.user.committer;
      return [
        ...ofToken,
        ok("push rights", `This machine can read ${base} and push.`),
        ...(rules ? examineRules(context.config, base, rules) : []),
        ...((await forge?.examineRules({ base, method, signs })) ?? []),
        ...(await examineHooks(mirror)),
        ...(await examineEnvironment(mirror, options.commands ?? [])),
      ];
    } catch (error) {
      // A token or a signing agent may be at hand where the host runs, though not here.
      const isSure = error instanceof SetupError || !options.rehearses;
      if (isSure) return [...ofToken, problem("repository", messageOf(error), null)];
      return [
        ...ofToken,
        warning("repository", messageOf(error), "Tasks wait until a host can do this."),
      ];
    }
  });
}

/** A dry run never reaches the remote's own rules. This pushes only commits that it has already. */
async function rehearseLanding(mirror: Mirror, sha: string): Promise<void> {
  const parent = await mirror.git(["rev-list", "-1", "--skip=1", "--first-parent", sha]);
  const steps = [
    ["create", sha],
    ["force-push", parent || sha],
    ["delete", null],
  ] as const;
  const refusals: string[] = [];
  for (const [verb, to] of steps) {
    const outcome = await mirror.push([{ branch: PROBE_BRANCH, from: undefined, to }]);
    if (outcome.state === "failed") throw new HostError(outcome.reason);
    if (outcome.state !== "pushed")
      refusals.push(`It would not ${verb} ${PROBE_BRANCH}: ${outcome.reason}`);
  }
  if (refusals.length === 0) return;
  throw new SetupError(
    `To land work, Sluice must create, force-push and delete branches under sluice/. Allow that at the remote. ${refusals[0]}`,
  );
}

async function examineHooks({ context, user }: Mirror): Promise<Finding[]> {
  if (user.checkout === undefined) return [];
  // Not the host's usual git, which is told to look for no hooks.
  const git = createGit({ cwd: user.checkout }, () => ({
    wrapper: [],
    variables: untrustedVariables(context.paths),
  }));
  const folder = await git(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
  const isOwn = (name: string) => readText(join(folder, name))?.includes("git lfs") === false;
  const hooks = GUARDING_HOOKS.filter(isOwn);
  if (hooks.length === 0) return [];
  const detail = `Your checkout's hooks (${hooks.join(", ")}) are not copied to agents' clones, and no pre-push hook runs.`;
  return [
    warning(
      "hooks",
      detail,
      "Install commit hooks in the project's setup, and put what pre-push does in its check.",
    ),
  ];
}

function examineRules(config: HostConfig, base: string, rules: BranchRules): Finding[] {
  const subject = "branch rules";
  if (rules.is_protected === null) {
    const fix = "Use a token that may read the repository's administration settings.";
    return [warning(subject, `The rules of ${base} cannot be read.`, fix)];
  }
  const level =
    config.isolation === "isolated" && rules.restricts_pushes ? "enforced" : config.isolation;
  const who = rules.restricts_pushes ? "Only named identities" : "Anyone who may push";
  const proviso =
    level === "enforced" ? " That holds while their tokens stay off machines that run agents." : "";
  const findings = [ok("protection", `${level}: ${who.toLowerCase()} can move ${base}.${proviso}`)];
  if (!rules.requires_up_to_date) {
    const detail = `A push to ${base} at the very moment of a merge is noticed, but not prevented.`;
    const fix =
      "Require branches to be up to date before merging. Trains then land one task at a time.";
    findings.push(warning(subject, detail, fix));
  }
  if (rules.required_approvals > 0) {
    const detail = `${base} needs ${rules.required_approvals} approval(s), which a pull request's author cannot give.`;
    findings.push(
      warning(subject, detail, "Have a person approve on the forge, or drop the rule."),
    );
  }
  return findings;
}
