import * as z from "zod";
import { type Finding, ok, problem, warning } from "../doctor/finding.ts";
import { ALLOW_MERGING, GET_APPROVAL, RESOLVE_THREADS, SIGN_COMMITS } from "./cures.ts";
import type { MergePlan } from "./forge.ts";
import type { GitLabApi } from "./gitlab-api.ts";
import {
  allowedMethods,
  covers,
  type Grant,
  isForRole,
  listProtections,
  WITHHELD,
} from "./gitlab-rules.ts";
import { DEVELOPER, readAccessLevel, readProject, User } from "./gitlab-shapes.ts";
import { examineAccess, examineMethod, examineOwnBranches, RULES } from "./obstacles.ts";
import { Text } from "./shapes.ts";

const ADMINISTRATOR = 60;

const Token = z.object({ scopes: z.array(z.string()), expires_at: Text });
const Account = User.extend({ is_admin: z.boolean().optional() });
const PushRule = z
  .object({
    reject_unsigned_commits: z.boolean().nullish(),
    branch_name_regex: Text,
    commit_message_regex: Text,
  })
  .nullable();

export async function examineToken(api: GitLabApi): Promise<Finding[]> {
  // Only an access token can describe itself. One from OAuth cannot.
  const token = await api.find(Token, (client) => client.PersonalAccessTokens.show(), [
    400,
    ...WITHHELD,
  ]);
  // A fine-grained token has permissions in place of scopes.
  const hasScopes = token !== undefined && !token.scopes.includes("granular");
  if (hasScopes && !token.scopes.includes("api")) {
    const detail = "The token lacks the `api` scope, so it cannot open or merge merge requests.";
    return [problem("token", detail, "Make an access token with the scope `api`.")];
  }
  const { archived, merge_requests_access_level } = await readProject(api);
  const findings = examineAccess({
    archived,
    has_pull_requests: merge_requests_access_level !== "disabled",
    permissions: { push: (await readAccount(api)).level >= DEVELOPER },
  });
  if (findings.length > 0) return findings;
  if (!hasScopes) {
    const detail = "GitLab does not tell what this token may do.";
    return [
      warning(
        "token",
        detail,
        "If a request is refused, use an access token with the scope `api`.",
      ),
    ];
  }
  const expiry = token.expires_at && ` It expires on ${token.expires_at}.`;
  return [ok("token", `It has the scope that Sluice needs.${expiry}`)];
}

async function readAccount(api: GitLabApi): Promise<{ id: number; level: number }> {
  const { id, is_admin } = await api.read(Account, (client) => client.Users.showCurrentUser());
  return { id, level: is_admin ? ADMINISTRATOR : await readAccessLevel(api, id) };
}

export async function examineRules(api: GitLabApi, plan: MergePlan): Promise<Finding[]> {
  const project = await readProject(api);
  const findings = examineMethod(plan, allowedMethods(project));
  if (project.only_allow_merge_if_all_discussions_are_resolved) {
    const detail = "A merge request with an open thread cannot merge.";
    findings.push(warning(RULES, detail, RESOLVE_THREADS));
  }
  if (project.merge_trains_enabled) {
    const detail =
      "Sluice does not join GitLab's merge trains, and each of its merges restarts them.";
    findings.push(warning(RULES, detail, "Turn merge trains off. Sluice has a queue of its own."));
  }
  return [
    ...findings,
    ...(await examineProtections(api, plan.base)),
    ...(await examinePushRule(api, plan)),
  ];
}

async function examineProtections(api: GitLabApi, base: string): Promise<Finding[]> {
  const all = (await listProtections(api)) ?? [];
  const ofBase = all.filter((protection) => covers(protection, base));
  const { id, level } = await readAccount(api);
  // A group's members are not looked up, so a grant to one may be the account's.
  const mayInclude = (grant: Grant) =>
    isForRole(grant)
      ? level >= (grant.access_level ?? 0)
      : grant.user_id === id || Boolean(grant.group_id);
  // Whoever may push to a branch may also merge into it.
  const grants = ofBase.flatMap((one) => [...one.merge_access_levels, ...one.push_access_levels]);

  const findings: Finding[] = [];
  if (ofBase.length > 0 && !grants.some(mayInclude))
    findings.push(problem(RULES, `The token's account may not merge into ${base}.`, ALLOW_MERGING));
  if (ofBase.some((protection) => protection.code_owner_approval_required))
    findings.push(warning(RULES, `${base} needs the approval of code owners.`, GET_APPROVAL));
  const patterns = all.map(({ name }) => name);
  return [...findings, ...examineOwnBranches(patterns, (branch, name) => covers({ name }, branch))];
}

async function examinePushRule(api: GitLabApi, { signs }: MergePlan): Promise<Finding[]> {
  const rule = await api.find(
    PushRule,
    (client, project) => client.ProjectPushRules.show(project),
    WITHHELD,
  );
  const findings: Finding[] = [];
  if (rule?.reject_unsigned_commits && !signs) {
    const detail = "The project takes only signed commits, and this machine's git does not sign.";
    findings.push(problem(RULES, detail, SIGN_COMMITS));
  }
  if (rule?.branch_name_regex) {
    const detail = `Branch names must match ${rule.branch_name_regex}.`;
    findings.push(warning(RULES, detail, "See that the push rule allows names under sluice/."));
  }
  if (rule?.commit_message_regex) {
    const detail = `Commit messages must match ${rule.commit_message_regex}.`;
    findings.push(
      warning(RULES, detail, "Test for that in a `commit-msg` hook, or drop the rule."),
    );
  }
  return findings;
}
