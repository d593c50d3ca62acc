import * as z from "zod";
import { MergeMethod } from "../../contract/jobs/index.ts";
import type { Rules } from "./forge.ts";
import { type GitLabApi, WHOLE } from "./gitlab-api.ts";
import { type Project, readProject } from "./gitlab-shapes.ts";

/** What the token's role or the project's plan does not include. */
export const WITHHELD = [403, 404];

/** A role and all above it, or else one user, group or key. The role 0 is nobody. */
const Grant = z.object({
  access_level: z.number().nullish(),
  user_id: z.number().nullish(),
  group_id: z.number().nullish(),
  deploy_key_id: z.number().nullish(),
});
export type Grant = z.infer<typeof Grant>;

const Protection = z.object({
  name: z.string(),
  push_access_levels: z.array(Grant),
  merge_access_levels: z.array(Grant),
  code_owner_approval_required: z.boolean().optional(),
});
export type Protection = z.infer<typeof Protection>;

const Branch = z.object({ protected: z.boolean() });

const ApprovalRule = z.object({
  rule_type: z.string(),
  approvals_required: z.number(),
  applies_to_all_protected_branches: z.boolean().optional(),
  protected_branches: z.array(z.object({ name: z.string() })).default([]),
});

/** Whether a merge commit is made is the project's setting. Only a fast-forward is a `rebase`. */
export function allowedMethods({ merge_method, squash_option }: Project): MergeMethod[] {
  const isAllowed = {
    squash: squash_option !== "never",
    merge: squash_option !== "always",
    rebase: squash_option !== "always" && merge_method === "ff",
  };
  return MergeMethod.options.filter((method) => isAllowed[method]);
}

/** GitLab's one wildcard is `*`, which also matches a slash. */
export function covers({ name }: { name: string }, branch: string): boolean {
  const parts = name.split("*").map((part) => part.replace(/[^\w]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`).test(branch);
}

export function isForRole(grant: Grant): boolean {
  return Boolean(grant.access_level) && !(grant.user_id ?? grant.group_id ?? grant.deploy_key_id);
}

/** Undefined if the token may not read them. */
export function listProtections(api: GitLabApi): Promise<Protection[] | undefined> {
  return api.find(
    z.array(Protection),
    (client, project) => client.ProtectedBranches.all(project, WHOLE),
    WITHHELD,
  );
}

export async function readRules(api: GitLabApi, base: string): Promise<Rules> {
  const { merge_method, only_allow_merge_if_pipeline_succeeds } = await readProject(api);
  const branch = await api.read(Branch, (client, project) => client.Branches.show(project, base));
  const protections = branch.protected ? await listProtections(api) : [];
  const grants = (protections ?? [])
    .filter((protection) => covers(protection, base))
    .flatMap((protection) => [...protection.push_access_levels, ...protection.merge_access_levels]);
  return {
    is_protected: protections ? branch.protected : null,
    // GitLab can require a whole pipeline, but no job by its name.
    required_checks: [],
    requires_unnamed_checks: only_allow_merge_if_pipeline_succeeds === true,
    required_approvals: await countRequiredApprovals(api, base, branch.protected),
    requires_up_to_date: merge_method !== "merge",
    restricts_pushes: grants.length > 0 && !grants.some(isForRole),
  };
}

async function countRequiredApprovals(api: GitLabApi, base: string, isProtected: boolean) {
  const rules = await api.find(
    z.array(ApprovalRule),
    (client, project) => client.MergeRequestApprovals.allApprovalRules(project),
    WITHHELD,
  );
  const counts = (rules ?? [])
    // These apply only when a scan finds something.
    .filter(({ rule_type }) => rule_type !== "report_approver")
    .filter(({ applies_to_all_protected_branches, protected_branches: named }) =>
      applies_to_all_protected_branches
        ? isProtected
        : named.length === 0 || named.some((protection) => covers(protection, base)),
    )
    .map(({ approvals_required }) => approvals_required);
  return Math.max(0, ...counts);
}
