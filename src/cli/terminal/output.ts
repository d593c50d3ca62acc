import { safeJson } from "./clean.ts";
import { isTerminal } from "./style.ts";

let jsonWanted = false;

export function chooseJson(wanted: boolean): void {
  jsonWanted = wanted;
}

export function wantsJson(): boolean {
  return jsonWanted;
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(safeJson(value, isTerminal ? 2 : undefined));
}

/** A command's result: the value itself under `--json`, otherwise as `render` puts it. */
export function show<T>(value: T, render: (value: T) => string): void {
  if (jsonWanted) printJson(value);
  else print(render(value));
}

/** Words along the way. Under `--json` they go to stderr, which keeps stdout parseable. */
export function say(text: string): void {
  (jsonWanted ? process.stderr : process.stdout).write(`${text}\n`);
}
