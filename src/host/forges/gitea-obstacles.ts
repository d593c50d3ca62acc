import picomatch from "picomatch";
import * as z from "zod";
import { MergeMethod } from "../../contract/jobs/index.ts";
import { type Finding, ok, problem, warning } from "../doctor/finding.ts";
import type { Api } from "./api.ts";
import { ALLOW_MERGING, GET_APPROVAL, GIVE_GITEA_A_KEY } from "./cures.ts";
import type { MergePlan } from "./forge.ts";
import { readProtection } from "./gitea-rules.ts";
import {
  examineAccess,
  examineMethod,
  examineOwnBranches,
  RawRepository,
  RULES,
} from "./obstacles.ts";
import { complaintIn } from "./trouble.ts";

const Settings = z.object({
  allow_squash_merge: z.boolean(),
  allow_merge_commits: z.boolean(),
  allow_rebase: z.boolean(),
});
const NamedRule = z.object({ rule_name: z.string() });

/** A token cannot list its own scopes. Gitea checks them first, and these requests change nothing. */
const PROBES = [
  { route: "POST /pulls", scope: "write:repository", to: "open pull requests", report: problem },
  { route: "GET /issues/comments", scope: "write:issue", to: "read comments", report: problem },
  { route: "PATCH /issues/0", scope: "write:issue", to: "close issues", report: warning },
];

export async function examineToken(api: Api): Promise<Finding[]> {
  const lacking = new Map<string, Finding>();
  for (const { route, scope, to, report } of PROBES) {
    const reply = await api.attempt(route, {}, [403, 404, 422, 423]);
    if (!/required scope/.test(complaintIn(reply)) || lacking.has(scope)) continue;
    const fix = "Make a token with the scopes `write:repository` and `write:issue`.";
    lacking.set(scope, report("token", `The token lacks \`${scope}\`, so it cannot ${to}.`, fix));
  }
  if (lacking.has("write:repository")) return [...lacking.values()];
  const findings = [...lacking.values(), ...examineAccess(await api.call("GET ", RawRepository))];
  return findings.length > 0 ? findings : [ok("token", "It has the scopes that Sluice needs.")];
}

export async function examineRules(api: Api, plan: MergePlan): Promise<Finding[]> {
  const { base } = plan;
  const settings = await api.call("GET ", Settings);
  const { branch, protection } = await readProtection(api, base);
  const isOffered = {
    squash: settings.allow_squash_merge,
    merge: settings.allow_merge_commits,
    rebase: settings.allow_rebase,
  };
  const findings = examineMethod(
    plan,
    MergeMethod.options.filter((method) => isOffered[method]),
  );
  if (branch.user_can_merge === false) {
    findings.push(problem(RULES, `The token's account may not merge into ${base}.`, ALLOW_MERGING));
  }
  if (protection?.require_signed_commits && !(await hasSigningKey(api))) {
    const detail = `${base} needs signed commits, and Gitea has no key to sign a merge with.`;
    findings.push(problem(RULES, detail, GIVE_GITEA_A_KEY));
  }
  if (protection?.protected_file_patterns) {
    const detail = `${base} takes no change to ${protection.protected_file_patterns}.`;
    findings.push(
      warning(RULES, detail, "Keep tasks off those files, or merge such a one by hand."),
    );
  }
  if (protection?.block_on_official_review_requests) {
    findings.push(warning(RULES, `${base} waits for every requested review.`, GET_APPROVAL));
  }
  const rules = await api.listIfAllowed("GET /branch_protections", NamedRule);
  const patterns = rules.map(({ rule_name }) => rule_name);
  return [...findings, ...examineOwnBranches(patterns, picomatch.isMatch)];
}

async function hasSigningKey(api: Api): Promise<boolean> {
  const request = { parseSuccessResponseBody: false };
  for (const route of ["GET /signing-key.gpg", "GET /signing-key.pub"]) {
    const { data } = await api.attempt(route, { request }, [404]);
    if (data instanceof ReadableStream && (await new Response(data).text()) !== "") return true;
  }
  return false;
}
