import { approvableTogether } from "../../client/answers.ts";
import { type Answer, type Ask, Refusal } from "../../client/index.ts";
import { plural } from "../../contract/words.ts";
import { argument, command, flag, option, remaining, sentence, text } from "../command.ts";
import { act, call } from "../connection/client.ts";
import { UsageError, UserError } from "../errors.ts";
import { findShownCommit, noteShown } from "../shown-commits.ts";
import { cleanText } from "../terminal/clean.ts";
import { confirm, isInteractive, orStdin } from "../terminal/input.ts";
import { lines, paragraphs } from "../terminal/layout.ts";
import { say, show } from "../terminal/output.ts";
import { MARK } from "../terminal/style.ts";
import { answered, askCard, askHandle } from "../views/ask.ts";
import { adviseIfMovedOn, SHA, seenCommit, tellOfEdits } from "./approving.ts";
import { ATTACH, uploadFiles } from "./attachments.ts";
import { WATCH } from "./parameters.ts";
import { watchTask } from "./watch.ts";

const ASK_HELP = "an ask's id, or the task that it is about";

function onlyOne(asks: readonly Ask[]): Ask | undefined {
  if (asks.length <= 1) return asks[0];
  const choices = asks.map((ask) => `\n  ${askHandle(ask)}  ${ask.title}`).join("");
  throw new UserError(`Several asks are open. Name one by its id:${choices}`);
}

function adviseIfUnknown(error: unknown): never {
  if (!(error instanceof Refusal) || error.code !== "task_not_found") throw error;
  const advice =
    "If it was an ask, it has been answered, or replaced by one about a newer commit: `list_asks` shows the open ones.";
  throw new Refusal(error.code, `${error.message} ${advice}`);
}

async function requireAsk(reference: string | undefined): Promise<Ask> {
  const { asks } = await call("list_asks", { all: reference !== undefined });
  if (reference === undefined) {
    const ask = onlyOne(asks);
    if (ask === undefined) throw new UserError("Nothing needs you: no ask is open.");
    return ask;
  }
  const byId = onlyOne(asks.filter(({ id }) => reference.length >= 4 && id.startsWith(reference)));
  if (byId) return byId;

  const { task } = await call("get_task", { task: reference }).catch(adviseIfUnknown);
  const byTask = onlyOne(asks.filter((ask) => ask.task === task.id));
  if (byTask) return byTask;
  const why = task.holds.map(({ reason }) => ` ${reason}`).join("");
  const advice = task.ended_at ? "" : ' To merge it once its gates pass, use "sluice arm".';
  throw new UserError(`${task.name} has no open ask: its state is ${task.state}.${why}${advice}`);
}

function answer(
  ask: Ask,
  answer: Answer,
  text?: string,
  sha?: string,
  attachments?: string[],
): Promise<unknown> {
  const input = { ask: ask.id, answer, text, attachments, sha: sha ?? ask.sha ?? undefined };
  return act("answer_ask", input, answered).catch(adviseIfMovedOn);
}

/** In a terminal they are shown now. Elsewhere, one that was never shown is left alone. */
async function listShownMerges(): Promise<Ask[]> {
  const { asks } = await call("list_asks", {});
  const merges = approvableTogether(asks);
  if (asks.some(({ is_choice }) => is_choice))
    console.error('Attempts are left out. Pick one with "sluice choose", or approve it by name.');
  if (merges.length > 0 && isInteractive()) {
    say(paragraphs(...merges.map(askCard)));
    noteShown(merges);
    if (!(await confirm(`\nApprove ${plural(merges.length, "merge")}?`)))
      throw new UserError("Nothing was approved.");
  }
  const shown = merges.filter(({ task }) => task !== null && findShownCommit(task) !== undefined);
  if (shown.length === 0)
    throw new UserError('No merge ask that you have seen is open. "sluice asks" shows what waits.');
  if (shown.length < merges.length)
    console.error(
      `${plural(merges.length - shown.length, "merge ask")} that you have not seen will wait.`,
    );
  return shown;
}

/** One that has moved on is refused, and the others still count. */
async function approveTogether(chosen: readonly Ask[], text: string | undefined): Promise<void> {
  const [approved, refused]: [Ask[], { ask: Ask; reason: string }[]] = [[], []];
  for (const ask of chosen) {
    try {
      approved.push(
        (
          await call("answer_ask", {
            ask: ask.id,
            answer: "approve",
            text,
            sha: seenCommit(ask.task, ask.sha),
          })
        ).ask,
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.push({ ask, reason: error.message });
    }
  }
  show({ approved, refused }, () =>
    lines(
      ...approved.map((ask) => answered({ ask })),
      ...refused.map(
        ({ ask, reason }) => `${MARK.bad} Not approved: ${ask.title} ${cleanText(reason)}`,
      ),
    ),
  );
  if (refused.length > 0) process.exitCode = 1;
}

export const asks = command({
  name: "asks",
  summary: "List the questions that wait for you",
  parameters: { all: flag("in a team: also those that wait for someone else") },
  async run(input) {
    const listed = await act(
      "list_asks",
      input,
      ({ asks }) => paragraphs(...asks.map(askCard)) || "Nothing needs you.",
    );
    noteShown(listed.asks);
  },
});

export const approve = command({
  name: "approve",
  summary: "Approve an ask: a merge, a plan, a permission",
  parameters: {
    ask: remaining(`${ASK_HELP}; several are approved together (default: the only one)`),
    all: flag("every merge ask, each for the commit that you were last shown"),
    message: option(text, "text", "words to go with the approval"),
    sha: SHA,
    watch: WATCH,
  },
  async run({ ask: references, all, message, sha, watch }) {
    if (all || references.length > 1) {
      if (sha !== undefined || watch || (all && references.length > 0))
        throw new UsageError("Name several asks, or give --all, with no --sha and no --watch.");
      const chosen = all ? await listShownMerges() : await Promise.all(references.map(requireAsk));
      return approveTogether(chosen, message);
    }
    const [reference] = references;
    const ask = await requireAsk(reference);
    const isAsked = reference === undefined && isInteractive();
    if (isAsked) {
      say(askCard(ask));
      noteShown([ask]);
      if (!(await confirm("\nApprove it?"))) throw new UserError("Nothing was approved.");
    }
    await answer(ask, "approve", message, sha ?? seenCommit(isAsked ? null : ask.task, ask.sha));
    if (ask.task) await (watch ? watchTask(ask.task, ask.created_at) : tellOfEdits(ask.task));
  },
});

export const decline = command({
  name: "decline",
  summary: "Decline an ask",
  parameters: { ask: argument(text, ASK_HELP), message: option(text, "text", "why") },
  run: async ({ ask, message }) => answer(await requireAsk(ask), "decline", message),
});

export const reply = command({
  name: "reply",
  summary: "Answer an ask in words, which go to the agent",
  parameters: {
    ask: argument(text, ASK_HELP),
    message: sentence("your answer, or - for stdin"),
    attach: ATTACH,
  },
  async run({ ask, message, attach }) {
    const [open, words] = [await requireAsk(ask), await orStdin(message)];
    return answer(open, "reply", words, undefined, await uploadFiles(attach));
  },
});
