import { creditsAi, withoutOwnTrailers } from "../../contract/message.ts";
// What a person, or its agent, does to a task's change besides writing it.
import * as operations from "../../contract/operations/index.ts";
import { phrase } from "../../contract/phrase.ts";
import { redact } from "../../contract/redact.ts";
import { Refusal } from "../../contract/refusal.ts";
import { withdrawTaskAsks } from "../core/asks/index.ts";
import { addEvidence, listGuards, resetGuards } from "../core/gates/index.ts";
import { askHost, getMachine } from "../core/machines/index.ts";
import { getProject, policyOf, preparationOf } from "../core/projects/index.ts";
import { getSession, hasPending } from "../core/sessions/index.ts";
import { baseOf, type Task } from "../core/tasks/index.ts";
import {
  blockedLine,
  findDescription,
  findRevision,
  ownTaskTarget,
  publicText,
  recordVerdicts,
  refuseIfCommitting,
  refuseIfEnded,
  repositoryFor,
  requestCollection,
  setDescription,
  taskReply,
  taskTarget,
  worktreeNeeds,
} from "../core/work/index.ts";
import {
  assertFound,
  callerOf,
  handler,
  invalid,
  isPerson,
  OK,
  record,
  type Tx,
  wrongState,
} from "../kernel/index.ts";

const cleaned = (text: string) => redact(withoutOwnTrailers(text));

function isStuckOnMessage(tx: Tx, task: Task): boolean {
  const tripped = listGuards(tx, task).filter(({ escalated }) => escalated !== null);
  return tripped.length > 0 && tripped.every(({ gate }) => gate === "message");
}

function giveFreshTries(tx: Tx, task: Task): void {
  resetGuards(tx, task);
  withdrawTaskAsks(tx, task.id, ["gate"]);
}

const describeChange = handler(operations.describeChange, {
  target: ownTaskTarget,
  run(tx, task, { title, body = "", pull_body }) {
    refuseIfCommitting(task);
    if (task.kind !== "work")
      throw wrongState(`${task.name} has no change of its own to describe.`);
    if (task.state === "landing")
      throw wrongState(
        phrase`${task.name} is being tested for landing with the message that it has. \`disarm\` it first.`,
      );
    const is_by_person = isPerson(callerOf(tx));
    if (!is_by_person && findDescription(tx, task)?.is_by_person)
      throw wrongState(
        "A person has written this task's message, so it stays. Say in your last message what it should add.",
      );
    if (cleaned(title) === "")
      throw invalid(phrase`\`title\` must be words of your own, and no trailer.`);
    if (
      policyOf(getProject(tx, task.project)).forbid_attribution &&
      creditsAi([title, body, pull_body].join("\n"))
    )
      throw invalid("This project allows no message that credits an AI. Take that line out.");

    // A template's comments show nowhere on a forge, but would in `git log`.
    const plainBody = cleaned(body.replace(/<!--[^]*?-->/g, ""));
    setDescription(tx, {
      task: task.id,
      title: cleaned(title),
      body: plainBody,
      pull_body: pull_body ? cleaned(pull_body) : null,
      is_by_person,
    });
    const revision = findRevision(tx, task);
    if (revision) {
      // The same commit is no longer the same failure, and its pull request is out of date.
      recordVerdicts(
        tx,
        revision,
        revision.verdicts.filter(({ gate }) => gate !== "message"),
      );
      addEvidence(tx, revision, { reported: undefined, described: undefined });
    }
    // Otherwise the only way on would be an approval that waives gates.
    if (is_by_person && isStuckOnMessage(tx, task)) giveFreshTries(tx, task);
    tx.touch("task", task.id);
    return { message: publicText(tx, task) };
  },
});

const submitTask = handler(operations.submitTask, {
  target: taskTarget,
  run(tx, task) {
    refuseIfCommitting(task);
    if (task.session === null || task.machine === null || task.state === "queued")
      throw wrongState(`${task.name} has no worktree in use, so there is nothing to submit.`);
    const worker = getSession(tx, task.session);
    if (worker.launch !== null || (hasPending(worker) && !worker.is_stopped))
      throw new Refusal(
        "mid_turn",
        phrase`The agent of ${task.name} is at work. Wait for its turn to end, or \`stop\` it.`,
      );
    giveFreshTries(tx, task);
    record(tx, "task_changed", `What the worktree of ${task.name} holds goes to the gates.`, {
      task: task.id,
    });
    const reply = task.turn && blockedLine(task.turn) === undefined ? task.turn.reply : "";
    return taskReply(requestCollection(tx, task, { reply, is_last: worker.is_stopped }));
  },
});

function askForPreview(tx: Tx, task: Task, sha: string | null) {
  const project = getProject(tx, task.project);
  const { preview } = policyOf(project);
  const revision = findRevision(tx, task);
  if (preview === null)
    throw wrongState(
      phrase`${project.name} has no \`preview\` command. Give it one that serves on $PORT, with \`update_project\`.`,
    );
  if (!revision || task.machine === null)
    throw wrongState(`${task.name} has submitted no commit yet, so there is nothing to run.`);
  return askHost(tx, {
    kind: "preview",
    key: `${task.id} ${sha} ${preview}`,
    needs: { ...worktreeNeeds(tx, task), sandbox: true },
    spec: () => ({
      task: task.id,
      command: preview,
      repository: repositoryFor(tx, task),
      preparation: preparationOf(project),
      commit: sha === null ? null : { sha, branch: task.branch },
      base: { sha: revision.facts.merge_base, branch: baseOf(task) },
    }),
  });
}

const startPreview = handler(operations.startPreview, {
  target: taskTarget,
  run(tx, task) {
    refuseIfEnded(task);
    const result = askForPreview(tx, task, task.published);
    if ("pending" in result) return result;
    return {
      sha: assertFound(task.published, "a submitted head"),
      machine: getMachine(tx, assertFound(task.machine, "its machine")).name,
      // Cookies go to every port of a host, so the app gets a host name of its own.
      url: result.port === null ? null : `http://${task.id}.localhost:${result.port}/`,
      log: result.log,
    };
  },
});

const stopPreview = handler(operations.stopPreview, {
  target: taskTarget,
  run(tx, task) {
    const result = askForPreview(tx, task, null);
    return "pending" in result ? result : OK;
  },
});

export const takingOverHandlers = [describeChange, submitTask, startPreview, stopPreview];
