// The `message` gate: the words with which a task lands must pass the repository's own hook.
import { oneLine, paragraphs, type Tx } from "../../kernel/index.ts";
import { cancelJob, runJob } from "../machines/index.ts";
import { preparationOf } from "../projects/index.ts";
import { needsFor } from "../remote/index.ts";
import { baseOf, subjectOf } from "../tasks/index.ts";
import { findDescription, landingMessage, repositoryFor } from "../work/index.ts";
import { addEvidence, readEvidence } from "./store.ts";
import { type Case, escalate, fail, off, pass, underWay, type Verdict } from "./verdict.ts";

function whyUnchecked({ task, revision, policy }: Case): string | undefined {
  if (!policy.check_messages || policy.tier === "fast") return "The project has it switched off.";
  if (task.kind !== "work") return "Its message is its author's.";
  return revision.facts.has_message_hook ? undefined : "The repository has no commit-msg hook.";
}

/** With any method but squash, its own commits land too. */
function questionOf(tx: Tx, { task, revision, policy }: Case) {
  const isSquashed = (task.request.method ?? policy.method) === "squash";
  const question = {
    message: landingMessage(tx, task),
    head: isSquashed ? null : { sha: revision.sha, branch: task.branch },
  };
  return { question, digest: tx.ports.sha256(JSON.stringify(question)) };
}

export function gatherMessage(tx: Tx, judged: Case): void {
  const { task, revision, project } = judged;
  if (whyUnchecked(judged)) return cancelJob(tx, subjectOf(task), "message");
  const { question, digest } = questionOf(tx, judged);
  if (readEvidence(tx, revision).message?.digest === digest) return;
  const result = runJob(tx, {
    owner: subjectOf(task),
    kind: "message",
    key: `${revision.sha} ${digest}`,
    needs: needsFor({ project }, task.machine),
    spec: () => ({
      ...question,
      repository: repositoryFor(tx, task),
      preparation: preparationOf(project),
      base: { sha: revision.facts.merge_base, branch: baseOf(task) },
    }),
  });
  if (result)
    addEvidence(tx, revision, { message: { digest, state: result.state, log: result.log } });
}

export function messageVerdict(tx: Tx, judged: Case): Verdict {
  const reason = whyUnchecked(judged);
  if (reason) return off(reason);
  const { message } = readEvidence(tx, judged.revision);
  if (message?.digest !== questionOf(tx, judged).digest)
    return underWay("The commit-msg hook is reading its message.");
  if (message.state === "accepted") return pass("The commit-msg hook accepts its message.");

  const said = oneLine(message.log, 400);
  if (message.state === "cannot_run")
    return escalate(
      `The commit-msg hook could not be run. Mend it, or set check_messages to false. ${said}`,
    );
  // Its agent may not replace what a person wrote.
  if (findDescription(tx, judged.task)?.is_by_person)
    return escalate(`The commit-msg hook refuses the edited message. ${said}`);
  return fail("The commit-msg hook refuses its message.", {
    detail: paragraphs(
      message.log,
      "Call `describe_change` with another message, or reword the commit that is named above.",
    ),
    signature: "message refused",
  });
}
