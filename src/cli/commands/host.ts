import { once } from "node:events";
import { SECOND_MS } from "../../contract/limits.ts";
import { workspaceOfToken } from "../../contract/token.ts";
import type { Departure, StoredLink } from "../../host/index.ts";
import { command, flag, number, option, text } from "../command.ts";
import { parseServerUrl } from "../connection/credentials.ts";
import { UserError } from "../errors.ts";
import { homePath } from "../paths.ts";
import { cleanText } from "../terminal/clean.ts";
import { fields, lines } from "../terminal/layout.ts";
import { say, show } from "../terminal/output.ts";
import { bold, dim } from "../terminal/style.ts";
import { explainBadCode } from "./link.ts";
import { interruption, runHost, stopHost, takeLinkCode } from "./up.ts";

interface Naming {
  readonly name: string | undefined;
  readonly allowHttp: boolean | undefined;
}

/** Links this machine, unless an earlier host in this home has done so. Says whether it did. */
async function join(code: string, naming: Naming): Promise<boolean> {
  const given = process.env.SLUICE_URL;
  if (!given)
    throw new UserError(
      "SLUICE_LINK_CODE is set, but SLUICE_URL is not. Set it to the server's address.",
    );
  const workspace = workspaceOfToken(code);
  if (workspace === undefined)
    throw new UserError(
      'SLUICE_LINK_CODE does not hold a link code. "sluice machine add --ephemeral" makes one.',
    );

  const { linkMachine, listLinks, loadHostConfig } = await import("../../host/index.ts");
  const [home, url] = [homePath(), parseServerUrl(given)];
  if (listLinks(home).some((link) => link.url === url && link.workspace === workspace))
    return false;
  // A host that cannot start must not join first.
  loadHostConfig(home);
  await linkMachine({ home, url, code, ...naming }).catch(explainBadCode);
  return true;
}

function announce(stored: readonly StoredLink[]): void {
  const links = stored.map(({ url, workspace, name }) => ({ url, workspace, name }));
  show({ links }, () =>
    lines(
      `${bold("The host is up.")} ${dim("Ctrl-C stops it.")}`,
      fields(links.map(({ url, workspace, name }) => [workspace, `${name}, at ${url}`])),
    ),
  );
}

/** Runs the host until it may exit. A host that simply stays has no departures. */
async function serve(stop: AbortSignal, idleMs: number | undefined): Promise<Departure[]> {
  const { listLinks } = await import("../../host/index.ts");
  const links = listLinks(homePath());
  if (links.length === 0) {
    throw new UserError(
      'This machine is not linked. Get a code with "sluice machine add", and give it to "sluice link".',
    );
  }
  const running = await runHost();
  announce(links);
  if (idleMs === undefined && !links.some(({ is_ephemeral }) => is_ephemeral)) {
    if (!stop.aborted) await once(stop, "abort");
    await stopHost(running, "sluice host");
    return [];
  }
  const departures = await running.depart({ stop, idleMs });
  if (links.every(({ is_ephemeral }) => is_ephemeral)) {
    await running.stop();
    if (departures.every(({ ending }) => ending === "left"))
      say(`${stop.aborted ? "Told to stop" : "Nothing is left to do"}, so this host has left.`);
  } else {
    await stopHost(running, "sluice host");
  }
  return departures;
}

function complaintOf({ ending, problems }: Departure): string[] {
  const causes = cleanText(problems.join("\n"));
  if (ending === "unlinked")
    return [
      "This machine was unlinked: it or its code was revoked, or it was silent for too long. Its tasks go on elsewhere.",
    ];
  if (ending === "unheard")
    return [`The server did not answer, so this host could hand nothing over. ${causes}`];
  return problems.length === 0
    ? []
    : [`Some work could not be pushed, and is only in ${homePath()}:\n${causes}`];
}

export const host = command({
  name: "host",
  summary: "Run this machine's host alone. With SLUICE_URL and SLUICE_LINK_CODE, link it first",
  parameters: {
    exit_when_idle: option(number, "seconds", "exit once it has had no work for so long"),
    name: option(
      text,
      "name",
      "with SLUICE_LINK_CODE, this machine's name (default: its host name)",
    ),
    allow_http: flag(
      "with SLUICE_LINK_CODE, allow plain HTTP to a server that is not on this machine",
    ),
  },
  async run({ exit_when_idle, name, allow_http }) {
    const stopping = new AbortController();
    void interruption().then(() => stopping.abort());
    const code = takeLinkCode();
    const naming = { name, allowHttp: allow_http };
    const idleMs = exit_when_idle === undefined ? undefined : exit_when_idle * SECOND_MS;

    const isReused = code !== undefined && code !== "" && !(await join(code, naming));
    let departures = await serve(stopping.signal, idleMs);
    // A host that was killed leaves a link behind, which the workspace has since ended.
    if (
      isReused &&
      !stopping.signal.aborted &&
      departures.some(({ ending }) => ending === "unlinked")
    ) {
      if (await join(code, naming)) departures = await serve(stopping.signal, idleMs);
    }
    const complaints = departures.flatMap(complaintOf);
    if (complaints.length > 0) throw new UserError(complaints.join("\n"));
  },
});
