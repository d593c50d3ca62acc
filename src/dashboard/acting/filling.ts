// What a form shows and sends, as pure functions of the server's values and of what was typed.
import { Refusal } from "../../client/index.ts";
import type { RefusalCode } from "../../contract/refusal.ts";
import type { Draft } from "../data/drafts.ts";
import { type BoundField, textOf, valueOf } from "./field.ts";

export interface Filling {
  readonly fields: readonly BoundField[];
  /** What an edit form edits, as the server has it now. */
  readonly current: object | undefined;
  /** The operation replaces the whole, so an edit form must send every field. */
  readonly replaces: boolean;
  readonly draft: Draft;
}

export interface FieldState {
  readonly field: BoundField;
  /** What it shows until something is typed. */
  readonly base: string;
  readonly text: string;
  readonly isRequired: boolean;
  /** It was changed both here and elsewhere. */
  readonly hasConflict: boolean;
}

const topOf = (name: string) => name.split(".")[0] ?? name;

function valueAt(holder: unknown, [key, ...rest]: readonly string[]): unknown {
  if (key === undefined) return holder;
  return holder instanceof Object ? valueAt(Reflect.get(holder, key), rest) : undefined;
}

function stateOf(field: BoundField, { current, replaces, draft }: Filling): FieldState {
  const { name, control, options, rule, initial, emptyMeans } = field;
  const isOffered = (text: string) => control !== "choice" || options.some(([it]) => it === text);
  const held = textOf(field, current ? valueAt(current, name.split(".")) : initial);
  const base = current || isOffered(held) ? held : (options[0]?.[0] ?? "");
  const edit = draft[name];
  const text = edit && isOffered(edit.text) ? edit.text : base;
  const isPatched = current !== undefined && !replaces && name === topOf(name);
  const cannotClear = isPatched && rule !== undefined && rule.cleared === undefined && base !== "";
  return {
    field,
    base,
    text,
    isRequired:
      control !== "flag" &&
      emptyMeans === undefined &&
      (field.isRequired ?? ((rule?.isRequired === true && rule.cleared !== null) || cannotClear)),
    hasConflict: Boolean(current && edit) && edit?.base !== base && text.trim() !== base.trim(),
  };
}

/** Of the fields that show. */
export function statesOf(filling: Filling): FieldState[] {
  const all = filling.fields.map((field) => stateOf(field, filling));
  return all.filter(({ field }) => field.showsIf?.(typedIn(all)) ?? true);
}

export function typedIn(states: readonly FieldState[]): (name: string) => string {
  return (name) => states.find(({ field }) => field.name === name)?.text.trim() ?? "";
}

export function isChanged({ text, base }: FieldState): boolean {
  return text.trim() !== base.trim();
}

export function isMissing({ isRequired, text }: FieldState): boolean {
  return isRequired && text.trim() === "";
}

/** `undefined` for a field that is left out. */
function sentValue({ field, base, text }: FieldState, isPatch: boolean): unknown {
  const trimmed = text.trim();
  if (trimmed !== "" || field.control === "ticks") return valueOf(field, trimmed);
  if (field.control === "flag") return base !== "" || field.rule?.isRequired ? false : undefined;
  return field.emptyMeans ?? (isPatch ? field.rule?.cleared : undefined);
}

/** An edit form sends what was changed, and what the operation cannot do without. */
export function inputOf(states: readonly FieldState[], { current, replaces }: Filling): object {
  const isPatch = current !== undefined && !replaces;
  const inInput = states.filter(({ field }) => !field.name.startsWith("$"));
  const wanted = inInput.filter(
    (each) => !isPatch || isChanged(each) || each.field.rule?.isRequired,
  );

  function valueFor(top: string): unknown {
    const whole = inInput.find(({ field }) => field.name === top);
    if (whole) return sentValue(whole, isPatch);
    const parts = inInput
      .filter(({ field }) => topOf(field.name) === top)
      .map((part) => [part.field.name.slice(top.length + 1), sentValue(part, false)] as const)
      .filter(([, value]) => value !== undefined);
    if (parts.length > 0) return Object.fromEntries(parts);
    return isPatch ? null : undefined;
  }
  const tops = wanted.map(({ field }) => topOf(field.name));
  return Object.fromEntries(tops.map((top) => [top, valueFor(top)]));
}

/** The field at a path that the server names, such as `needs.0` or `forge`. */
export function fieldAt(states: readonly FieldState[], path: string): BoundField | undefined {
  const fields = states.map(({ field }) => field);
  return (
    fields.find(({ name }) => name === path) ??
    fields.find(({ name }) => topOf(name) === topOf(path))
  );
}

const FIELDS_OF_CODE: Partial<Record<RefusalCode, readonly string[]>> = {
  name_taken: ["new_name", "name", "kind"],
  machine_not_found: ["machine"],
  task_not_found: ["needs"],
  project_not_found: ["project", "area"],
  cycle: ["needs", "parent"],
};

/** The field that a refusal is about, if it is about one. */
export function blamedField(states: readonly FieldState[], error: unknown): BoundField | undefined {
  if (!(error instanceof Refusal)) return undefined;
  const named = (error.details.parts ?? []).flatMap((part) =>
    typeof part === "string" ? [] : part.name,
  );
  return [...(FIELDS_OF_CODE[error.code] ?? []), ...named]
    .map((path) => fieldAt(states, path))
    .find((field) => field !== undefined);
}
