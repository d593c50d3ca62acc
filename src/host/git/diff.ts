import type { ChangedFile } from "../../contract/jobs/index.ts";
import type { Mirror } from "./mirror.ts";
import { gitFailure } from "./run.ts";

const SCANNED_CHARS = 16_000_000;
const DIFF = ["diff-tree", "-r", "-M", "-p", "--no-ext-diff", "--no-textconv", "--no-color"];
const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };

export interface FileDiff extends Omit<ChangedFile, "bytes"> {
  readonly mode: string;
  readonly blob: string;
  readonly patch: string;
  readonly added: readonly string[];
  readonly removed: readonly string[];
}

export async function diffText(
  mirror: Mirror,
  range: { from: string; to: string; maxChars: number; flags?: readonly string[] },
): Promise<{ diff: string; truncated: boolean }> {
  const { from, to, maxChars, flags = [] } = range;
  const ran = await mirror.git.attempt([...DIFF, ...flags, from, to], { maxChars });
  if (ran.code !== 0 && !ran.truncated) throw gitFailure(DIFF, ran);
  return { diff: ran.stdout.slice(0, maxChars), truncated: ran.truncated };
}

/** Names come from git's raw records, so no quoting of an odd name has to be undone. */
export async function diffFiles(mirror: Mirror, from: string, to: string) {
  const range = { from, to, maxChars: SCANNED_CHARS, flags: ["--raw", "-z"] };
  const { diff, truncated } = await diffText(mirror, range);
  const boundary = diff.includes("\0\0") ? diff.indexOf("\0\0") : diff.length;
  const fields = diff.slice(0, boundary).split("\0");
  // Not /^/m, which also splits at a carriage return that a file's own text may hold.
  const patches = diff.slice(boundary + 2).split(/(?<=\n)(?=diff --git )/);

  const files: FileDiff[] = [];
  for (let field = 0, section = 0; field + 1 < fields.length; ) {
    const [, mode = "", , blob = "", score = ""] = (fields[field++] ?? "").split(" ");
    const status = STATUSES[score.charAt(0)] ?? "modified";
    const old_path = status === "renamed" ? fields[field++] : undefined;
    const path = fields[field++] ?? "";
    // A file that became a link, or the reverse, is shown as a deletion and an addition.
    const sections = patches.slice(section, (section += score === "T" ? 2 : 1));
    const lines = sections.flatMap(hunkLines);
    const marked = (sign: string) =>
      lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
    const change = { patch: sections.join(""), added: marked("+"), removed: marked("-") };
    files.push({ path, old_path, status, mode, blob, ...change });
  }
  return { files, truncated };
}

function hunkLines(patch: string): string[] {
  const start = patch.indexOf("\n@@ ");
  return start === -1 ? [] : patch.slice(start + 1).split("\n");
}
