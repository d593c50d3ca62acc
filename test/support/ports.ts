import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:net";

/** Below the ports that the system hands out, and below those that a host gives to its tasks. */
const FIRST_PORT = 12_000;
const PAIRS = 4_000;

/**
 * A port that stays free while its server is starting or restarting, which one from `listen(0)`
 * does not. Holding its neighbour until this process ends keeps other test files off it.
 */
export async function reservePort(): Promise<number> {
  for (let tries = 0; tries < 100; tries += 1) {
    const port = FIRST_PORT + 2 * randomInt(PAIRS);
    const probe = (await listen(port + 1)) && (await listen(port));
    if (!probe) continue;
    await once(probe.close(), "close");
    return port;
  }
  throw new Error(`No port from ${FIRST_PORT} up is free.`);
}

function listen(port: number): Promise<Server | undefined> {
  const server = createServer().listen(port, "127.0.0.1").unref();
  return once(server, "listening").then(
    () => server,
    () => undefined,
  );
}
