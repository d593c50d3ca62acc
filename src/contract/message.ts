import { redact } from "./redact.ts";

const FILES_NAMED = 3;

/** The lines of a message's last paragraph, if they are all trailers. */
export function trailersOf(message: string): string[] {
  const paragraphs = message.trimEnd().split("\n\n");
  const lines = paragraphs.length > 1 ? (paragraphs.at(-1) ?? "").split("\n") : [];
  return lines.every((line) => /^[\w-]+: /.test(line)) ? lines : [];
}

export function withTrailers(message: string, trailers: readonly string[]): string {
  if (trailers.length === 0) return message;
  const gap = trailersOf(message).length > 0 ? "\n" : "\n\n";
  return `${message.trimEnd()}${gap}${trailers.join("\n")}\n`;
}

export function splitMessage(message: string): { title: string; body: string } {
  const [first = "", ...rest] = message.trim().split("\n");
  return { title: first.slice(0, 200), body: rest.join("\n").trim() };
}

const ATTRIBUTION =
  /^\s*(co-authored-by:.*\b(claude|anthropic|codex|openai|chatgpt|copilot|gemini|cursor|aider)\b|\W*(generated|written|created|made) (with|by) \[?(claude|codex|chatgpt|copilot|gemini|cursor|an? ai|ai)\b)/im;

export function creditsAi(text: string): boolean {
  return ATTRIBUTION.test(text);
}

/** Only Sluice may say which task a commit lands. */
export function withoutOwnTrailers(message: string): string {
  return message.replace(/^Sluice-\w+: .*$/gm, "").trim();
}

/** A commit message that gives nothing away but the names of files. */
export function describeFiles(paths: readonly string[]): string {
  const names = paths
    .slice(0, FILES_NAMED)
    .map((path) =>
      (path.replace(/\/$/, "").split("/").at(-1) ?? "").replace(/\s/g, "_").slice(0, 80),
    );
  const more = paths.length > FILES_NAMED ? ` and ${paths.length - FILES_NAMED} more` : "";
  return redact(`Update ${names.join(", ") || "files"}${more}`);
}

/** It is what `describeFiles` writes, which says less than any message of an agent's. */
export function namesOnlyFiles(message: string): boolean {
  return /^Update (\S+, )*\S+( and \d+ more)?\s*$/.test(message);
}
