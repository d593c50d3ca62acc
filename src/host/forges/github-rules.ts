import * as z from "zod";
import { type BranchRules, VERDICT_STATUS } from "../../contract/jobs/index.ts";
import type { Api } from "./api.ts";

const StatusChecks = z.object({ contexts: z.array(z.string()), strict: z.boolean().optional() });

const Branch = z.object({
  protected: z.boolean(),
  protection: z
    .object({ enabled: z.boolean().optional(), required_status_checks: StatusChecks.optional() })
    .optional(),
});

const Switch = z.object({ enabled: z.boolean().optional() }).optional();

const Protection = z.object({
  required_status_checks: StatusChecks.optional(),
  required_pull_request_reviews: z
    .object({
      required_approving_review_count: z.number().optional(),
      require_code_owner_reviews: z.boolean().optional(),
      require_last_push_approval: z.boolean().optional(),
    })
    .optional(),
  enforce_admins: Switch,
  required_signatures: Switch,
  required_linear_history: Switch,
  required_conversation_resolution: Switch,
  lock_branch: Switch,
  restrictions: z.object({}).optional(),
});
export type Protection = z.infer<typeof Protection>;

const Rule = z.object({
  type: z.string(),
  ruleset_id: z.number().optional(),
  parameters: z
    .object({
      required_status_checks: z.array(z.object({ context: z.string() })).optional(),
      strict_required_status_checks_policy: z.boolean().optional(),
      required_approving_review_count: z.number().optional(),
      required_review_thread_resolution: z.boolean().optional(),
      require_code_owner_review: z.boolean().optional(),
      require_last_push_approval: z.boolean().optional(),
      required_reviewers: z.array(z.unknown()).optional(),
      allowed_merge_methods: z.array(z.string()).optional(),
    })
    .optional(),
});
export type Rule = z.infer<typeof Rule>;

/** Only an administrator may read classic protection. */
export async function readClassic(api: Api, base: string) {
  const branch = await api.call("GET /branches/{base}", Branch, { base });
  const hasClassic = branch.protected && branch.protection?.enabled !== false;
  const classic = hasClassic
    ? await api.find("GET /branches/{base}/protection", Protection, { base }, [403, 404])
    : undefined;
  return { branch, hasClassic, classic };
}

/** Classic protection and rulesets are separate, and a branch obeys both. */
export async function readRules(api: Api, base: string): Promise<BranchRules> {
  const { branch, hasClassic, classic } = await readClassic(api, base);
  const rules = await listRules(api, base);

  const settings = rules.map((rule) => rule.parameters ?? {});
  const checks = [
    ...((classic ?? branch.protection)?.required_status_checks?.contexts ?? []),
    ...settings.flatMap((one) => one.required_status_checks ?? []).map(({ context }) => context),
  ];
  return {
    is_protected: hasClassic && !classic ? null : branch.protected || rules.length > 0,
    required_checks: [...new Set(checks)].filter((name) => name !== VERDICT_STATUS),
    required_approvals: Math.max(
      classic?.required_pull_request_reviews?.required_approving_review_count ?? 0,
      ...settings.map((one) => one.required_approving_review_count ?? 0),
    ),
    requires_up_to_date:
      classic?.required_status_checks?.strict === true ||
      settings.some((one) => one.strict_required_status_checks_policy),
    // Classic protection does not bind administrators unless it says so.
    restricts_pushes:
      (classic?.restrictions !== undefined && classic.enforce_admins?.enabled === true) ||
      rules.some(({ type }) => type === "update"),
  };
}

/** A free private repository, or an older Enterprise Server, has no rulesets. */
export function listRules(api: Api, branch: string): Promise<Rule[]> {
  return api.listIfAllowed("GET /rules/branches/{branch}", Rule, { branch });
}
