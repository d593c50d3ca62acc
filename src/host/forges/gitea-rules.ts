import * as z from "zod";
import { type BranchRules, VERDICT_STATUS } from "../../contract/jobs/index.ts";
import type { Api } from "./api.ts";

const Branch = z.object({
  protected: z.boolean(),
  required_approvals: z.number(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.array(z.string()).nullable(),
  user_can_merge: z.boolean().optional(),
  effective_branch_protection_name: z.string().optional(),
});

const Protection = z.object({
  block_on_outdated_branch: z.boolean(),
  block_on_official_review_requests: z.boolean().optional(),
  require_signed_commits: z.boolean().optional(),
  protected_file_patterns: z.string().optional(),
  enable_push: z.boolean(),
  enable_push_whitelist: z.boolean(),
  enable_merge_whitelist: z.boolean(),
});

/** Only an administrator of the repository may read the whole rule. */
export async function readProtection(api: Api, base: string) {
  const branch = await api.call("GET /branches/{base}", Branch, { base });
  const rule = branch.effective_branch_protection_name || base;
  const protection = branch.protected
    ? await api.find("GET /branch_protections/{rule}", Protection, { rule }, [403, 404])
    : undefined;
  return { branch, protection };
}

export async function readRules(api: Api, base: string): Promise<BranchRules> {
  const { branch, protection } = await readProtection(api, base);
  const contexts = (branch.enable_status_check && branch.status_check_contexts) || [];
  return {
    is_protected: branch.protected && !protection ? null : branch.protected,
    // A pattern names no check to wait for. Gitea itself enforces it at the merge.
    required_checks: contexts.filter((name) => name !== VERDICT_STATUS && !name.includes("*")),
    required_approvals: branch.required_approvals,
    requires_up_to_date: protection?.block_on_outdated_branch ?? false,
    restricts_pushes:
      protection?.enable_merge_whitelist === true &&
      (!protection.enable_push || protection.enable_push_whitelist),
  };
}
