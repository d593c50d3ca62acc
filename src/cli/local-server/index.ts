import { existsSync, mkdirSync, renameSync, statSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import * as host from "../../host/index.ts";
import { readBuild } from "../build.ts";
import { moveCredentials } from "../connection/credentials.ts";
import { findSecret, newSecret, saveSecret } from "../connection/secret.ts";
import { UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { startSoundServer } from "./sound-server.ts";
import { findKeptPort, findLocalUrl, LOCAL, saveLocalAddress } from "./state.ts";
import { diskFullMessage, isDiskFull, watchStorage } from "./storage-watch.ts";
import { PortInUse, startWorkerd, type Workerd, type WorkerdOptions } from "./workerd.ts";

export { createWorkspace, linkThisMachine, signInAsOwner } from "./owner.ts";

export interface ServerOptions {
  /** Zero is any free port. Both zero and none prefer the port of the last start. */
  readonly port?: number | undefined;
  readonly address?: string | undefined;
  readonly publicUrl?: string | undefined;
  /** It serves one command, so the next start does not keep its port. */
  readonly isTemporary?: boolean;
  /** A damaged workspace is set aside and begun again, where otherwise the start is refused. */
  readonly replacesDamaged?: boolean;
}

export interface LocalServer {
  readonly url: string;
  readonly secret: string;
  /** Rejects if workerd keeps dying. A single death is mended by a restart. */
  readonly failure: Promise<void>;
  stop(): Promise<void>;
}

const DEFAULT_PORT = 7584;
const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];
const ALL_INTERFACES = ["0.0.0.0", "[::]"];
const LOG_BYTES = 20_000_000;
const RESTARTS_PER_MINUTE = 10;
const SPACE_POLL_MS = 500;

/** Agents that outlived the last server still call its port, so a restart tries to keep it. */
async function listen(options: Omit<WorkerdOptions, "port">, port: number | undefined) {
  const lastPort = findKeptPort();
  try {
    return await startWorkerd({ ...options, port: port || (lastPort ?? port ?? DEFAULT_PORT) });
  } catch (error) {
    if (port === 0 && error instanceof PortInUse) return startWorkerd({ ...options, port });
    throw error;
  }
}

function recordAddress(url: string, keptPort: number | undefined): void {
  const last = findLocalUrl();
  if (last !== undefined && last !== url) {
    moveCredentials(last, url);
    const links = host.listLinks(homePath()).filter((link) => link.url === last);
    for (const link of links) host.saveLink(homePath(), { ...link, url });
  }
  saveLocalAddress(url, keptPort);
}

function workerdOptions({ address = "127.0.0.1", publicUrl }: ServerOptions) {
  const dataFolder = homePath("server/data");
  const logFile = homePath("server/server.log");
  mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  if (existsSync(logFile) && statSync(logFile).size > LOG_BYTES)
    renameSync(logFile, `${logFile}.1`);

  const secret = findSecret(LOCAL) ?? newSecret();
  saveSecret(LOCAL, secret);
  const own = ALL_INTERFACES.includes(address) ? [] : [address];
  const outside = publicUrl ? [new URL(publicUrl).hostname] : [];
  const hosts = [...new Set([...own, ...LOOPBACK_NAMES, ...outside])];
  return { address, dataFolder, logFile, secret, hosts, build: readBuild().digest };
}

function keepRunning(first: Workerd, options: WorkerdOptions) {
  let current = Promise.resolve(first);
  let isStopping = false;

  async function restartUntilStopped(): Promise<void> {
    for (let deaths: number[] = []; ; ) {
      await (await current).exited;
      // It could not start on a full disk, and that is no reason to give up.
      while (isDiskFull()) {
        if (isStopping) return;
        await pause(SPACE_POLL_MS);
      }
      if (isStopping) return;
      deaths = [...deaths.filter((at) => at > Date.now() - 60_000), Date.now()];
      if (deaths.length > RESTARTS_PER_MINUTE) {
        throw new UserError(`The server keeps stopping. Its log is ${options.logFile}.`);
      }
      console.error("The server stopped unexpectedly. Starting it again.");
      current = startWorkerd(options);
    }
  }

  async function stop(): Promise<void> {
    isStopping = true;
    const [last] = await Promise.allSettled([current]);
    if (last.status === "fulfilled") await last.value.stop();
  }
  return { failure: restartUntilStopped(), stop };
}

async function serve(wanted: ServerOptions): Promise<LocalServer> {
  const options = workerdOptions(wanted);
  const workerd = await listen(options, wanted.port);
  const { failure, stop } = keepRunning(workerd, { ...options, port: workerd.port });
  const url = `http://${options.hosts[0]}:${workerd.port}`;
  try {
    recordAddress(url, wanted.isTemporary ? findKeptPort() : workerd.port);
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, secret: options.secret, failure, stop };
}

/** Runs the Worker on bare workerd, with its data under SLUICE_HOME. */
export async function startLocalServer(wanted: ServerOptions): Promise<LocalServer> {
  if (isDiskFull()) throw new UserError(`${diskFullMessage()} Free some space, and try again.`);
  mkdirSync(homePath(), { recursive: true, mode: 0o700 });
  const lock = host.acquireLock(homePath("server/lock"));
  if ("holder" in lock) {
    throw new UserError(
      `Sluice is already running for ${homePath()}, as process ${lock.holder}. ` +
        'Use it with "sluice open", stop it first, or choose another SLUICE_HOME.',
    );
  }
  const { release } = lock;
  process.once("exit", release);

  const server = await startSoundServer(() => serve(wanted), wanted.replacesDamaged ?? false);
  const endWatch = watchStorage();
  async function stop(): Promise<void> {
    endWatch();
    await server.stop();
    release();
  }
  return { ...server, stop };
}
