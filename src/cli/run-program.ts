import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { UserError } from "./errors.ts";
import { wantsJson } from "./terminal/output.ts";

/** Runs another program in front of the user, and fails if it does. */
export function runProgram(
  [program, ...args]: readonly [string, ...string[]],
  options: SpawnSyncOptions = {},
): void {
  const stdin = options.input === undefined ? "inherit" : "pipe";
  const stdout = wantsJson() ? process.stderr : "inherit";
  const { error, status } = spawnSync(program, args, {
    stdio: [stdin, stdout, "inherit"],
    ...options,
  });
  if (error) throw new UserError(`Cannot run ${program}: ${error.message}.`);
  if (status !== 0)
    throw new UserError(`"${[program, ...args].join(" ")}" failed, as it says above.`);
}
