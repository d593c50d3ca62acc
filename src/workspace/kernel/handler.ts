import * as z from "zod";
import type { Operation } from "../../contract/operation.ts";
import type { Errand, ErrandKind, ErrandOf, ErrandReply, Errands } from "./errands.ts";
import type { Caller, Tx } from "./tx.ts";

/** What a call acts on, and whose it is. The dispatcher authorises the caller against it. */
export interface Target<Value> {
  readonly value: Value;
  readonly project?: string | null;
  readonly task?: string | null;
  readonly session?: string | null;
  /** It is in no one project, and its handler gives only what the caller may see. */
  readonly heedsSight?: true;
}

/** The target of a call about the whole workspace. Someone who is limited to some projects is refused. */
export function wholeWorkspace(): Target<null> {
  return { value: null };
}

/** The target of a call about its caller, or about all that they may see. */
export function withinSight(): Target<null> {
  return { value: null, heedsSight: true };
}

/** A result, or a function that gives it once the call's touches have been reconciled. */
type Result<Output> = Output | ((tx: Tx) => Output);

interface Body<Input, Output, Value> {
  target(tx: Tx, input: Input): Target<Value>;
  run(tx: Tx, value: Value, input: Input): Result<Output>;
}

interface ErrandBody<Input, Output, Value, Kind extends ErrandKind> {
  target(tx: Tx, input: Input): Target<Value>;
  /** `key` is the same when the caller retries the call. */
  errand(tx: Tx, value: Value, input: Input, key: string): ErrandOf<Kind>;
  run(tx: Tx, value: Value, input: Input, reply: Errands[Kind]["reply"]): Result<Output>;
}

export interface Handler<Name extends string = string> {
  readonly operation: Operation<Name>;
  target(tx: Tx, input: unknown): Target<unknown>;
  errand?(tx: Tx, value: unknown, input: unknown, key: string): Errand;
  run(tx: Tx, value: unknown, input: unknown, reply?: ErrandReply): unknown;
}

export function handler<Name extends string, In extends z.ZodType, Out extends z.ZodType, Value>(
  operation: Operation<Name, In, Out>,
  body: Body<z.output<In>, z.output<Out>, Value>,
): Handler<Name> {
  return { operation, ...body };
}

/** A handler that needs another object. The caller is authorised before and after the errand. */
export function errandHandler<
  Name extends string,
  In extends z.ZodType,
  Out extends z.ZodType,
  Value,
  Kind extends ErrandKind,
>(
  operation: Operation<Name, In, Out>,
  body: ErrandBody<z.output<In>, z.output<Out>, Value, Kind>,
): Handler<Name> {
  return { operation, ...body } as Handler<Name>;
}

export const OK = { ok: true } as const;

export interface Attempt {
  readonly caller: Caller;
  readonly operation: Operation;
  /** Null when the target does not exist, so that a guard can fail closed. */
  readonly target: Target<unknown> | null;
}
