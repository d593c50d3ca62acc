import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFailed } from "vitest";
import { createClient, type Input, type Task } from "../../src/client/index.ts";
import { httpFetch } from "../../src/io/http.ts";
import { reservePort } from "./ports.ts";
import { createRepository, type RepositoryOptions, type TestRepository } from "./repository.ts";
import { createSandbox, NODE, type Sandbox, SLUICE, until } from "./sandbox.ts";
import { isServerShared, joinSharedServer, SHARED_PROCESS } from "./shared-server.ts";

const ENDED = ["merged", "done", "dropped", "failed"];

export const APPROVE = `sluice call submit_review '{"verdict": "pass"}'`;

/** What `host.json` holds. A profile given as a string is a `command` agent. */
export interface HostSettings {
  profiles?: Record<string, string | object>;
  [setting: string]: unknown;
}

export interface SluiceOptions extends HostSettings {
  sandbox?: Sandbox;
  /** More variables for the host's own process. */
  env?: Record<string, string>;
  /** Runs the server and the host as two processes, so that each can be killed alone. */
  apart?: boolean;
  /** A server that runs already. Only the host is started, linked to it. */
  deployment?: { url: string; secret: string };
}

export type Sluice = Awaited<ReturnType<typeof startSluice>>;

/** One `SLUICE_HOME`, and the built program running in it. */
export function createMachine(
  sandbox: Sandbox,
  name: string,
  extraEnv: Record<string, string> = {},
  program = SLUICE,
) {
  const home = sandbox.home(name);
  const env = { SLUICE_HOME: home, ...extraEnv };
  let settings: HostSettings = {};

  /** Runs the CLI to its end. */
  async function cli(args: string[], { cwd = sandbox.root, input = "" } = {}) {
    const child = sandbox.spawn([NODE, program, ...args], { cwd, env });
    child.stdin.end(input);
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "exit"),
    ]);
    return { code, stdout, stderr };
  }

  /** Starts `sluice up` or `sluice host`, and waits for the line that says it is ready. */
  async function serve(args: string[]) {
    const child = sandbox.spawn([NODE, program, ...args, "--json"], { env });
    let output = "";
    child.stderr.on("data", (chunk) => (output += chunk));
    onTestFailed(() => console.error(`sluice ${args[0]} in ${name} said:\n${output}`));
    const exited = once(child, "close");
    const died = exited.then(() => Promise.reject(new Error(`sluice ${args[0]} ended: ${output}`)));
    await Promise.race([once(child.stdout, "data"), died]);
    child.stdout.on("data", (chunk) => (output += chunk));
    return {
      pid: child.pid ?? 0,
      output: () => output,
      /** Its exit code, or null if a signal ended it. */
      exited: exited.then(([code]) => code),
      async kill(signal: NodeJS.Signals = "SIGKILL") {
        child.kill(signal);
        await exited;
      },
    };
  }

  /** Adds to `host.json`, which a running host notices. */
  function configure(more: HostSettings): void {
    const given = Object.entries(more.profiles ?? {}).map(([name, profile]) => [
      name,
      typeof profile === "string" ? { engine: "command", command: profile } : profile,
    ]);
    const profiles = { ...settings.profiles, ...Object.fromEntries(given) };
    // Most scripted agents talk to their test through files outside the worktree. `CONFINED` opts in.
    settings = {
      max_load: 1_000,
      min_free_disk_mb: 0,
      wrapper: "none",
      ...settings,
      ...more,
      profiles,
    };
    const draft = sandbox.write(`${name}-host.json`, JSON.stringify(settings));
    sandbox.sh(`mv '${draft}' '${home}/host.json'`);
  }

  const worktree = (task: { id: string }) => join(home, "work", "tasks", task.id);
  return { home, cli, serve, configure, worktree };
}

async function joinDeployment(machine: ReturnType<typeof createMachine>, { url, secret }) {
  for (const [args, input] of [[["login", url], secret], [["link"]]]) {
    const { code, stderr } = await machine.cli(args, { input });
    if (code !== 0) throw new Error(stderr);
  }
  return machine.serve(["host"]);
}

