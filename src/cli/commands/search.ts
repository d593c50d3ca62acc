import { relativeTime, withoutUntrustedTags } from "../../client/format.ts";
import { command, flag, option, sentence, whole } from "../command.ts";
import { act } from "../connection/client.ts";
import { indent, lines, oneLine, paragraphs } from "../terminal/layout.ts";
import { bold, dim, yellow } from "../terminal/style.ts";

function highlight(snippet: string, query: string): string {
  const literal = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
  return snippet.replace(literal, (match) => yellow(match));
}

export const search = command({
  name: "search",
  summary: "Find text in every session",
  parameters: {
    query: sentence("the exact text, in any case"),
    include_archived: flag("archived sessions too"),
    limit: option(whole, "n", "at most this many"),
  },
  run: (input) =>
    act("search_conversations", { ...input, scope: "all" }, ({ hits }) => {
      const entries = hits.map(({ session_name, task_name, kind, item_id, at, snippet }) =>
        lines(
          `${bold(task_name ?? session_name)}  ${dim(`${kind} · item ${item_id} · ${relativeTime(at)}`)}`,
          indent(highlight(oneLine(withoutUntrustedTags(snippet)), input.query)),
        ),
      );
      return paragraphs(...entries) || "Nothing matches.";
    }),
});
