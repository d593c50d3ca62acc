import { assertFound, paragraphs, type Tx, untrusted } from "../../kernel/index.ts";
import { raiseAsk } from "../asks/index.ts";
import { post } from "../sessions/index.ts";
import { type HeldPush, type Task, type Turn, updateTask } from "../tasks/index.ts";
import { quoteOf } from "./answers.ts";
import { describeFlaws, flawQuestion } from "./flaws.ts";

/** After this many, the owner is asked instead of the agent. */
const MAX_PUSH_REFUSALS = 4;
const MAX_CATCH_UPS = 8;

const NEVER_CATCHES_UP: HeldPush = {
  state: "refused",
  is_for_content: false,
  reason:
    "Its branch or its base keeps moving, or holds commits that cannot be merged into its worktree.",
};

/** Notes why a head was not pushed. One that is only out of date is collected again. */
export function holdPush(tx: Tx, task: Task, outcome: HeldPush | { state: "outdated" }): Task {
  const turn = assertFound(task.turn, "the turn being published");
  const push_refusals = task.push_refusals + 1;
  const isOutdated = outcome.state === "outdated";
  const next =
    isOutdated && push_refusals < MAX_CATCH_UPS
      ? { needs_collecting: true }
      : { held: isOutdated ? NEVER_CATCHES_UP : outcome };
  return updateTask(tx, task, { push_refusals, turn: { ...turn, ...next } });
}

/** The agent hears of each thing once. False if it has heard already, or is not to be woken. */
function tellOnce(tx: Tx, task: Task, about: unknown, text: string): boolean {
  if (task.session === null || task.turn?.is_last || task.push_refusals >= MAX_PUSH_REFUSALS)
    return false;
  const key = `held:${tx.ports.sha256(JSON.stringify(about)).slice(0, 16)}`;
  return post(tx, task.session, { text, key }) !== undefined;
}

export function tellOfIgnored(tx: Tx, task: Task, { ignored = [] }: Turn): boolean {
  const text = paragraphs(
    "Git ignores these new files, so they are not part of your commit.",
    untrusted("ignored files", ignored.join("\n")),
    "If they belong to your change, add them with `git add -f` or correct `.gitignore`. If not, just end your turn.",
  );
  if (ignored.length === 0 || !tellOnce(tx, task, ignored, text)) return false;
  updateTask(tx, task, { push_refusals: task.push_refusals + 1 });
  return true;
}

/** What an agent can mend goes to it. The rest, and what it leaves as it is, goes to the owner. */
export function handOver(tx: Tx, task: Task, turn: Turn, held: HeldPush): void {
  const key = `${turn.id}:${task.push_refusals}`;
  if (held.state === "flawed") {
    const text = paragraphs(
      "Your commit was not pushed, because of what it holds.",
      untrusted("flaws", describeFlaws(held.flaws)),
      "Mend that and commit. Sluice takes a secret or a huge file out of your earlier commits for you. If it is as it should be, change nothing and say why: the owner will decide.",
    );
    const isOwners = held.flaws.every(({ kind }) => kind === "large_file");
    if (
      !isOwners &&
      tellOnce(
        tx,
        task,
        held.flaws.map(({ id }) => id),
        text,
      )
    )
      return;
    const question = flawQuestion(task, held.flaws, key);
    raiseAsk(tx, { ...question, detail: paragraphs(question.detail, quoteOf(turn)) });
    return;
  }

  const text = `The remote refused your commit. Mend the cause and commit.\n${untrusted("git push", held.reason)}`;
  if (held.is_for_content && tellOnce(tx, task, task.head?.sha, text)) return;
  raiseAsk(tx, {
    key: `push:${key}`,
    kind: "push",
    task: task.id,
    title: `The remote refuses the branch of ${task.name}`,
    detail: paragraphs(
      held.reason,
      "Its work is kept. Mend the cause, then approve to push again. Or reply to tell its agent, or decline to drop it.",
    ),
  });
}
