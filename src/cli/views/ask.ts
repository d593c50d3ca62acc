import { relativeTime, shortSha, words } from "../../client/format.ts";
import type { Ask } from "../../client/index.ts";
import { indent, lines } from "../terminal/layout.ts";
import { bold, dim, MARK, typed } from "../terminal/style.ts";

export function askHandle(ask: Ask): string {
  return ask.id.slice(0, 6);
}

export function askCard(ask: Ask): string {
  const about = [words(ask.kind), ask.task_name, ask.sha && shortSha(ask.sha)];
  const id = askHandle(ask);
  return lines(
    `${MARK.warning} ${bold(ask.title)}`,
    indent(dim([...about, relativeTime(ask.created_at)].filter(Boolean).join(" · "))),
    ask.detail && indent(ask.detail),
    ask.link && indent(ask.link),
    indent([typed("approve", id), typed("decline", id), typed("reply", id, '"…"')].join("   ")),
  );
}
