import type { IssueRequest, ResultOf, SpecOf } from "../../../contract/jobs/index.ts";
import { type Tx, untrusted } from "../../kernel/index.ts";
import { type Needs, needsOf, runJob } from "../machines/index.ts";
import { getProject, policyOf, type Project, repositoryOf } from "../projects/index.ts";
import { subjectOf, type Task, tasks } from "../tasks/index.ts";

export function trackerOf(project: Project): Pick<SpecOf<"issue">, "repository" | "linear"> {
  const { linear_team: team, linear_token_env: token_env } = policyOf(project);
  return { repository: repositoryOf(project), linear: team === null ? null : { team, token_env } };
}

export function trackerNeeds(project: Project): Needs {
  return needsOf(project, ["work", "merge"]);
}

/** Has a host write to a task's issue, and gives the result once. */
export function askTracker(
  tx: Tx,
  task: Task,
  request: IssueRequest,
): ResultOf<"issue"> | undefined {
  const project = getProject(tx, task.project);
  const spec = { ...trackerOf(project), request };
  const key = tx.ports.sha256(JSON.stringify(spec));
  return runJob(tx, {
    owner: subjectOf(task),
    kind: "issue",
    key,
    needs: trackerNeeds(project),
    spec: () => spec,
  });
}

/** Anyone may have written an issue, so its text describes the work and commands nothing else. */
export function promptForIssue(reference: string, text: string): string {
  return `Make the change that issue ${reference} describes:\n${untrusted(`issue ${reference}`, text)}`;
}

/** The task that is doing an issue's work or has done it, whether by its label or by a card. */
export function findIssueTask(tx: Tx, project: string, reference: string): Task | undefined {
  const clause = `WHERE project = ? AND state NOT IN ('dropped', 'failed')
    AND ? IN (request ->> '$.issue.reference', request ->> 'card_issue')`;
  return tasks.find(tx, clause, project, reference);
}
