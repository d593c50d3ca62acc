import { BODY_CHARS } from "./shapes.ts";

const QUICK_ACTION = /^([ \t]*)\/(?=\p{L}[\p{L}\w]*(?:\s|$))/gmu;

/**
 * GitLab runs a line such as `/merge` in a description or a comment as a command of its author.
 * Behind a backslash it is only text, and Markdown does not show the backslash.
 */
export function withoutQuickActions(text: string): string {
  // GitLab drops these characters before it looks, so they could hide a command.
  const seen = text.replaceAll("\r", "").replaceAll("\0", "").slice(0, BODY_CHARS);
  return seen.replace(QUICK_ACTION, "$1\\/");
}
