import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { OperationName } from "../../client/index.ts";
import { pause } from "../../client/request.ts";
import { useProjectNames } from "../components/choosers.tsx";
import { changeDraft, type Draft, useDraft } from "../data/drafts.ts";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { type Deed, perform, readAgain, usePress } from "./deed.ts";
import { bindField, type BoundField, type Field } from "./field.ts";
import {
  type FieldState,
  type Filling,
  inputOf,
  isChanged,
  isMissing,
  statesOf,
  typedIn,
} from "./filling.ts";

export interface FormDeed<Name extends OperationName> extends Deed<Name> {
  readonly fields?: readonly (Field<Name> | false)[];
  /** Makes it an edit form, which follows these values and sends only what was changed. */
  readonly current?: object;
  readonly replaces?: true;
  /** Names what was typed, where `given` would name it differently from one moment to the next. */
  readonly draft?: string;
}

type Outcome =
  | { readonly kind: "saved" | "unchanged" | "incomplete" }
  | { readonly kind: "refused"; readonly error: unknown };

function useFields<Name extends OperationName>({ operation, fields = [] }: FormDeed<Name>) {
  const [chosenProject] = useParameter("project");
  const projects = useProjectNames();
  const linked = useRead("list_machines", {}).data?.machines ?? [];
  const machines = linked.filter(({ state }) => state !== "revoked");
  const profiles = machines.flatMap((machine) => machine.profiles.map(({ name }) => name));
  const sources = {
    projects: { choices: projects ?? [], initial: chosenProject },
    profiles: { suggestions: [...new Set(profiles)] },
    machines: { suggestions: machines.map(({ name }) => name) },
  };
  const bound: BoundField[] = fields
    .filter((field) => field !== false)
    .map((field) => bindField(operation, { ...(field.source && sources[field.source]), ...field }));
  return { bound, isLoading: !projects && bound.some(({ source }) => source === "projects") };
}

const PASSWORD_IN_URL = /:\/\/[^/\s]*@/;

const without = (draft: Draft, isGone: (name: string, text: string) => boolean): Draft =>
  Object.fromEntries(Object.entries(draft).filter(([name, { text }]) => !isGone(name, text)));

/**
 * A field shows what was typed, or else what the server has. So a form follows live changes, and
 * knows what was changed here, without keeping a copy of anything.
 */
export function useForm<Name extends OperationName>(deed: FormDeed<Name>, onDone?: () => void) {
  const { operation, given, current, replaces = false } = deed;
  const { bound: fields, isLoading } = useFields(deed);
  const id = deed.draft ?? `${operation} ${JSON.stringify(given)} ${fields[0]?.name}`;
  const stored = useDraft(id);
  const [secrets, setSecrets] = useState<Draft>({});
  const [outcome, setOutcome] = useState<Outcome>();
  const [isBusy, press] = usePress();
  const filling: Filling = { fields, current, replaces, draft: { ...stored, ...secrets } };

  const shown = statesOf(filling);

  const latest = useRef({ deed, filling });
  useLayoutEffect(() => {
    latest.current = { deed, filling };
  });

  function forget(isGone: (name: string, text: string) => boolean): void {
    changeDraft(id, (draft) => without(draft, isGone));
    setSecrets((draft) => without(draft, isGone));
  }

  function change({ field: { name, isSecret }, base }: FieldState, text: string, since?: string) {
    const typedOver = since ?? filling.draft[name]?.base ?? base;
    const clear = (draft: Draft) => without(draft, (each) => each === name);
    const apply = (draft: Draft): Draft =>
      text === base ? clear(draft) : { ...draft, [name]: { text, base: typedOver } };
    const isUnstored = isSecret ?? PASSWORD_IN_URL.test(text);
    setSecrets(isUnstored ? apply : clear);
    changeDraft(id, isUnstored ? clear : apply);
    setOutcome(undefined);
  }

  // An edit that the server has come to agree with is spent. Kept, it would undo a later change.
  const spent = shown
    .filter(
      (each) => !isChanged(each) && (stored[each.field.name]?.base ?? each.base) !== each.base,
    )
    .map(({ field }) => field.name);
  useEffect(() => {
    if (current && spent.length > 0) forget((name) => spent.includes(name));
  });

  async function send(): Promise<Outcome> {
    if (current) {
      // The socket may be down or behind. The pause lets the page draw what was read.
      await readAgain();
      await pause(0);
    }
    const { deed: now, filling: sent } = latest.current;
    const states = statesOf(sent);
    if (states.some((each) => each.hasConflict || isMissing(each))) return { kind: "incomplete" };
    const isNeeded = !current || states.some(isChanged);
    if (isNeeded) await perform(now, inputOf(states, sent), typedIn(states));
    const read = readAgain();
    // An edit form would show the old values until the new ones have been read.
    if (current) await read;
    // What was typed since stays.
    forget((name, text) => sent.draft[name]?.text === text);
    onDone?.();
    return { kind: isNeeded ? "saved" : "unchanged" };
  }

  return {
    // While it saves, the server's values change through its own write.
    states: shown.map((each) => (isBusy ? { ...each, hasConflict: false } : each)),
    outcome,
    isBusy,
    isLoading,
    change,
    discard(): void {
      forget(() => true);
      setOutcome(undefined);
    },
    submit: () =>
      press(async () => {
        setOutcome(undefined);
        setOutcome(await send().catch((error: unknown) => ({ kind: "refused", error }) as const));
      }),
  };
}
