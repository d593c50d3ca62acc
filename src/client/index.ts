import { backoffMs } from "../contract/backoff.ts";
import type {
  DirectoryInput,
  DirectoryOperationName,
  DirectoryOutput,
} from "../contract/directory.ts";
import type { Input, OperationName, Output, Pending } from "../contract/index.ts";
import { Refusal } from "../contract/refusal.ts";
import { type Connection, pause, post, randomKey, type RequestOptions } from "./request.ts";

export type * from "../contract/index.ts";
export { Refusal } from "../contract/refusal.ts";
export { type Fetch, type RequestOptions, Unreachable } from "./request.ts";

export interface ClientOptions extends Connection {
  readonly workspace: string;
}

export interface Client {
  readonly options: ClientOptions;
  /**
   * Calls an operation. Throws a `Refusal` when the server says no, and `Unreachable` when it says
   * nothing. A retry carries the same idempotency key, so a write happens once.
   *
   * @example
   * const { task } = await client.call("start_task", { project: "shop", prompt: "Fix the cart" });
   */
  call<Name extends OperationName>(
    name: Name,
    input: Input<Name>,
    options?: RequestOptions,
  ): Promise<Output<Name>>;
  /** Calls an operation that may answer `pending` while a host works, until it has the result. */
  settle<Name extends OperationName>(
    name: Name,
    input: Input<Name>,
    options?: { readonly timeoutMs?: number },
  ): Promise<Exclude<Output<Name>, Pending>>;
}

export function createClient(options: ClientOptions): Client {
  const workspace = encodeURIComponent(options.workspace);

  const call: Client["call"] = (name, input, request) =>
    post(options, `/v1/workspaces/${workspace}/${encodeURIComponent(name)}`, input, request);

  const settle: Client["settle"] = async (name, input, { timeoutMs = 120_000 } = {}) => {
    const deadline = Date.now() + timeoutMs;
    // A plan must be read after this call began, so its repeats say which call they belong to.
    const repeated = name === "orch_plan" ? { call_id: randomKey(), ...input } : input;
    for (let tries = 1; ; tries++) {
      const result = await call(name, repeated);
      if (isSettled(result)) return result;
      if (Date.now() > deadline) {
        throw new Refusal("unavailable", `No host has answered yet. ${explainPending(result)}`);
      }
      await pause(backoffMs(tries, { firstMs: 20, longestMs: 1_000 }));
    }
  };

  return { options, call, settle };
}

function isSettled<Result extends object>(result: Result): result is Exclude<Result, Pending> {
  return !("pending" in result && result.pending === true);
}

function explainPending(result: object): string {
  const { holds } = result as Pending;
  return holds.map((hold) => hold.reason).join(" ") || "Try again in a moment.";
}

/** Creates, lists or deletes workspaces. The connection's token is the deployment's owner secret. */
export function callDirectory<Name extends DirectoryOperationName>(
  connection: Connection,
  name: Name,
  input: DirectoryInput<Name>,
): Promise<DirectoryOutput<Name>> {
  return post(connection, `/v1/directory/${name}`, input);
}
