import { createHash } from "node:crypto";

/** Keeps the start and the end, which is where output says what it is and how it went. */
export function shorten(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const gap = "\n[…]\n";
  const half = Math.floor((maxChars - gap.length) / 2);
  return text.slice(0, half) + gap + text.slice(-half);
}

export function describeDuration(ms: number): string {
  return ms < 120_000 ? `${Math.round(ms / 1_000)} s` : `${Math.round(ms / 60_000)} min`;
}

export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 20);
}
