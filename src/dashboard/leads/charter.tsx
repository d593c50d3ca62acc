import { type Field, modelField } from "../acting/field.ts";
import { Form } from "../acting/form.tsx";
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

type CharterField = Field<"create_lead"> & Field<"update_lead"> & Field<"adopt_session">;

export const CHARTER: readonly CharterField[] = [
  { name: "title", label: "Title" },
  { name: "goal", label: "Goal", rows: 2 },
  {
    name: "area",
    label: "Area",
    hint: "The projects that it may act in, by commas. The Tech lead acts everywhere.",
    read: areaEntry,
  },
];

export function Charter({ lead }: { lead: Lead }) {
  return (
    <Form
      submit="Save"
      operation="update_lead"
      given={{ lead: lead.id }}
      current={{ ...lead, area: areaText(lead.area), model: lead.session.model }}
      fields={[
        ...CHARTER,
        {
          name: "area_text",
          label: "Its area, in words",
          hint: "The lead and the other leads read this.",
          rows: 2,
        },
        {
          name: "body",
          label: "Charter",
          hint: "Markdown. It applies from the next turn on.",
          rows: 8,
        },
        modelField(),
      ]}
      done={null}
    />
  );
}
