import { Agent } from "node:http";
import {
  type Client,
  createClient,
  type Input,
  type OperationName,
  type Output,
  type Pending,
  Refusal,
} from "../../client/index.ts";
import { httpFetch } from "../../io/http.ts";
import { cleanValue } from "../terminal/clean.ts";
import { show, wantsJson } from "../terminal/output.ts";
import { type Credentials, requireCredentials, withSiblings } from "./credentials.ts";

/** Plain HTTP is to a server nearby, where sharing one connection is quicker than opening several. */
const nearby = new Agent({ keepAlive: true, maxSockets: 1 });

/** In a sandbox with a limited network, Sluice's proxy is the only way to another machine. */
function agentFor(url: string): Agent | undefined {
  const proxy = process.env.SLUICE_PROXY;
  if (!proxy) return url.startsWith("https:") ? undefined : nearby;
  const { HttpsProxyAgent }: typeof import("https-proxy-agent") = require("https-proxy-agent");
  return new HttpsProxyAgent(proxy);
}

export function connect(credentials: Credentials = requireCredentials()): Client {
  // A person hears at once that the server is down. An agent's call outlasts a server's restart.
  const retries = process.env.SLUICE_ROLE ? 6 : 1;
  const agent = agentFor(credentials.url);
  return createClient({
    ...credentials,
    retries,
    fetch: (url, init) => httpFetch(url, { ...init, agent }),
  });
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

/** Calls this workspace, then its siblings. One of those that refuses is named and passed over. */
export async function callEach<Name extends OperationName>(
  current: Credentials,
  name: Name,
  input: Input<Name>,
): Promise<Output<Name>[]> {
  const results: Output<Name>[] = [];
  for (const each of withSiblings(current)) {
    try {
      results.push(presentable(await connect(each).call(name, input)));
    } catch (error) {
      if (each === current || !(error instanceof Refusal)) throw error;
      console.error(cleanValue(`The workspace ${each.workspace} is left out. ${error.message}`));
    }
  }
  return results;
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
