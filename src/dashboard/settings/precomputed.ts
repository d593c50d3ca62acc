import { type JsonSchema, toJsonSchema } from "../../contract/json-schema.ts";
import type { Setting } from "../../contract/setting.ts";
import { PROJECT_SETTINGS } from "../../contract/views/projects.ts";
import { WORKSPACE_SETTINGS } from "../../contract/views/settings.ts";
import type { Choices } from "../components/fields.tsx";

// The dashboard must not load zod. The build runs this module and bundles its values in its place,
// so each export must be plain JSON.

export interface FormField {
  readonly name: string;
  readonly label: string;
  readonly hint: string;
  readonly control:
    | NonNullable<Setting["control"]>
    | "flag"
    | "choice"
    | "number"
    | "list"
    | "text";
  readonly isNullable: boolean;
  readonly placeholder?: string;
  readonly choices?: Choices;
}

export interface FormSection {
  readonly title: string;
  readonly fields: readonly FormField[];
}

function controlFor(name: string, schema: JsonSchema): FormField["control"] {
  const types = (schema.anyOf ?? [schema]).flatMap(({ type }) => type);
  switch (types.filter((type) => type !== "null").join()) {
    case "boolean":
      return "flag";
    case "integer":
    case "number":
      return "number";
    case "array":
      return "list";
    case "string":
      return "text";
    default:
      throw new Error(`No control edits the setting ${name}. Name one in its declaration.`);
  }
}

function fieldOf([name, { schema, label, help, placeholder, choices, control }]: [
  string,
  Setting,
]): FormField {
  const json = toJsonSchema(schema, "input");
  const values = (json.anyOf ?? [json]).flatMap((each) => each.enum?.map(String) ?? []);
  const isNullable = schema.safeParse(null).success;
  const words = choices ?? Object.fromEntries(values.map((value) => [value, value]));
  return {
    name,
    label,
    hint: `${help.replace(/`(.*?)`/g, "“$1”")}.`,
    control: control ?? (values.length > 0 ? "choice" : controlFor(name, json)),
    isNullable,
    placeholder,
    choices: values.length > 0 ? { ...(isNullable && { "": "None" }), ...words } : undefined,
  };
}

function sectionsOf(settings: Record<string, Setting>): FormSection[] {
  const all = Object.entries(settings);
  return [...new Set(all.map(([, { section }]) => section))].map((title) => ({
    title,
    fields: all.filter(([, { section }]) => section === title).map(fieldOf),
  }));
}

export const WORKSPACE_FORM: readonly FormSection[] = sectionsOf(WORKSPACE_SETTINGS);
export const PROJECT_FORM: readonly FormSection[] = sectionsOf(PROJECT_SETTINGS);
