import type { Server as Listener } from "node:net";
import picomatch from "picomatch";
import { RequestError, Server } from "proxy-chain";
import { getProxyForUrl } from "proxy-from-env";
import { isLoopback } from "../../contract/loopback.ts";
import { describeRefusal, splitHost } from "./protocol.ts";

/** Enough to tell what is wrong, and no flood. */
const MOST_NAMED = 20;

/** An HTTP proxy to the listed hosts alone. It goes through the machine's own proxy, if there is one. */
export function createProxy(hosts: readonly string[], tell: (line: string) => void): Listener {
  const allowed = hosts.map(splitHost);
  const named = new Set<string>();
  const { server } = new Server({
    prepareRequestFunction({ hostname, port, isHttp }) {
      const host = hostname.toLowerCase().replace(/\.$/, "");
      const isListed = allowed.some(
        (each) =>
          (each.port ?? port) === port &&
          (each.name === host || picomatch.isMatch(host, each.name)),
      );
      if (isListed) {
        const address = `${isHttp ? "http" : "https"}://${host}:${port}`;
        return {
          upstreamProxyUrl: isLoopback({ hostname: host }) ? null : getProxyForUrl(address) || null,
        };
      }
      const refusal = describeRefusal([80, 443].includes(port) ? host : `${host}:${port}`);
      if (!named.has(refusal) && named.size < MOST_NAMED) tell(refusal);
      if (named.size < MOST_NAMED) named.add(refusal);
      // The library knows its error by a name that minifying changes.
      throw Object.assign(new RequestError(`${refusal}\n`, 403), { name: "RequestError" });
    },
  });
  return server;
}
