import {
  type Client,
  createClient,
  type Input,
  type OperationName,
  type Output,
  type Pending,
} from "../../client/index.ts";
import { cleanValue } from "../terminal/clean.ts";
import { show, wantsJson } from "../terminal/output.ts";
import { type Credentials, requireCredentials } from "./credentials.ts";
import { lightFetch } from "./http.ts";

export function connect(credentials: Credentials = requireCredentials()): Client {
  // A person hears at once that the server is down. An agent's call outlasts a server's restart.
  const retries = process.env.SLUICE_ROLE ? 6 : 1;
  return createClient({ ...credentials, fetch: lightFetch, retries });
}

/** Results hold text that agents wrote, so all that is bound for a terminal is cleaned here. */
export function presentable<Value>(value: Value): Value {
  return wantsJson() ? value : cleanValue(value);
}

export async function call<Name extends OperationName>(
  name: Name,
  input: Input<Name>,
): Promise<Output<Name>> {
  return presentable(await connect().call(name, input));
}

/** A whole command in one step: calls an operation, waits for its result, and shows it. */
export async function act<Name extends OperationName>(
  name: Name,
  input: Input<Name>,
  render: (result: Exclude<Output<Name>, Pending>) => string,
): Promise<Exclude<Output<Name>, Pending>> {
  const result = presentable(await connect().settle(name, input, { timeoutMs: 60_000 }));
  show(result, render);
  return result;
}
