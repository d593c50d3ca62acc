import { splitMessage } from "../../../contract/message.ts";
import { redact } from "../../../contract/redact.ts";
import { clip, paragraphs, type Tx } from "../../kernel/index.ts";
import { findMessage } from "../sessions/index.ts";
import type { Task } from "../tasks/index.ts";
import { findRevision } from "./revisions.ts";

export function promptOf(tx: Tx, task: Task): string {
  const opening = task.first_session === null ? undefined : findMessage(tx, task.first_session, 1);
  return opening?.text ?? task.name;
}

/** What commits and pull requests may call it. Null leaves that to its agent's own message. */
export function titleOf(task: Task): string | null {
  if (task.kind === "external") return descriptionOf(task) ?? task.name;
  return task.request.has_public_name ? task.name : null;
}

export function descriptionOf({ request, pull_title }: Task): string | null {
  return request.description ?? pull_title;
}

/** The words that are published with its change. They never come from a prompt. */
export function publicText(tx: Tx, task: Task): { title: string; body: string } {
  const own = splitMessage(findRevision(tx, task)?.facts.message ?? "");
  const given = titleOf(task);
  // A name is often only a handle, so what the agent wrote is not thrown away for it.
  const isRepeated = given === null || given === own.title;
  const body = descriptionOf(task) ?? (isRepeated ? own.body : paragraphs(own.title, own.body));
  return { title: redact(given ?? own.title), body: clip(redact(body), 8_000) };
}
