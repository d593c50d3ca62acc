import { useRef, useState } from "react";
import type { Input, OperationName, Output, Pending } from "../../client/index.ts";
import { FACTS } from "../data/precomputed.ts";
import { refresh } from "../data/queries.ts";
import { signedIn } from "../data/signed-in.ts";
import { announce } from "./toasts.tsx";

export type Result<Name extends OperationName> = Exclude<Output<Name>, Pending>;

/** One write, as a button or a form makes it. Every write of the dashboard is one of these. */
export interface Deed<Name extends OperationName> {
  readonly operation: Name;
  /** The part of the input that nobody types. */
  readonly given?: Partial<Input<Name>>;
  /** In place of the plain call. `typed` reads the fields that are no part of the input. */
  readonly send?: (input: Input<Name>, typed: (name: string) => string) => Promise<Result<Name>>;
  /** Says what happened. Null where that shows under the pointer, as a tick does. */
  readonly done: string | null | ((result: Result<Name>) => string);
  /** The address of what it made. */
  readonly link?: (result: Result<Name>) => string;
  /** Takes it back. A deed that has this does not ask first. */
  readonly undo?: () => Promise<unknown>;
  readonly after?: (result: Result<Name>) => void;
}

export function may(operation: OperationName): boolean {
  const { role, withheld } = signedIn().me;
  return (FACTS[operation]?.roles.includes(role) ?? false) && !withheld.includes(operation);
}

export function isDestructive(operation: OperationName): boolean {
  return FACTS[operation]?.isDestructive ?? false;
}

export function readAgain(): Promise<void> {
  return refresh(new Set(["workspace"]));
}

export async function perform<Name extends OperationName>(
  { operation, given, send, done, link, undo, after }: Deed<Name>,
  values: object = {},
  typed: (name: string) => string = () => "",
): Promise<void> {
  // The server judges what was typed, so nothing is checked twice.
  const input = { ...given, ...values } as Input<Name>;
  const result = await (send ? send(input, typed) : signedIn().client.settle(operation, input));
  if (done !== null) {
    const text = typeof done === "string" ? done : done(result);
    announce({ text, href: link?.(result), undo });
  }
  after?.(result);
}

/** Runs one piece of work at a time. A press while it is under way does nothing. */
export function usePress(): [isBusy: boolean, press: (work: () => Promise<unknown>) => void] {
  // State would be too late for a second press in the same frame.
  const isLocked = useRef(false);
  const [isBusy, setIsBusy] = useState(false);
  function lock(value: boolean): void {
    isLocked.current = value;
    setIsBusy(value);
  }
  function press(work: () => Promise<unknown>): void {
    if (isLocked.current) return;
    lock(true);
    void work().finally(() => lock(false));
  }
  return [isBusy, press];
}
