import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { UserError } from "../errors.ts";
import { distPath } from "../paths.ts";

export interface WorkerdOptions {
  readonly address: string;
  readonly port: number;
  readonly dataFolder: string;
  readonly logFile: string;
  readonly secret: string;
  readonly hosts: readonly string[];
  readonly build: string;
}

export interface Workerd {
  readonly pid: number;
  readonly port: number;
  readonly exited: Promise<unknown>;
  stop(): Promise<void>;
}

export class PortInUse extends UserError {}

const STOP_GRACE_MS = 500;

/**
 * Descriptor 4 is a pipe that only this process holds open. When it closes, however this process
 * died, the shell kills workerd: two of them on one data folder would both write.
 */
const DIE_WITH_PARENT = '(read _ <&4; kill -9 0) 3>&- & exec "$@" 4>&-';

function commandLine({ address, port, dataFolder }: WorkerdOptions): string[] {
  const workerd: { default: string } = createRequire(import.meta.url)("workerd");
  return [
    workerd.default,
    "serve",
    distPath("worker/workerd.capnp"),
    `--socket-addr=http=${address}:${port}`,
    `--directory-path=data=${dataFolder}`,
    `--directory-path=dashboard=${distPath("dashboard")}`,
    "--control-fd=3",
  ];
}

async function listeningPort(control: Readable): Promise<number | undefined> {
  for await (const line of createInterface(control)) {
    const message: { event: string; port?: number } = JSON.parse(line);
    if (message.event === "listen") return message.port;
  }
  return undefined;
}

function startFailure({ address, port, logFile }: WorkerdOptions, output: string): UserError {
  if (output.includes("Address already in use")) {
    return new PortInUse(
      `Port ${port} is in use. Choose another with --port, or any with --port 0.`,
    );
  }
  if (/bind\(.*(Permission denied|Cannot assign|Can't assign)/.test(output)) {
    return new UserError(`This user cannot listen on ${address}:${port}. Choose another address.`);
  }
  return new UserError(`The server did not start (see ${logFile}):\n${output.slice(0, 2_000)}`);
}

export async function startWorkerd(options: WorkerdOptions): Promise<Workerd> {
  const log = openSync(options.logFile, "a", 0o600);
  const logStart = statSync(options.logFile).size;
  const child = spawn("/bin/sh", ["-c", DIE_WITH_PARENT, "sh", ...commandLine(options)], {
    // A group of its own keeps Ctrl-C from reaching it before the host has said goodbye.
    detached: true,
    stdio: ["ignore", log, log, "pipe", "pipe"],
    env: {
      SLUICE_SECRET: options.secret,
      SLUICE_HOSTS: options.hosts.join(","),
      SLUICE_BUILD: options.build,
      SSL_CERT_FILE: process.env.SSL_CERT_FILE,
      SSL_CERT_DIR: process.env.SSL_CERT_DIR,
    },
  });
  closeSync(log);
  const [, , , control, lifeline] = child.stdio;
  const exited = once(child, "exit").finally(() => lifeline?.destroy());

  const port = control instanceof Readable ? await listeningPort(control) : undefined;
  if (port === undefined || child.pid === undefined) {
    await exited;
    throw startFailure(options, readFileSync(options.logFile).subarray(logStart).toString());
  }

  async function stop(): Promise<void> {
    // SIGTERM alone would wait for every open WebSocket.
    const deadline = setTimeout(() => child.kill("SIGKILL"), STOP_GRACE_MS);
    child.kill("SIGTERM");
    await exited;
    clearTimeout(deadline);
  }
  return { pid: child.pid, port, exited, stop };
}
