import { rmSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { createClient } from "../../client/index.ts";
import { isLoopback } from "../../contract/loopback.ts";
import { workspaceOfToken } from "../../contract/token.ts";
import { httpFetch } from "../../io/http.ts";
import { listRecords, writeRecord } from "../disk/files.ts";
import { HostError } from "../wording/host-error.ts";
import { hostPaths } from "./paths.ts";

/** This machine's membership of one workspace. */
export interface StoredLink {
  readonly url: string;
  readonly workspace: string;
  readonly machine: string;
  readonly name: string;
  readonly token: string;
  readonly is_local: boolean;
  /** It hands its work over when its host stops, and is then unlinked. */
  readonly is_ephemeral?: boolean;
}

export interface LinkOptions {
  readonly home: string;
  readonly url: string;
  readonly code: string;
  readonly name?: string;
  /** This machine also runs the server. */
  readonly isLocal?: boolean;
  /** Accept plain HTTP beyond this machine, as on a private network that is itself encrypted. */
  readonly allowHttp?: boolean;
}

export async function linkMachine(options: LinkOptions): Promise<StoredLink> {
  const { home, code, name = hostname(), isLocal = false } = options;
  const url = checkUrl(options.url, options.allowHttp ?? false);
  const workspace = workspaceOfToken(code);
  if (workspace === undefined) {
    throw new HostError("That is not a link code. Make one with `sluice call create_link_code`.");
  }
  const client = createClient({ url, workspace, token: code, fetch: httpFetch });
  const { machine, token } = await client.call("link_machine", { name, is_local: isLocal });
  const { id, is_ephemeral } = machine;
  const link = {
    url,
    workspace,
    machine: id,
    name: machine.name,
    token,
    is_local: isLocal,
    is_ephemeral,
  };
  saveLink(home, link);
  return link;
}

export function listLinks(home: string): StoredLink[] {
  return listRecords<StoredLink>(hostPaths(home).links);
}

export function saveLink(home: string, link: StoredLink): void {
  writeRecord(fileOf(home, link), link);
}

export function removeLink(home: string, link: StoredLink): void {
  rmSync(fileOf(home, link), { force: true });
}

function fileOf(home: string, link: StoredLink): string {
  return join(hostPaths(home).links, `${encodeURIComponent(link.machine)}.json`);
}

function checkUrl(given: string, allowHttp: boolean): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new HostError(
      `"${given}" is not a server's address. It starts with https:// or http://.`,
    );
  }
  if (url.protocol === "http:" && !isLoopback(url) && !allowHttp) {
    throw new HostError(
      `${url.origin} is plain HTTP, so anyone on the way could take this machine's token and ` +
        "send it work. Use https://, or pass --allow-http on a network that you trust.",
    );
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}
