import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Client, createClient } from "../../src/client/index.ts";
import { reservePort } from "../support/ports.ts";
import { createSandbox, type Sandbox, SLUICE, until } from "../support/sandbox.ts";
import { createMachine } from "../support/sluice.ts";
import { listTurns, puppetAgent } from "./turns.ts";

export type Installation = Awaited<ReturnType<typeof install>>;

/** A server and a host that many stories share, each with a project of its own. */
export async function install() {
  const sandbox = withChosenBuild(createSandbox());
  let machine = await startMachine(sandbox);
  const homes = [machine.home];

  return {
    sandbox,
    /** A restore leaves the old home on its disk, so work that is only there is not lost. */
    homes,
    call: ((name, input) => machine.client.call(name, input)) as Client["call"],
    worktree: (task: { id: string }) => machine.worktree(task),
    findTurn: (task: { name: string }) => listTurns(machine.turns, task.name).at(0),
    restart: (part: "server" | "host", signal: NodeJS.Signals) => machine.restart(part, signal),
    stop: () => machine.stop(),

    async backUp() {
      const file = join(sandbox.root, `${randomUUID()}.gz`);
      await machine.run(["backup", file]);
      return file;
    },
    async restore(file: string) {
      await machine.stop();
      machine = await startMachine(sandbox, file);
      homes.push(machine.home);
    },
  };
}

/** `SLUICE_TEST_DIST` names another build's `dist`, to see what the same stories do to that. */
function withChosenBuild(sandbox: Sandbox): Sandbox {
  const dist = process.env.SLUICE_TEST_DIST;
  if (!dist) return sandbox;
  const choose = (word: string) => (word === SLUICE ? resolve(dist, "sluice.js") : word);
  return { ...sandbox, spawn: (argv, options) => sandbox.spawn(argv.map(choose), options) };
}

async function startMachine(sandbox: Sandbox, backup?: string) {
  const name = `sluice-${randomUUID().slice(0, 8)}`;
  const machine = createMachine(sandbox, name);
  const turns = sandbox.folder(`${name}-turns`);
  machine.configure({ slots: 8, profiles: { puppet: puppetAgent(turns) } });

  async function run(args: string[]) {
    const { code, stderr } = await machine.cli(args);
    if (code !== 0) throw new Error(`sluice ${args[0]} failed: ${stderr}`);
  }

  const port = String(await reservePort());
  const start = {
    // A killed launcher's workerd takes a moment to follow it and free the port.
    server: () => until(() => machine.serve(["up", "--port", port, "--no-host"])),
    host: () => machine.serve(["host"]),
  };
  const server = await start.server();
  if (backup) await run(["restore", backup]);
  const running = { server, host: await start.host() };
  const credentials = JSON.parse(readFileSync(join(machine.home, "credentials.json"), "utf8"));

  return {
    ...machine,
    turns,
    run,
    client: createClient({ ...credentials, retries: 6 }),
    async restart(part: keyof typeof start, signal: NodeJS.Signals) {
      await running[part].kill(signal);
      running[part] = await start[part]();
    },
    async stop() {
      await running.host.kill();
      await running.server.kill();
      for (const turn of listTurns(turns)) await turn.end();
    },
  };
}
