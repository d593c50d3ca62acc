import { TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import type { Lead } from "../home/proposals.tsx";

/** `shop`, `board:shop` and `path:src/billing` are the three kinds of entry in an area. */
export function areaText(area: Lead["area"]): string {
  return area
    .map((entry) =>
      "project" in entry
        ? entry.project
        : "board" in entry
          ? `board:${entry.board}`
          : `path:${entry.path}`,
    )
    .join(", ");
}

function areaEntry(text: string): Lead["area"][number] {
  if (text.startsWith("board:")) return { board: text.slice("board:".length) };
  return text.startsWith("path:") ? { path: text.slice("path:".length) } : { project: text };
}

export function charterOf(values: Values) {
  return {
    title: values.optional("title"),
    goal: values.optional("goal"),
    body: values.optional("body"),
    area: values.list("area").map(areaEntry),
  };
}

export function CharterFields({ lead }: { lead?: Lead }) {
  return (
    <>
      <TextField name="title" label="Title" value={lead?.title} />
      <TextField name="goal" label="Goal" value={lead?.goal} rows={2} />
      <TextField
        name="area"
        label="Area"
        value={lead && areaText(lead.area)}
        hint="The projects that it may act in, by commas. The Tech lead acts everywhere."
      />
      {lead && (
        <TextField
          name="body"
          label="Charter"
          value={lead.body}
          rows={8}
          hint="Markdown. It applies from the next turn on."
        />
      )}
    </>
  );
}
