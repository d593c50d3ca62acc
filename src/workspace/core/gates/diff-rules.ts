import picomatch from "picomatch/posix.js";
import { foldName } from "../../../contract/fold-name.ts";
import type { ChangedFile } from "../../../contract/jobs/index.ts";
import { listed } from "../../kernel/index.ts";
import { describeFlaws } from "../work/index.ts";
import { type Case, escalate, fail, off, pass, underWay, type Verdict } from "./verdict.ts";

type Matcher = (path: string) => boolean;

const LOCKFILES = [
  "**/{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb,go.sum,Package.resolved,packages.lock.json}",
  "**/*.{lock,lockfile}",
];

/** What only the owner may approve a change to, by kind. */
const PROTECTED: Record<string, readonly string[]> = {
  "CI configuration": [
    ".{github,gitea,forgejo}/{workflows,actions}/**",
    ".{ci,circleci,buildkite,woodpecker,gitlab}/**",
    "**/{.gitlab-ci,.travis,.drone,.woodpecker,azure-pipelines,bitbucket-pipelines,cloudbuild}.{yml,yaml}",
    "**/{Jenkinsfile,CODEOWNERS}",
  ],
  "deploy, build or hook scripts": [
    "**/{Dockerfile,Dockerfile.*,Containerfile,Makefile,GNUmakefile,justfile,Procfile}",
    "**/{docker-compose,compose}{,.*}.{yml,yaml}",
    "**/{wrangler.toml,wrangler.json,wrangler.jsonc,fly.toml,vercel.json,netlify.toml,serverless.yml}",
    "**/{deploy,build,release,publish}{,-*,_*,.*}.{sh,bash,ps1}",
    "{scripts,bin,tools}/{deploy,build,release,publish}*",
    "{deploy,.husky,.githooks}/**",
    "**/{.pre-commit-config.yaml,lefthook.yml,.lefthook.yml,.gitmodules}",
    "**/*.tf",
  ],
  "secrets handling": [
    "**/{.env,.env.*,.envrc,.npmrc,.pypirc,.netrc,.sops.yaml,.dev.vars}",
    "**/{secrets,.secrets}/**",
    "**/secrets.*",
    "**/*.{pem,key,p12,pfx}",
  ],
  "agent instructions": [
    "**/{AGENTS,CLAUDE,GEMINI}{,.*}.md",
    "**/.{claude,codex,cursor,gemini,agents}/**",
    "**/{.mcp.json,.cursorrules,.windsurfrules}",
    ".github/{copilot-instructions.md,instructions/**}",
  ],
  "Sluice's own settings": [".sluice/**"],
};

/** Case is ignored: on the owner's laptop, `claude.md` may well be `CLAUDE.md`. */
const PROTECTED_MATCHERS = Object.entries(PROTECTED).map(
  ([kind, globs]) => [kind, picomatch([...globs], { dot: true, nocase: true })] as const,
);
const isLockfile = picomatch(LOCKFILES, { dot: true });

/**
 * A glob also matches everything under a folder that it names, and a path matches itself. Another
 * case is the same file on macOS, so the side that keeps an agent away ignores case.
 */
function matchesAny(globs: readonly string[], sense: "allows" | "guards"): Matcher {
  const included = globs.filter((glob) => !glob.startsWith("!"));
  const excluded = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const [include, exclude] = sense === "guards" ? [inAnyCase, matcherOf] : [matcherOf, inAnyCase];
  const isIncluded = include(included.length > 0 ? included : ["**"]);
  const isExcluded = exclude(excluded);
  return (path) => isIncluded(path) && !isExcluded(path);
}

function inAnyCase(globs: readonly string[]): Matcher {
  const [exactly, folded] = [matcherOf(globs), matcherOf(globs.map(foldName))];
  return (path) => exactly(path) || folded(foldName(path));
}

function matcherOf(globs: readonly string[]): Matcher {
  const stems = globs.map((glob) => glob.replace(/^\.?(\/|$)/, "").replace(/\/$/, "") || "**");
  const matches = picomatch(
    stems.flatMap((stem) => [stem, `${stem}/**`]),
    { dot: true, nonegate: true },
  );
  return (path) => matches(path) || stems.some((stem) => `${path}/`.startsWith(`${stem}/`));
}

/** Both names of a rename count. */
function pathsOf(files: readonly ChangedFile[]): string[] {
  return files.flatMap(({ path, old_path }) => (old_path === undefined ? path : [old_path, path]));
}

export function scopeVerdict({ task, revision, policy, pull, flaws }: Case): Verdict {
  const { facts } = revision;
  const { scope = [] } = task.request;
  const paths = pathsOf(facts.files);

  if (policy.forbid_attribution && (facts.has_attribution || pull?.has_attribution)) {
    const where = facts.has_attribution ? "A commit message" : "The pull request's text";
    return fail(`${where} credits an AI, which this project forbids.`, { isFirm: true });
  }
  if (facts.escaping_links.length > 0) {
    return fail(`These links lead out of the repository: ${listed(facts.escaping_links)}.`);
  }
  if (flaws[0]) return fail(flaws[0].text, { detail: describeFlaws(flaws.slice(1)), isFirm: true });
  const isInScope = scope.length > 0 ? matchesAny(scope, "allows") : () => true;
  const outside = paths.filter((path) => !isInScope(path));
  if (outside.length > 0) {
    return fail(`Outside its scope (${listed(scope)}): ${listed(outside)}.`, {
      detail: outside.slice(0, 200).join("\n"),
    });
  }
  if (facts.truncated) return escalate("The diff is too large for Sluice to check every file.");
  if (paths.length > 0 && paths.every((path) => isLockfile(path)))
    return fail("It changes only lockfiles.");
  return pass(
    scope.length > 0 ? "Every file is in scope." : "It has no scope, and adds no secret.",
  );
}

/** The look of a diff is a poor guide to its tests, so it counts only where their results are unknown. */
export function protectedVerdict(
  { revision: { facts }, policy }: Case,
  areTestsKnown: boolean | undefined,
): Verdict {
  if (!policy.merge_approvals) return off("The project does not ask for approvals.");

  const paths = pathsOf(facts.files);
  const matchers = [...PROTECTED_MATCHERS];
  const own =
    policy.protected.length > 0
      ? [["protected files", matchesAny(policy.protected, "guards")] as const]
      : [];
  const touched = [...matchers, ...own].flatMap(([kind, matches]) => {
    const found = paths.filter((path) => matches(path));
    return found.length > 0 ? `It touches ${kind}: ${listed(found)}.` : [];
  });
  if (facts.weakened_tests.length > 0 && areTestsKnown === false)
    touched.push(`It deletes or skips tests in ${listed(facts.weakened_tests)}.`);
  if (facts.truncated) touched.push("The diff is too large for Sluice to check every file.");
  if (touched.length > 0) return escalate(touched.join(" "));
  return areTestsKnown === undefined
    ? underWay("It waits for the results of its tests.")
    : pass("It touches no protected file.");
}
