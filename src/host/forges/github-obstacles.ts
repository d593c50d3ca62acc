import * as z from "zod";
import { MergeMethod } from "../../contract/jobs/index.ts";
import { type Finding, problem, warning } from "../doctor/finding.ts";
import type { Api } from "./api.ts";
import {
  ALLOW_MERGING,
  GET_APPROVAL,
  LEAVE_MERGE_QUEUE,
  RESOLVE_THREADS,
  SIGN_COMMITS,
} from "./cures.ts";
import type { MergePlan } from "./forge.ts";
import { listRules, type Protection, type Rule, readClassic } from "./github-rules.ts";
import { examineMethod, RULES } from "./obstacles.ts";

const Settings = z.object({
  allow_squash_merge: z.boolean().optional(),
  allow_merge_commit: z.boolean().optional(),
  allow_rebase_merge: z.boolean().optional(),
});
const Ruleset = z.object({ current_user_can_bypass: z.string().optional() });

/** On the base, these never stop a merge, or are dealt with apart. */
const HARMLESS = [
  "creation",
  "deletion",
  "non_fast_forward",
  "required_status_checks",
  "required_linear_history",
  "copilot_code_review",
];
const STOPS_PUSHES = [
  "creation",
  "update",
  "deletion",
  "non_fast_forward",
  "pull_request",
  "required_status_checks",
];

/** Every rule that binds the token's account, and would stop some merges or all of them. */
export async function examineRules(api: Api, plan: MergePlan): Promise<Finding[]> {
  const settings = await api.call("GET ", Settings);
  const { classic } = await readClassic(api, plan.base);
  const rules = [
    ...asRules(classic),
    ...(await listBinding(api, plan.base, ["pull_requests_only"])),
  ];
  const isOffered = {
    squash: settings.allow_squash_merge,
    merge: settings.allow_merge_commit,
    rebase: settings.allow_rebase_merge,
  };
  const allowed = MergeMethod.options.filter(
    (method) => isOffered[method] !== false && rules.every((rule) => allows(rule, method)),
  );
  const own = await Promise.all(OWN_BRANCHES.map((branch) => listBinding(api, branch, [])));
  const findings = [
    ...examineMethod(plan, allowed),
    ...rules.flatMap((rule) => examineRule(rule, plan)),
    ...examineOwnBranches(own.flat(), plan),
  ];
  return [...new Map(findings.map((finding) => [finding.detail, finding])).values()];
}

/** One for each depth, since a ruleset's `*` stops at a slash. */
const OWN_BRANCHES = ["sluice/probe", "sluice/land/probe"];

async function listBinding(api: Api, branch: string, alsoBypassed: readonly string[]) {
  const rules = await listRules(api, branch);
  const bypassing = ["always", "exempt", ...alsoBypassed];
  const bypassed = new Set<number | undefined>();
  for (const id of new Set(rules.flatMap(({ ruleset_id }) => ruleset_id ?? []))) {
    const ruleset = await api.find("GET /rulesets/{id}", Ruleset, { id }, [403, 404]);
    if (bypassing.includes(ruleset?.current_user_can_bypass ?? "never")) bypassed.add(id);
  }
  return rules.filter(({ ruleset_id }) => !bypassed.has(ruleset_id));
}

/** Classic protection in the terms of rulesets. Whoever can read it is bound only if admins are. */
function asRules(classic: Protection | undefined): Rule[] {
  if (!classic?.enforce_admins?.enabled) return [];
  const reviews = classic.required_pull_request_reviews;
  const parameters = {
    require_code_owner_review: reviews?.require_code_owner_reviews,
    require_last_push_approval: reviews?.require_last_push_approval,
    required_review_thread_resolution: classic.required_conversation_resolution?.enabled,
  };
  const switches = (["required_signatures", "required_linear_history", "lock_branch"] as const)
    .filter((type) => classic[type]?.enabled)
    .map((type) => ({ type }));
  return [{ type: "pull_request", parameters }, ...switches];
}

function allows({ type, parameters }: Rule, method: MergeMethod): boolean {
  if (type === "required_linear_history") return method !== "merge";
  // GitHub cannot sign the commits that it rebases.
  if (type === "required_signatures") return method !== "rebase";
  return parameters?.allowed_merge_methods?.includes(method) ?? true;
}

function examineRule({ type, parameters = {} }: Rule, { base, signs }: MergePlan): Finding[] {
  switch (type) {
    case "merge_queue":
      return [problem(RULES, `${base} takes merges only from a merge queue.`, LEAVE_MERGE_QUEUE)];
    case "update":
      return [problem(RULES, `A ruleset restricts who may update ${base}.`, ALLOW_MERGING)];
    case "lock_branch":
      return [problem(RULES, `${base} is locked.`, "Unlock it in its branch protection rule.")];
    case "required_signatures": {
      const detail = `${base} needs signed commits, and your git does not sign.`;
      return signs ? [] : [problem(RULES, detail, SIGN_COMMITS)];
    }
    case "pull_request":
      return examineReviews(parameters, base);
    default: {
      const detail = `${base} has the rule "${type.replaceAll("_", " ")}", which Sluice's gates do not check.`;
      const fix =
        "A task that breaks it waits for you. Have the project's check test it, or drop it.";
      return HARMLESS.includes(type) ? [] : [warning(RULES, detail, fix)];
    }
  }
}

function examineReviews(wants: NonNullable<Rule["parameters"]>, base: string): Finding[] {
  const needs: [boolean | undefined, string, string][] = [
    [wants.required_review_thread_resolution, "every review thread resolved", RESOLVE_THREADS],
    [wants.require_code_owner_review, "a code owner's approval", GET_APPROVAL],
    [wants.require_last_push_approval, "an approval of the last push", GET_APPROVAL],
    [Boolean(wants.required_reviewers?.length), "a team's approval for some files", GET_APPROVAL],
  ];
  return needs.flatMap(([isOn, what, fix]) =>
    isOn ? warning(RULES, `${base} needs ${what}.`, fix) : [],
  );
}

/** A ruleset for all branches also covers those of tasks and landings. */
function examineOwnBranches(rules: readonly Rule[], { signs }: MergePlan): Finding[] {
  const stopping = rules
    .map(({ type }) => type)
    .filter((type) => STOPS_PUSHES.includes(type) || (type === "required_signatures" && !signs));
  if (stopping.length === 0) return [];
  const names = [...new Set(stopping)].join(", ").replaceAll("_", " ");
  const fix =
    "Sluice creates, force-pushes and deletes branches under sluice/. Exclude `sluice/**/*` from that ruleset.";
  return [problem(RULES, `A ruleset covers Sluice's own branches: ${names}.`, fix)];
}
