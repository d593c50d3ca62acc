import * as z from "zod";
import { type Finding, ok, problem, warning } from "../doctor/finding.ts";
import type { Api } from "./api.ts";
import { ADD_WORKFLOW_SCOPE, USE_CLASSIC_TOKEN } from "./cures.ts";
import { examineAccess, RawRepository } from "./obstacles.ts";

const SUBJECT = "token";

/** What a token without scopes must read, and how bad it is if it cannot. */
const READS = [
  { route: "GET /commits/{base}/statuses", permission: "Commit statuses", report: problem },
  { route: "GET /pulls", permission: "Pull requests", report: problem },
  { route: "GET /actions/runs", permission: "Actions", report: warning },
  { route: "GET /issues", permission: "Issues", report: warning },
];

export async function examineToken(api: Api, base: string): Promise<Finding[]> {
  const { headers, data } = await api.attempt("GET ", {});
  const repository = api.parse("GET ", RawRepository.extend({ private: z.boolean() }), data);
  // Only classic and OAuth tokens have scopes.
  const scopes = headers["x-oauth-scopes"]?.toString().split(/,\s*/);
  return [
    ...examineAccess(repository),
    ...(scopes ? examineScopes(scopes, repository.private) : await tryReading(api, base)),
  ];
}

function examineScopes(scopes: readonly string[], isPrivate: boolean): Finding[] {
  const findings: Finding[] = [];
  if (!scopes.includes("repo") && (isPrivate || !scopes.includes("public_repo"))) {
    const detail = "The token lacks the `repo` scope, so it cannot open or merge pull requests.";
    const fix = "Run `gh auth refresh --scopes repo,workflow`, or add both scopes to the token.";
    findings.push(problem(SUBJECT, detail, fix));
  }
  if (!scopes.includes("workflow")) {
    const detail =
      "The token lacks the `workflow` scope, so a task that changes .github/workflows cannot merge.";
    findings.push(warning(SUBJECT, detail, ADD_WORKFLOW_SCOPE));
  }
  return findings.length > 0 ? findings : [ok(SUBJECT, "It has the scopes that Sluice needs.")];
}

async function tryReading(api: Api, base: string): Promise<Finding[]> {
  async function isDenied(route: string): Promise<boolean> {
    const parameters = route.includes("{base}") ? { base } : {};
    // A missing branch, or a feature that is switched off, says nothing of the token.
    return (await api.attempt(route, parameters, [403, 404, 410, 422])).status === 403;
  }

  const findings: Finding[] = [];
  if (await isDenied("GET /commits/{base}/check-runs")) {
    const detail = "The token cannot read checks, so no task could pass CI.";
    findings.push(problem(SUBJECT, detail, `${USE_CLASSIC_TOKEN} An app needs to read Checks.`));
  }
  for (const { route, permission, report } of READS) {
    if (!(await isDenied(route))) continue;
    const fix = `Give it read and write access to ${permission}.`;
    findings.push(report(SUBJECT, `The token cannot read ${permission.toLowerCase()}.`, fix));
  }
  const detail = "GitHub does not tell what a fine-grained or an app's token may write.";
  const fix = "See that it may write Contents, Pull requests, Commit statuses and Workflows.";
  return [...findings, warning(SUBJECT, detail, fix)];
}
