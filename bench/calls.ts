import { type Client, createClient } from "../src/client/index.ts";
import { httpFetch } from "../src/io/http.ts";
import { withBareWorker } from "./bare-worker.ts";
import { type Figure, inParallel, inTurns, timed } from "./figure.ts";
import { median, withLocalServer } from "./local-server.ts";
import {
  addPlayedProject,
  createPlayedRemote,
  lightly,
  linkPlayedMachine,
} from "./played-machine.ts";

const CONNECTIONS = 16;
const CALLS = 500;
const ROUNDS = 19;

/** The least that a durable write can cost on workerd: a Worker, an object, and two inserts. */
const TWO_INSERTS = `import { DurableObject } from "cloudflare:workers";
export class Store extends DurableObject {
  constructor(ctx, env) {
    super(ctx, env);
    ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS tasks (id INTEGER PRIMARY KEY, input TEXT)");
    ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, task INTEGER)");
  }
  add(input) {
    const { id } = this.ctx.storage.sql.exec("INSERT INTO tasks (input) VALUES (?) RETURNING id", JSON.stringify(input)).one();
    this.ctx.storage.sql.exec("INSERT INTO events (task) VALUES (?)", id);
    return { task: { id } };
  }
}
export default {
  fetch: async (request, env) => Response.json(await env.STORE.getByName("one").add(await request.json())),
};`;

export const TASK = { project: "bench", prompt: "Change one line" };

/** A workspace whose one machine is full, so that every new task queues. */
export async function openFullWorkspace(server: Client) {
  const owner = lightly(server);
  const machine = await linkPlayedMachine(owner, "full", 0);
  await addPlayedProject(owner, machine, createPlayedRemote());
  return { owner, machine };
}

export function measureCalls(program: string): Promise<Figure[]> {
  return withBareWorker({ source: TWO_INSERTS }, (url) =>
    withLocalServer(program, async (server) => {
      const { owner } = await openFullWorkspace(server);
      const bare = createClient({ ...owner.options, url });
      const rateOf = async (client: Client) =>
        (CALLS * 1_000) /
        (await timed(() => inParallel(CALLS, CONNECTIONS, () => client.call("start_task", TASK))));
      const [rates, floors]: [number[], number[]] = [[], []];
      for (let round = 0; round < ROUNDS; round += 1) {
        rates.push(await rateOf(owner));
        floors.push(await rateOf(bare));
      }

      const input = { task: (await owner.call("start_task", TASK)).task.id };
      const [mcp = 0, http] = await inTurns(
        4 * CALLS,
        () => callOverMcp(owner, "get_task", input),
        () => owner.call("get_task", input),
      );
      return [
        {
          name: `start_task calls, ${CONNECTIONS} connections`,
          unit: "/s",
          value: median(rates),
          floor: median(floors),
          at_least: 0.4,
        },
        {
          name: "get_task over MCP, against HTTP",
          unit: "ms",
          value: mcp,
          floor: http,
          at_most: 1.5,
        },
      ];
    }),
  );
}

async function callOverMcp({ options }: Client, name: string, input: object): Promise<void> {
  const response = await httpFetch(`${options.url}/mcp/${options.workspace}`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${options.token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": "2025-11-25",
    },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name, arguments: input },
    }),
  });
  const text = await response.text();
  if (!text.includes("queued")) throw new Error(`The tool call failed: ${text}`);
}