/** Starts the built `sluice up` in a temporary home, and ends it with the test. See `shareServer`. */
export async function startSluice(options: SluiceOptions = {}) {
  const { sandbox = createSandbox(), env, apart = false, deployment, ...settings } = options;
  const machine = createMachine(sandbox, "sluice", env);
  machine.configure(settings);

  const port = String(await reservePort());
  const startServer = () => machine.serve(["up", "--port", port, ...(apart ? ["--no-host"] : [])]);
  const isShared = isServerShared() && !apart && !deployment;
  if (isShared) await joinSharedServer(machine.home);
  const server = isShared
    ? SHARED_PROCESS
    : await (deployment ? joinDeployment(machine, deployment) : startServer());
  const credentials = JSON.parse(readFileSync(join(machine.home, "credentials.json"), "utf8"));
  const client = createClient({ ...credentials, fetch: httpFetch, retries: 6 });
  const call = client.call.bind(client);
  const get = async (task: { id: string }) => (await call("get_task", { task: task.id })).task;

  /** Waits for a state or a condition, and fails at once if the task ends otherwise. */
  async function waitFor(
    task: { id: string },
    wanted: Task["state"] | ((task: Task) => unknown),
    timeout = 60_000,
  ) {
    const isWanted = typeof wanted === "string" ? (now: Task) => now.state === wanted : wanted;
    let now = await get(task);
    const isOver = async () => isWanted((now = await get(task))) || ENDED.includes(now.state);
    await until(isOver, timeout).catch(() => undefined);
    if (isWanted(now)) return now;
    const { launches } = await call("get_task_details", { task: task.id });
    throw new Error(`Never ${String(wanted)}: ${JSON.stringify({ ...now, launches }, null, 2)}`);
  }

  const sluice = {
    ...machine,
    sandbox,
    credentials,
    client,
    call,
    get,
    waitFor,
    server,
    host: apart || isShared ? await machine.serve(["host"]) : server,
    details: (task: { id: string }) => call("get_task_details", { task: task.id }),
    merged: (task: { id: string }, timeout?: number) => waitFor(task, "merged", timeout),

    /** Starts again what was killed. The server keeps its port. */
    async startServer() {
      // A killed launcher's workerd takes a moment to follow it and free the port.
      sluice.server = await until(startServer);
      if (!apart) sluice.host = sluice.server;
    },
    async startHost() {
      sluice.host = await machine.serve(["host"]);
    },

    /** Makes a repository and adds it. By default it merges unreviewed whatever passes `true`. */
    async addProject(
      policy: Partial<Input<"add_project">> = {},
      source: RepositoryOptions | TestRepository = {},
    ) {
      const repository = "url" in source ? source : createRepository(sandbox, source);
      const defaults = { check: "true", review: false, merge: "auto" } as const;
      await call("add_project", {
        name: repository.name,
        repo: repository.url,
        ...defaults,
        ...policy,
      });
      return repository;
    },

    /** Starts a task on a profile, in the project "shop" unless told another. */
    async start(model: Input<"start_task">["model"], input: Partial<Input<"start_task">> = {}) {
      const defaults = { project: "shop", prompt: "Do the work", model };
      return (await call("start_task", { ...defaults, ...input })).task;
    },

    /** Waits for a hold, and gives its reason. */
    async held(task: { id: string }, reason: RegExp) {
      const matches = (hold: Task["holds"][number]) => reason.test(`${hold.kind}: ${hold.reason}`);
      return (await waitFor(task, ({ holds }) => holds.some(matches))).holds.find(matches)?.reason;
    },

    /** Waits for an open ask about a task. */
    async ask(task: { id: string }, timeout?: number) {
      const find = async () =>
        (await call("list_asks", {})).asks.find((ask) => ask.task === task.id);
      await until(
        async () => (await find()) || ENDED.includes((await get(task)).state),
        timeout,
      ).catch(() => undefined);
      const ask = await find();
      if (ask) return ask;
      throw new Error(`Nothing was asked: ${JSON.stringify(await sluice.details(task), null, 2)}`);
    },

    async transcript(task: { id: string }) {
      return (await call("read_transcript", { session: task.id })).items;
    },

    /** Links another machine, with a home of its own, and starts its host. */
    async addMachine(
      name: string,
      { grants, env, ...settings }: SluiceOptions & Input<"create_link_code"> = {},
    ) {
      const other = createMachine(sandbox, name, env);
      other.configure(settings);
      const { code } = await call("create_link_code", { grants });
      const linked = await other.cli(["link", credentials.url, code, "--name", name]);
      if (linked.code !== 0) throw new Error(linked.stderr);
      return { ...other, host: await other.serve(["host"]) };
    },
  };
  return sluice;
}
