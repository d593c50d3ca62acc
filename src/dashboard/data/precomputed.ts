import { OPERATIONS } from "../../contract/index.ts";
import { type JsonSchema, toJsonSchema } from "../../contract/json-schema.ts";
import { rolesOf } from "../../contract/operation.ts";
import { CLIENT_ROLES, isWithin, isAmong, PERSON_ROLES, type Role } from "../../contract/roles.ts";
import { words } from "../../contract/words.ts";
import { PROJECT_SETTINGS } from "../../contract/views/projects.ts";
import { WORKSPACE_SETTINGS } from "../../contract/views/settings.ts";

// The dashboard must not load zod. The build runs this module and bundles its values in its place,
// so each export must be plain JSON.

export type Control = "flag" | "choice" | "ticks" | "number" | "list" | "model" | "files" | "text";

/** What the contract says of one field of an input. */
export interface Rule {
  readonly control: Control;
  readonly isRequired?: true;
  /** The value that clears it, if one does. */
  readonly cleared?: null | "" | readonly [];
  readonly choices?: readonly string[];
}

export interface OperationFacts {
  readonly roles: readonly Role[];
  readonly isDestructive?: true;
  /** A field of an object is named by its path, as `forge.url`. */
  readonly rules: Readonly<Record<string, Rule>>;
}

const formsOf = (schema: JsonSchema): JsonSchema[] => schema.anyOf?.flatMap(formsOf) ?? [schema];

function controlOf(name: string, form: JsonSchema, hasChoices: boolean): Control {
  const types = [form.type].flat();
  if (name === "model") return "model";
  if (name === "attachments") return "files";
  if (types.includes("array")) return hasChoices ? "ticks" : "list";
  if (types.includes("boolean")) return "flag";
  if (types.includes("number") || types.includes("integer")) return "number";
  return hasChoices ? "choice" : "text";
}

function clearedOf(forms: readonly JsonSchema[]): Rule["cleared"] {
  if (forms.some(({ type }) => [type].flat().includes("null"))) return null;
  const [{ type, minItems, minLength, format, pattern, enum: values } = {}] = forms;
  if (type === "array") return minItems ? undefined : [];
  return type === "string" && !(minLength ?? format ?? pattern ?? values) ? "" : undefined;
}

function rulesOf({ properties = {}, required }: JsonSchema, prefix = ""): [string, Rule][] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const forms = typeof schema === "boolean" ? [] : formsOf(schema);
    const [form = {}] = forms;
    const [entry] = [form.items ?? form].flat();
    const choices = typeof entry === "object" ? entry.enum?.map(String) : undefined;
    const rule: Rule = {
      control: controlOf(name, form, choices !== undefined),
      isRequired: (prefix === "" && required?.includes(name)) || undefined,
      cleared: clearedOf(forms),
      choices,
    };
    return [[prefix + name, rule], ...rulesOf(form, `${prefix}${name}.`)];
  });
}

/** Of every operation that a person may call. */
export const FACTS: Readonly<Record<string, OperationFacts>> = Object.fromEntries(
  OPERATIONS.filter(({ roles }) => roles.includes("owner")).map((operation) => [
    operation.name,
    {
      roles: rolesOf(operation).filter((role) => isAmong(PERSON_ROLES, role)),
      isDestructive: operation.effect === "destructive" || undefined,
      rules:
        operation.effect === "read"
          ? {}
          : Object.fromEntries(rulesOf(toJsonSchema(operation.input, "input"))),
    },
  ]),
);

export const SETTING_LABELS: Readonly<Record<string, string>> = Object.fromEntries(
  Object.entries({ ...WORKSPACE_SETTINGS, ...PROJECT_SETTINGS }).map(([name, { label }]) => [
    name,
    label,
  ]),
);

/** For each role of a person, the roles of the tokens that they may make, with their titles. */
export const ROLES_WITHIN: Record<string, Record<string, string>> = Object.fromEntries(
  PERSON_ROLES.map((holder) => {
    const roles = [...PERSON_ROLES, ...CLIENT_ROLES].filter((role) => isWithin(holder, role));
    return [holder, Object.fromEntries(roles.map((role) => [role, words(role)]))];
  }),
);
