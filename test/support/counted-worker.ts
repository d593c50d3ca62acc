// The built Worker, which also logs each new highest count of subrequests in one request or alarm.
// Cloudflare enforces that limit, and workerd does not.
import { AsyncLocalStorage } from "node:async_hooks";
import app, * as objects from "../../dist/worker/index.js";

const invocations = new AsyncLocalStorage();
const unattributed = { name: "unattributed", count: 0 };
const highest = new Map();

function spend(): void {
  const invocation = invocations.getStore() ?? unattributed;
  if (++invocation.count <= (highest.get(invocation.name) ?? 0)) return;
  highest.set(invocation.name, invocation.count);
  console.log(`subrequests ${invocation.name} ${invocation.count}`);
}

const realFetch = fetch;
globalThis.fetch = (...args) => {
  spend();
  return realFetch(...args);
};

function countedStub(stub) {
  const counted =
    (method) =>
    (...args) => {
      spend();
      return stub[method](...args);
    };
  return new Proxy({}, { get: (_, key) => (key === "id" ? stub.id : counted(key)) });
}

function countedEnv(env) {
  const bindings = Object.entries(env).map(([name, binding]) => [
    name,
    binding?.idFromName && name !== "ASSETS"
      ? { getByName: (id) => countedStub(binding.getByName(id)) }
      : binding,
  ]);
  return Object.fromEntries(bindings);
}

function countedObject(Base, className: string) {
  class Counted extends Base {
    constructor(ctx, env) {
      super(ctx, countedEnv(env));
    }
  }
  for (const method of Object.getOwnPropertyNames(Base.prototype)) {
    if (method === "constructor") continue;
    Counted.prototype[method] = function (...args) {
      const invocation = { name: `${className}.${args[0]?.method ?? method}`, count: 0 };
      return invocations.run(invocation, () => Base.prototype[method].apply(this, args));
    };
  }
  return Counted;
}

export const Workspace = countedObject(objects.Workspace, "Workspace");
export const Transcript = countedObject(objects.Transcript, "Transcript");
export const Directory = countedObject(objects.Directory, "Directory");
export const OauthStore = countedObject(objects.OauthStore, "OauthStore");
export const McpStream = countedObject(objects.McpStream, "McpStream");

export default {
  fetch: (request, env, ctx) =>
    invocations.run({ name: "Worker", count: 0 }, () => app.fetch(request, countedEnv(env), ctx)),
};
