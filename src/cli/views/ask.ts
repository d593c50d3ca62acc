import { CHOICE_NOTE, NOT_YOURS, PLAIN_ANSWERS, wordingOf } from "../../client/answers.ts";
import { relativeTime } from "../../client/format.ts";
import type { Answer, Ask } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import { indent, lines, table } from "../terminal/layout.ts";
import { bold, dim, MARK, typed } from "../terminal/style.ts";

const ANSWERED: Record<Answer, string> = {
  approve: "Approved",
  decline: "Declined",
  reply: "Replied to",
};

export function askHandle(ask: Ask): string {
  return ask.id.slice(0, 6);
}

function answerCommands(ask: Ask): string {
  const id = askHandle(ask);
  const { answers } = wordingOf(ask.kind);
  const all = [
    ["approve", typed("approve", id)],
    ["decline", typed("decline", id)],
    ["reply", typed("reply", id, '"…"')],
  ] as const;
  const choices = all.filter(([answer]) => ask.answers.includes(answer));
  if (answers === PLAIN_ANSWERS) return indent(choices.map(([, words]) => words).join("   "));
  return table(choices.map(([answer, words]) => [words, answers[answer]]));
}

export function askCard(ask: Ask): string {
  const about = [wordingOf(ask.kind).label, ask.task_name, ask.sha && short(ask.sha)];
  return lines(
    `${MARK.warning} ${bold(ask.title)}`,
    indent(dim([...about, relativeTime(ask.created_at)].filter(Boolean).join(" · "))),
    ask.detail && indent(ask.detail),
    ask.is_choice && indent(CHOICE_NOTE),
    ask.link && indent(ask.link),
    ask.evidence.length > 0 &&
      indent(
        `Evidence: ${ask.evidence.map(({ name }) => name).join(", ")}. See it with ${typed("open")}`,
      ),
    !ask.answers.includes("approve") && indent(dim(NOT_YOURS)),
    answerCommands(ask),
  );
}

export function answered({ ask: { answer, sha, title } }: { ask: Ask }): string {
  const commit = answer === "approve" && sha ? ` commit ${short(sha)}` : "";
  return `${MARK.good} ${answer ? ANSWERED[answer] : "Answered"}${commit}: ${dim(title)}`;
}
