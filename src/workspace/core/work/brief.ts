import { listed, paragraphs, type Tx } from "../../kernel/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import { type Session, sharedRules } from "../sessions/index.ts";
import { getTask } from "../tasks/index.ts";
import { scopeChangesOf } from "./amendments.ts";

export function workerBrief(tx: Tx, session: Session): string | undefined {
  if (session.role !== "worker" || session.task === null) return undefined;
  const task = getTask(tx, session.task);
  const project = getProject(tx, task.project);
  const check = task.request.check?.command ?? policyOf(project).check;
  const { scope = [] } = task.request;

  const duties = [
    `This folder is your own clone, on the branch ${task.branch}, which will merge into ${task.base}.`,
    "Commit as you go. Sluice commits what you leave, and does all pushing and merging: never do either.",
    "When your turn ends, gates judge your commit, and any failure comes back as your next message.",
    check !== null && `The gates run \`${check}\`. Run it yourself first.`,
    scope.length > 0 && `Change only files that match: ${listed(scope, 50)}.`,
    "Never weaken, skip or delete a test, or edit CI, to get a pass. If the task changes what a test expects, say why in your last message.",
    task.request.prove && "Add a test that fails without your change. The gates try that.",

    task.request.part_of !== "batch" &&
      "Before you end, call `describe_change` with the message that your change should land with. Follow the style of `git log` on the base, and any contributing guide. If there is a pull-request or merge-request template, fill it in as `pull_body`.",
    "If your change can be seen, run `sluice evidence FILE` to show the owner a screenshot. Keep the file outside this folder.",
    "End with a few sentences for the owner: what you changed, and any caveat.",
    "Say what you are doing with `set_status_line`, in a few words, whenever that changes.",
    "`search_conversations` finds what was said before, and `search_memories` what is known. Keep a fact that later work needs with `save_memory`.",
    "If you cannot go on, end with a line that starts `BLOCKED:` and says why.",
  ];
  return paragraphs(
    `You are the worker on the task ${JSON.stringify(task.name)} in the project ${project.name}, run by Sluice. Nobody is watching as you work.`,
    session.access === "worker" && duties.flatMap((duty) => (duty ? `- ${duty}` : [])).join("\n"),
    sharedRules(session),
  );
}

export function workerContext(tx: Tx, { role, task }: Session): string | undefined {
  return role === "worker" && task !== null ? scopeChangesOf(tx, getTask(tx, task)) : undefined;
}
