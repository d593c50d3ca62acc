// What would stop a merge on any forge.
import * as z from "zod";
import type { MergeMethod } from "../../contract/jobs/index.ts";
import { type Finding, problem } from "../doctor/finding.ts";
import type { MergePlan } from "./forge.ts";

export const RULES = "branch rules";

export const RawRepository = z.object({
  archived: z.boolean(),
  has_pull_requests: z.boolean().optional(),
  permissions: z.object({ push: z.boolean() }).optional(),
});

export function examineAccess(repository: z.infer<typeof RawRepository>): Finding[] {
  const subject = "repository";
  if (repository.archived) return [problem(subject, "It is archived.", "Unarchive it.")];
  if (repository.has_pull_requests === false) {
    return [
      problem(subject, "It has pull requests switched off.", "Switch them on in its settings."),
    ];
  }
  if (repository.permissions?.push !== false) return [];
  const detail = "The token's account may not write to the repository.";
  return [problem("token", detail, "Give that account write access, or use another's token.")];
}

export function examineMethod(
  { base, method }: MergePlan,
  allowed: readonly MergeMethod[],
): Finding[] {
  const [first] = allowed;
  if (allowed.includes(method)) return [];
  const detail = `The project merges by ${method}, but ${base} allows ${first ? `only ${allowed.join(" and ")}` : "no method that Sluice has"}.`;
  const fix = first
    ? `Run \`sluice init --method ${first}\`, or allow ${method} on the forge.`
    : `Allow ${method} on the forge.`;
  return [problem(RULES, detail, fix)];
}

/** For a forge that lets no push delete a protected branch. */
export function examineOwnBranches(
  patterns: readonly string[],
  isMatch: (branch: string, pattern: string) => boolean,
): Finding[] {
  const fix = "Sluice force-pushes and deletes branches under sluice/. Narrow the rule's pattern.";
  return patterns
    .filter((pattern) => ["sluice/task", "sluice/land/id"].some((name) => isMatch(name, pattern)))
    .map((pattern) => problem(RULES, `The rule ${pattern} covers Sluice's own branches.`, fix));
}
