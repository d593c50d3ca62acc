import { lstatSync } from "node:fs";
import { HOUR_MS } from "../../contract/limits.ts";
import { platform } from "../platform/index.ts";
import { run } from "../processes/run.ts";
import { HostError } from "../wording/host-error.ts";

/** Runs one of the system's file tools, which take far less processor time than Node's own. */
export async function runTool(
  program: string,
  args: readonly string[],
  { input, okCodes = [0] }: { input?: string; okCodes?: readonly number[] } = {},
): Promise<string> {
  const env = { PATH: process.env.PATH, LC_ALL: "C" };
  const { code, stdout, stderr } = await run([program, ...args], {
    env,
    cwd: "/",
    input,
    timeoutMs: HOUR_MS,
  });
  if (code !== null && okCodes.includes(code)) return stdout;
  throw new HostError(`${program} failed: ${stderr.trim().slice(0, 1_000)}`);
}

export async function removeFolder(...folders: string[]): Promise<void> {
  const found = folders.filter((folder) => lstatSync(folder, { throwIfNoEntry: false }));
  if (found.length === 0) return;
  const remove = () => runTool("rm", ["-rf", "--", ...found]);
  try {
    await remove();
  } catch (error) {
    // Some build tools leave their caches read-only. Given a link, `chmod` would follow it.
    const left = found.filter((folder) =>
      lstatSync(folder, { throwIfNoEntry: false })?.isDirectory(),
    );
    if (left.length === 0) throw error;
    await runTool("chmod", ["-R", "u+rwx", ...left]);
    await remove();
  }
}

/** Where the disk can clone files, the copy takes no space. Hard links would let one copy change the other. */
export async function copyTree(from: string, to: string): Promise<void> {
  await runTool("cp", [...platform.copyFlags, "--", from, to]);
}

export async function sizeOf(path: string): Promise<number> {
  // A file that goes while it counts makes it fail, with the right total.
  return (
    (Number.parseInt(await runTool("du", ["-sk", path], { okCodes: [0, 1] }), 10) || 0) * 1_024
  );
}
