import { setTimeout as sleep } from "node:timers/promises";
import { plural } from "../../contract/words.ts";
import type { RunningHost } from "../../host/index.ts";
import { command, flag, off, option, type Parse, text } from "../command.ts";
import { parseServerUrl, switchTo } from "../connection/credentials.ts";
import { createSignInLink } from "../connection/sign-in-link.ts";
import { UsageError, UserError } from "../errors.ts";
import { distPath, homePath } from "../paths.ts";
import { openBrowser } from "../terminal/browser.ts";
import { cleanText } from "../terminal/clean.ts";
import { fields, lines } from "../terminal/layout.ts";
import { say, show } from "../terminal/output.ts";
import { bold, cyan, dim } from "../terminal/style.ts";

const port: Parse<number> = (given, label) => {
  if (/^\d+$/.test(given) && Number(given) <= 65_535) return Number(given);
  throw new UsageError(`${label} must be a number from 0 to 65535, not "${given}".`);
};

const address: Parse<{ address: string; port?: number }> = (given, label) => {
  const [, host, number] =
    /^(\d+\.\d+\.\d+\.\d+|\[[\da-f:]+\]|localhost)(?::(\d+))?$/i.exec(given) ?? [];
  if (host) return { address: host, port: number === undefined ? undefined : port(number, label) };
  throw new UsageError(
    `${label} must be an IP address, such as 0.0.0.0 or [::]:7584, not "${given}".`,
  );
};

/** Resolves at the first request to stop. A second one ends the process at once. */
export function interruption(): Promise<void> {
  return new Promise((resolve) => {
    let isStopping = false;
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      process.on(signal, () => {
        if (isStopping) process.exit(130);
        isStopping = true;
        resolve();
      });
    }
  });
}

/** Gives the code, and takes it from every program that this one starts. */
export function takeLinkCode(): string | undefined {
  const code = process.env.SLUICE_LINK_CODE?.trim();
  delete process.env.SLUICE_LINK_CODE;
  return code;
}

export async function runHost(): Promise<RunningHost> {
  const { startHost } = await import("../../host/index.ts");
  const log = (line: string) =>
    say(dim(`${new Date().toTimeString().slice(0, 8)} ${cleanText(line)}`));
  return startHost({ home: homePath(), sluiceProgram: distPath("sluice.js"), log });
}

export async function stopHost(host: RunningHost, restart: string): Promise<void> {
  const names = host.runningAgents().map(({ name }) => cleanText(name));
  await host.stop();
  if (names.length === 0) return say("\nStopped. No agent was running.");
  say(
    `\nStopped. ${plural(names.length, "agent")} will keep working (${names.join(", ")}). ` +
      `Their results wait for the next "${restart}".\n` +
      'To halt them too, start again and run "sluice stop --all".',
  );
}

export const up = command({
  name: "up",
  summary: "Run the server, the dashboard and this machine's host",
  parameters: {
    port: option(port, "n", "the port (default: the last one, or 7584); 0 is any free one"),
    host: off("run the server alone"),
    listen: option(address, "address", "listen here instead of on 127.0.0.1, behind a TLS proxy"),
    public_url: option(text, "url", "the proxy's address, as browsers and other machines use it"),
    sign_in: off("print no sign-in link, as when the output goes to a log"),
    start_afresh: flag("set a damaged workspace aside, and begin it again empty"),
    sample: flag("on the first run, take a sample project through the gates"),
  },
  async run({ port, host: hasHost, listen, public_url, sign_in, start_afresh, sample }) {
    const interrupted = interruption();
    takeLinkCode();
    const publicUrl = public_url === undefined ? undefined : parseServerUrl(public_url);
    const { linkThisMachine, signInAsOwner, startLocalServer } = await import(
      "../local-server/index.ts"
    );
    if (hasHost) (await import("../../host/index.ts")).loadHostConfig(homePath());

    const server = await startLocalServer({
      port: listen?.port ?? port,
      address: listen?.address,
      publicUrl,
      replacesDamaged: start_afresh,
    });
    const ending = new AbortController();
    let host: RunningHost | undefined;
    try {
      const owner = await signInAsOwner(server.url, server.secret);
      await linkThisMachine(owner, true);
      const tour = sample && hasHost ? await import("../sample/tour.ts") : undefined;
      const hasSample = await tour?.prepareSample(owner);
      if (hasHost) host = await runHost();
      switchTo(owner);

      const sign_in_url = sign_in ? await createSignInLink(owner, publicUrl ?? server.url) : null;
      show({ url: server.url, workspace: owner.workspace, sign_in_url }, () =>
        lines(
          `${bold("Sluice is up.")} ${dim("Ctrl-C stops it.")}`,
          fields([
            ["Server", server.url],
            ["Workspace", owner.workspace],
            ["Data", homePath()],
          ]),
          // On a line of its own, so that a narrow terminal leaves it whole.
          sign_in_url && `Sign in to the dashboard: ${cyan(sign_in_url)}`,
        ),
      );
      if (sign_in_url) openBrowser(sign_in_url);

      const narration = hasSample ? tour?.narrateSample(owner, ending.signal) : undefined;
      await Promise.race([
        interrupted,
        server.failure,
        narration?.then(() => interrupted) ?? interrupted,
      ]);
    } finally {
      ending.abort();
      if (host) await stopHost(host, "sluice up");
      await server.stop();
    }
  },
});

const STOP_WAIT_MS = 30_000;

export const down = command({
  name: "down",
  summary: "Stop the sluice up, or the sluice host, that runs for this home",
  parameters: {},
  async run() {
    const { findHolder } = await import("../../host/index.ts");
    const listRunning = () => [
      ...new Set(["server/lock", "host/lock"].flatMap((lock) => findHolder(homePath(lock)) ?? [])),
    ];
    const stopped = listRunning();
    for (const pid of stopped) process.kill(pid, "SIGTERM");
    const deadline = Date.now() + STOP_WAIT_MS;
    while (listRunning().some((pid) => stopped.includes(pid))) {
      if (Date.now() > deadline)
        throw new UserError(
          `Process ${stopped.join(" or ")} was told to stop, and still runs. Run this again to end it at once.`,
        );
      await sleep(50);
    }
    show({ stopped }, () =>
      stopped.length === 0
        ? `Sluice is not running for ${homePath()}.`
        : 'Sluice is down. Agents that were running finish their turns, and their results wait for the next "sluice up".',
    );
  },
});
