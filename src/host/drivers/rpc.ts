import type { Agent } from "./driver.ts";
import { readJsonLines } from "./lines.ts";

interface Message<Params> {
  readonly id?: number | string;
  readonly method?: string;
  readonly params?: Params;
  readonly result?: never;
  readonly error?: { readonly message: string };
}

export interface RpcHandlers<Params> {
  onNotification(method: string, params: Params): void;
  /** Undefined means that the method is not supported. */
  onRequest(method: string, params: Params): Promise<object | undefined>;
}

/** JSON-RPC over an agent's pipes, one message a line. */
export function connectRpc<Params>({ child }: Pick<Agent, "child">, handlers: RpcHandlers<Params>) {
  const send = (message: object) => child.stdin.write(`${JSON.stringify(message)}\n`);
  const waiting = new Map<number | string, (reply: Message<Params>) => void>();
  let lastId = 0;

  async function respond(id: number | string, method: string, params: Params): Promise<void> {
    const result = await handlers.onRequest(method, params);
    send(result ? { id, result } : { id, error: { code: -32601, message: "Not supported." } });
  }

  readJsonLines<Message<Params>>(child.stdout, (message) => {
    const { id, method, params } = message;
    if (method === undefined) waiting.get(id ?? "")?.(message);
    else if (id === undefined) handlers.onNotification(method, params ?? Object());
    else void respond(id, method, params ?? Object());
  });

  return {
    notify(method: string): void {
      send({ method });
    },
    request<Result>(method: string, params: object): Promise<Result> {
      const id = ++lastId;
      send({ id, method, params });
      return new Promise((resolve, reject) => {
        waiting.set(id, ({ result, error }) => {
          waiting.delete(id);
          if (result !== undefined) resolve(result);
          else reject(new Error(error?.message ?? `${method} gave no result.`));
        });
      });
    },
  };
}

export type Rpc = ReturnType<typeof connectRpc>;
