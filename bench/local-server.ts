import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Client, createClient } from "../src/client/index.ts";

export function median(samples: readonly number[]): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)] ?? Number.NaN;
}

/** Runs the built `program`'s server, with no host, in a home of its own, for as long as `use` takes. */
export async function withLocalServer<Result>(
  program: string,
  use: (owner: Client) => Promise<Result>,
  keptHome?: string,
): Promise<Result> {
  const home = keptHome ?? mkdtempSync(join(tmpdir(), "sluice-bench-"));
  const server = spawn(process.execPath, [program, "up", "--no-host", "--port", "0", "--json"], {
    env: { PATH: process.env.PATH, HOME: home, SLUICE_HOME: home },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(server, "exit");
  try {
    await Promise.race([once(server.stdout, "data"), exited]);
    return await use(
      createClient(JSON.parse(readFileSync(join(home, "credentials.json"), "utf8"))),
    );
  } finally {
    server.kill();
    await exited;
    if (keptHome === undefined) rmSync(home, { recursive: true, force: true });
  }
}
