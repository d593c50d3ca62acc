import { namesOnlyFiles, splitMessage, withTrailers } from "../../../contract/message.ts";
import { redact } from "../../../contract/redact.ts";
import { ChangeMessage } from "../../../contract/views/tasks.ts";
import { pullName } from "../../../contract/words.ts";
import { table } from "../../../storage/table.ts";
import { clip, paragraphs, type Tx } from "../../kernel/index.ts";
import { findMessage } from "../sessions/index.ts";
import type { Task } from "../tasks/index.ts";
import { findRevision } from "./revisions.ts";

const SUMMARY_CHARS = 1_200;

/** What `describe_change` set. */
interface Description {
  readonly task: string;
  readonly title: string;
  readonly body: string;
  readonly pull_body: string | null;
  /** Its agent may not replace it. */
  readonly is_by_person: boolean;
}

const descriptions = table<Description, "task">("descriptions", {
  key: ["task"],
  flags: ["is_by_person"],
  isCached: true,
});

export function setDescription(tx: Tx, description: Description): void {
  descriptions.put(tx, description);
}

export function findDescription(tx: Tx, task: Task): Description | undefined {
  return descriptions.get(tx, task.id);
}

export function promptOf(tx: Tx, task: Task): string {
  const opening = task.first_session === null ? undefined : findMessage(tx, task.first_session, 1);
  return opening?.text ?? task.name;
}

/** The name that it was given, which may be published where nothing better has been written. */
export function titleOf(task: Task): string | null {
  if (task.kind === "external") return descriptionOf(task) ?? task.name;
  return task.request.has_public_name ? task.name : null;
}

export function descriptionOf({ request, pull_title }: Task): string | null {
  return request.description ?? pull_title;
}

/** The title that counts whatever its commits say. A name alone is often only a handle. */
export function fixedTitleOf(tx: Tx, task: Task): string | null {
  const isNamedWithCare = descriptionOf(task) !== null || task.request.part_of === "batch";
  return descriptions.get(tx, task.id)?.title ?? (isNamedWithCare ? titleOf(task) : null);
}

/** The words that are published with its change. They never come from a prompt. */
export function publicText(tx: Tx, task: Task): ChangeMessage {
  const described = descriptions.get(tx, task.id);
  if (described)
    return {
      title: described.title,
      body: described.body,
      pull_body: described.pull_body ?? described.body,
    };

  const committed = findRevision(tx, task)?.facts.message ?? "";
  const own = splitMessage(committed);
  const title =
    fixedTitleOf(tx, task) ?? (namesOnlyFiles(committed) ? titleOf(task) : null) ?? own.title;
  const isLeftOver = title !== own.title && !namesOnlyFiles(committed);
  const body = clip(
    redact(descriptionOf(task) ?? paragraphs(isLeftOver && own.title, own.body)),
    8_000,
  );
  return { title: redact(title), body, pull_body: body };
}

/** The message of the commit that lands it. Its one trailer leads to the task, and so to its receipt. */
export function landingMessage(tx: Tx, task: Task): string {
  const { title, body } = publicText(tx, task);
  const text = paragraphs(
    task.pull ? `${title} (${pullName(task.pull)})` : title,
    task.kind === "work" && body,
  );
  return redact(withTrailers(text, [`Sluice-Task: ${task.id}`]));
}

/** The end of its agent's last message, where the brief asks for a summary and caveats. */
export function summaryOf({ turn }: Task): string {
  const reply = redact(turn?.reply.trim() ?? "");
  return reply.length > SUMMARY_CHARS ? `…${reply.slice(-SUMMARY_CHARS).toWellFormed()}` : reply;
}
