import picocolors from "picocolors";

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;

export const isTerminal = process.stdout.isTTY === true && TERM !== "dumb";

const isForced = FORCE_COLOR !== undefined && FORCE_COLOR !== "0";

export const { bold, dim, red, green, yellow, blue, magenta, cyan } = picocolors.createColors(
  !NO_COLOR && (isForced || isTerminal),
);

export const MARK = {
  good: green("✓"),
  bad: red("✗"),
  warning: yellow("!"),
  active: blue("●"),
  waiting: dim("○"),
  off: dim("–"),
} as const;

/** A command for the reader to type. */
export function typed(...words: string[]): string {
  return cyan(["sluice", ...words].join(" "));
}
