import { ChangedFile } from "../../contract/jobs/index.ts";
import type { Mirror } from "./mirror.ts";
import { gitFailure, splitNul } from "./run.ts";

const RAW = ["diff-tree", "-r", "-M", "--raw", "-z"];
export const PATCH = [
  "diff-tree",
  "-r",
  "-M",
  "-p",
  "--no-ext-diff",
  "--no-textconv",
  "--no-color",
];
const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };

/** No rule reads further into a line, and a minified file is one line. */
const LINE_CHARS = 1_000;

export const GITLINK_MODE = "160000";

export interface Change extends Omit<ChangedFile, "bytes"> {
  readonly old_mode: string;
  readonly mode: string;
  readonly old_blob: string;
  readonly blob: string;
  /** It became a link, or the reverse, which a patch shows as a deletion and an addition. */
  readonly isRetyped: boolean;
}

export function namesOf({ path, old_path }: Change): string[] {
  return old_path === undefined ? [path] : [old_path, path];
}

/** Names come from git's raw records, so no quoting of an odd name has to be undone. */
export async function listChanges(mirror: Mirror, from: string, to: string): Promise<Change[]> {
  if (from === to) return [];
  const list = () => mirror.git([...RAW, from, to]);
  const fields = splitNul(await mirror.remember(`changes ${from} ${to}`, list));
  const changes: Change[] = [];
  for (let field = 0; field < fields.length; ) {
    const [old_mode = "", mode = "", old_blob = "", blob = "", score = ""] = (fields[field++] ?? "")
      .slice(1)
      .split(" ");
    const status = STATUSES[score.charAt(0)] ?? "modified";
    const old_path = status === "renamed" ? fields[field++] : undefined;
    const path = fields[field++] ?? "";
    changes.push({
      path,
      old_path,
      status,
      old_mode,
      mode,
      old_blob,
      blob,
      isRetyped: score === "T",
    });
  }
  return changes;
}

export async function diffText(
  mirror: Mirror,
  { from, to, maxChars }: { from: string; to: string; maxChars: number },
): Promise<{ diff: string; truncated: boolean }> {
  const ran = await mirror.git.attempt([...PATCH, from, to], { maxChars });
  if (ran.code !== 0 && !ran.truncated) throw gitFailure(PATCH, ran);
  return { diff: ran.stdout.slice(0, maxChars), truncated: ran.truncated };
}

export interface FileDiff extends Change, ChangedFile {
  readonly lines_added: number;
  readonly lines_removed: number;
  /** The start of each line that was asked for. */
  readonly added: readonly string[];
  readonly removed: readonly string[];
}

/** Measures a diff of any size as it streams by, and keeps only the lines that are wanted. */
export async function diffFiles(
  mirror: Mirror,
  { from, to }: { from: string; to: string },
  isWanted: (file: Change, line: string) => boolean,
): Promise<FileDiff[]> {
  const blank = () => ({
    bytes: 0,
    lines_added: 0,
    lines_removed: 0,
    added: Array<string>(),
    removed: Array<string>(),
  });
  const files = (await listChanges(mirror, from, to)).map((change) =>
    Object.assign(change, blank()),
  );
  const sections = files.flatMap((file) => (file.isRetyped ? [file, file] : [file])).values();
  let file: (typeof files)[number] | undefined;
  let isInHunk = false;

  await readPatch(mirror, [...PATCH, from, to], (line) => {
    if (line.startsWith("diff --git ")) [file, isInHunk] = [sections.next().value, false];
    if (!file) return;
    file.bytes += line.length + 1;
    const side = isInHunk && (line.startsWith("+") ? "added" : line.startsWith("-") && "removed");
    isInHunk ||= line.startsWith("@@ ");
    if (!side) return;
    file[`lines_${side}`] += 1;
    const text = line.slice(1, LINE_CHARS);
    if (isWanted(file, text)) file[side].push(text);
  });
  return files;
}

/** One edit. It starts at the line `from` of the old file, and `to` of the new. */
export interface Hunk {
  readonly from: number;
  readonly to: number;
  readonly removed: string[];
  readonly added: string[];
}

/** Undefined for files that are not text. */
export async function listHunks(
  mirror: Mirror,
  fromBlob: string,
  toBlob: string,
): Promise<Hunk[] | undefined> {
  const hunks: Hunk[] = [];
  const args = [
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--unified=0",
    "--inter-hunk-context=0",
  ];
  await readPatch(mirror, [...args, fromBlob, toBlob], (line) => {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (header)
      hunks.push({ from: Number(header[1]), to: Number(header[2]), removed: [], added: [] });
    const hunk = hunks.at(-1);
    const side = line.startsWith("+") ? "added" : line.startsWith("-") && "removed";
    if (hunk && side) hunk[side].push(line.slice(1));
  });
  return hunks.length > 0 || fromBlob === toBlob ? hunks : undefined;
}

export async function readPatch(
  mirror: Mirror,
  args: readonly string[],
  onLine: (line: string) => void,
): Promise<void> {
  // Not `readline`, which also splits at a carriage return that a file's own text may hold.
  async function consume(stdout: AsyncIterable<string>): Promise<void> {
    let rest = "";
    for await (const chunk of stdout) {
      const [first = "", ...others] = chunk.split("\n");
      rest += first;
      for (const next of others) {
        onLine(rest);
        rest = next;
      }
    }
  }
  await mirror.git(args, { encoding: "latin1", consume });
}

/** It is a plain file before and after. */
export function isEdit({ old_mode, mode }: Change): boolean {
  return old_mode.startsWith("100") && mode.startsWith("100");
}
