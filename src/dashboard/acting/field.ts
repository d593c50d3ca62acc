import { splitList, words } from "../../client/format.ts";
import type { Attachment, Input, OperationName } from "../../client/index.ts";
import { type Choices, entriesOf } from "../components/filter.tsx";
import { type Control, FACTS, type Rule } from "../data/precomputed.ts";

type Key<Name extends OperationName> = keyof Input<Name> & string;

/** How a form shows one field. Its control, its choices and how it is cleared are the contract's. */
export interface FieldLook {
  readonly label: string;
  readonly hint?: string;
  readonly placeholder?: string;
  readonly half?: boolean;
  readonly rows?: number;
  readonly type?: "time" | "password";
  /** `rare` folds it away, `bare` shows no label, and `aside` puts it beside the buttons. */
  readonly place?: "rare" | "bare" | "aside";
  /** It is never written to the browser's storage, and an edit form leaves it empty. */
  readonly isSecret?: true;
  readonly takesFocus?: true;
  /** What a form that creates something starts with. */
  readonly initial?: unknown;
  /** Sent in place of an empty field. */
  readonly emptyMeans?: unknown;
  readonly choices?: Choices;
  /** Live names from the workspace: projects to choose from, or others to suggest. */
  readonly source?: "projects" | "profiles" | "machines";
  readonly suggestions?: readonly string[];
  /** Where the contract allows more than the form does. */
  readonly control?: Control;
  readonly isRequired?: true;
  /** Reads one entry of a list, or the whole of a text. */
  readonly read?: (text: string) => unknown;
  readonly showsIf?: (typed: (name: string) => string) => boolean;
}

/** A name that begins with `$` is no part of the input. */
export interface Field<Name extends OperationName> extends FieldLook {
  readonly name: Key<Name> | `${Key<Name>}.${string}` | `$${string}`;
}

export interface BoundField extends FieldLook {
  readonly name: string;
  readonly control: Control;
  readonly rule: Rule | undefined;
  readonly options: readonly (readonly [value: string, title: string])[];
}

export function bindField(
  operation: OperationName,
  field: FieldLook & { name: string },
): BoundField {
  const rule = FACTS[operation]?.rules[field.name];
  const options = field.choices
    ? entriesOf(field.choices)
    : (rule?.choices ?? []).map((value) => [value, words(value)] as const);
  const natural = rule?.control ?? "text";
  const chosen = natural === "list" || natural === "ticks" ? "ticks" : "choice";
  return { ...field, rule, options, control: field.control ?? (field.choices ? chosen : natural) };
}

/** Every control holds text: a flag is "on" or empty, ticks are lines, and files are JSON. */
export function textOf({ control }: BoundField, value: unknown): string {
  if (Array.isArray(value)) return value.join(control === "ticks" ? "\n" : ", ");
  if (typeof value === "boolean") return value ? "on" : "";
  if (typeof value === "string" || typeof value === "number") return String(value);
  const byRole = Object.entries(value ?? {});
  return byRole.map(([role, model]) => `${role}=${String(model)}`).join(", ");
}

const BY_ROLE = /^(plan|implement|review|scope)\s*=\s*(.*)$/;

function readModel(text: string): unknown {
  const matches = splitList(text).map((entry) => BY_ROLE.exec(entry));
  if (matches.includes(null)) return text;
  return Object.fromEntries(matches.map((match) => [match?.[1], match?.[2]]));
}

export function ticksOf({ options }: BoundField, text: string): string[] {
  const ticked = text.split("\n");
  return options.map(([value]) => value).filter((value) => ticked.includes(value));
}

export function filesIn(text: string): Attachment[] {
  return text === "" ? [] : JSON.parse(text);
}

export function textOfFiles(files: readonly Attachment[]): string {
  return files.length === 0 ? "" : JSON.stringify(files);
}

/** Text that is no number is sent as it is, so that the server names the field in its refusal. */
export function valueOf(field: BoundField, text: string): unknown {
  const { read = (entry: string) => entry } = field;
  switch (field.control) {
    case "flag":
      return text !== "";
    case "number":
      return Number.isFinite(Number(text)) ? Number(text) : text;
    case "ticks":
      return ticksOf(field, text).map(read);
    case "list":
      return splitList(text).map(read);
    case "files":
      return filesIn(text).map(({ id }) => id);
    case "model":
      return readModel(text);
    case "choice":
    case "text":
      return read(text);
  }
}

export function projectField() {
  return { name: "project", label: "Project", source: "projects", half: true } as const;
}

export const FILES_FIELD = { name: "attachments", label: "Attach files" } as const;

export function modelField(placeholder: string = "The default") {
  return { name: "model", label: "Agent", source: "profiles", placeholder, half: true } as const;
}
