// Runs a command with a proxy around it. Its arguments are a role, and then the command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { connect, createServer, type Server, type Socket } from "node:net";
import { constants } from "node:os";
import { basename, dirname } from "node:path";
import { pipeline } from "node:stream";
import { isLoopback } from "../../contract/loopback.ts";
import { type Role, splitHost } from "./protocol.ts";
import { createProxy } from "./proxy.ts";

const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

function couple(one: Socket, other: Socket): void {
  pipeline(one, other, one, () => undefined);
}

async function listenOnLoopback(
  server: Server,
  port: number = 0,
  host: string = "127.0.0.1",
): Promise<number> {
  await once(server.listen(port, host), "listening");
  const address = server.address();
  return typeof address === "object" && address !== null ? address.port : port;
}

/** A listed port of the machine's loopback appears on the sandbox's own, for any protocol. */
async function forwardPorts(hosts: readonly string[], socketPath: string): Promise<void> {
  const taken = new Set<string>();
  for (const { name, port } of hosts.map(splitHost)) {
    const address = name.startsWith("127.") ? name : "127.0.0.1";
    if (
      port === undefined ||
      port < 1_024 ||
      !isLoopback({ hostname: name }) ||
      taken.has(`${address}:${port}`)
    )
      continue;
    taken.add(`${address}:${port}`);
    const forward = (client: Socket) =>
      request({ socketPath, method: "CONNECT", path: `${name}:${port}` })
        .on("connect", ({ statusCode }, tunnel, head) => {
          if (statusCode !== 200) return void client.destroy();
          client.write(head);
          couple(client, tunnel);
        })
        .on("error", () => client.destroy())
        .end();
    const server = createServer((client) => forward(client.on("error", () => undefined)));
    await listenOnLoopback(server, port, address);
  }
}

/** Gives the port at which the command finds the proxy, unless that is the bridge's to give. */
async function open(role: Role): Promise<number | undefined> {
  if (role.kind === "bridge") {
    await forwardPorts(role.hosts, role.socket);
    return listenOnLoopback(createServer((client) => couple(client, connect(role.socket))));
  }
  const proxy = createProxy(role.hosts, (line) => process.stderr.write(`\n${line}\n`));
  const port = await listenOnLoopback(proxy);
  if (role.socket === undefined) return port;
  // The whole path may be longer than a socket's can be.
  process.chdir(dirname(role.socket));
  const door = createServer((client) => couple(client, connect(port, "127.0.0.1")));
  await once(door.listen(basename(role.socket)), "listening");
  return undefined;
}

function proxyVariables(port: number, hosts: readonly string[]): NodeJS.ProcessEnv {
  const url = `http://127.0.0.1:${port}`;
  // A command's own servers need no proxy, unless the project lists the machine's loopback whole.
  const direct = LOOPBACK.filter((name) => !hosts.includes(name));
  const usual = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: direct.join(",") };
  const java = ["http", "https"].map(
    (kind) => `-D${kind}.proxyHost=127.0.0.1 -D${kind}.proxyPort=${port}`,
  );
  return {
    ...usual,
    ...Object.fromEntries(
      Object.entries(usual).map(([name, value]) => [name.toUpperCase(), value]),
    ),
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    JAVA_TOOL_OPTIONS: [process.env.JAVA_TOOL_OPTIONS ?? [], java].flat().join(" "),
    SLUICE_PROXY: url,
  };
}

async function main(): Promise<number> {
  const [given = "", program = "", ...args] = process.argv.slice(2);
  const role: Role = JSON.parse(given);
  const cwd = process.cwd();
  const port = await open(role);
  const env = { ...process.env, ...(port !== undefined && proxyVariables(port, role.hosts)) };
  // In a terminal, Ctrl-C is the command's to answer.
  process.on("SIGINT", () => undefined);
  const child = spawn(program, args, { cwd, env, stdio: "inherit" });
  await once(child, "exit");
  return child.exitCode ?? 128 + constants.signals[child.signalCode ?? "SIGKILL"];
}

main().then(
  (code) => process.exit(code),
  (error: unknown) => {
    process.stderr.write(`${String(error)}\n`);
    process.exit(127);
  },
);
