import type { Setting } from "../../contract/setting.ts";
import { PROJECT_SETTINGS } from "../../contract/views/projects.ts";
import { WORKSPACE_SETTINGS } from "../../contract/views/settings.ts";
import type { FieldLook } from "../acting/field.ts";

// The dashboard must not load zod. The build runs this module and bundles its values in its place,
// so each export must be plain JSON.

export interface FormSection<Name extends string> {
  readonly title: string;
  readonly fields: readonly (FieldLook & { readonly name: Name })[];
}

/** An emptied field that must have a value goes back to its default, which it shows meanwhile. */
function fieldOf({ label, help, placeholder, choices, control, ...setting }: Setting): FieldLook {
  const fallback = setting.default;
  const hasFallback = typeof fallback === "number" || typeof fallback === "string";
  return {
    label,
    hint: `${help.replace(/`(.*?)`/g, "“$1”")}.`,
    placeholder: placeholder ?? (hasFallback ? String(fallback) : undefined),
    emptyMeans: hasFallback && !setting.schema.safeParse(null).success ? fallback : undefined,
    choices,
    half: control !== "paragraph" && typeof fallback !== "boolean",
    rows: control === "paragraph" ? 3 : undefined,
    source: control === "model" ? "profiles" : undefined,
  };
}

function sectionsOf<Name extends string>(settings: Record<Name, Setting>): FormSection<Name>[] {
  const names = Object.keys(settings).filter((name): name is Name => name in settings);
  return [...new Set(names.map((name) => settings[name].section))].map((title) => ({
    title,
    fields: names
      .filter((name) => settings[name].section === title)
      .map((name) => ({ name, ...fieldOf(settings[name]) })),
  }));
}

export const WORKSPACE_FORM = sectionsOf(WORKSPACE_SETTINGS);
export const PROJECT_FORM = sectionsOf(PROJECT_SETTINGS);
