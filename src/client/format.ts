import { shellWord } from "../contract/words.ts";

export { words } from "../contract/words.ts";

const UNITS = [
  { suffix: "d", ms: 86_400_000 },
  { suffix: "h", ms: 3_600_000 },
  { suffix: "m", ms: 60_000 },
  { suffix: "s", ms: 1_000 },
];

/** A duration, rounded to its two largest units: `45s`, `3m`, `1h 42m`, `2d 5h`. */
export function duration(ms: number): string {
  const largest = UNITS.findIndex((unit) => ms >= unit.ms);
  if (largest < 0) return "<1s";
  let left = roundTo(ms, UNITS[largest + 1]?.ms ?? 1_000);
  const parts = UNITS.flatMap((unit) => {
    const count = Math.floor(left / unit.ms);
    left -= count * unit.ms;
    return count > 0 ? `${count}${unit.suffix}` : [];
  });
  return parts.join(" ");
}

function roundTo(ms: number, stepMs: number): number {
  return Math.round(ms / stepMs) * stepMs;
}

export function relativeTime(at: number, now: number = Date.now()): string {
  if (Math.abs(now - at) < 60_000) return at > now + 5_000 ? "in under 1m" : "just now";
  const span = duration(roundTo(Math.abs(now - at), 60_000));
  return at < now ? `${span} ago` : `in ${span}`;
}

export function fileSize(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Entries parted by lines or commas. A comma in brackets stays: `*.{a,b}`, `test (linux, 20)`. */
export function splitList(text: string): string[] {
  const entries = [""];
  let depth = 0;
  for (const character of text) {
    if ("{([".includes(character)) depth++;
    if ("})]".includes(character) && depth > 0) depth--;
    if (character === "\n") depth = 0;
    if (depth === 0 && ",\n".includes(character)) entries.push("");
    else entries[entries.length - 1] += character;
  }
  return entries.map((entry) => entry.trim()).filter(Boolean);
}

/** Leaves out the tags that mark a text as data for a model. */
export function withoutUntrustedTags(text: string): string {
  return text.replace(/<\/?untrusted[^>]*>\s*/g, "");
}

/** Operations that change the course of a task want a reason, and a person may skip it. */
export const UNSTATED_REASON = "No reason was given.";

/** A gate's name beside its verdict. "blocked" with a tick would say the opposite of what it means. */
export function gateName(gate: string): string {
  return gate === "blocked" ? "unblocked" : gate;
}

/** A call's arguments are JSON. The first text among them is usually the file or the command. */
export function gistOfCall(text: string): string {
  const first = /^\{\s*"\w+":\s*"((?:\\.|[^"\\])*)/.exec(text)?.[1];
  return (first?.replace(/\\n/g, " ").replace(/\\(.)/g, "$1") ?? text).slice(0, 200);
}

/** The command that gets work which was set aside under a ref. */
export function fetchCommand({ repository, ref }: { repository: string; ref: string }): string {
  return `git fetch ${shellWord(repository)} ${shellWord(ref)}`;
}
