import type { FileList } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { redactLines } from "../secrets/redact-lines.ts";
import { diffFiles, type FileDiff, listChanges, PATCH, readPatch } from "./diff.ts";
import type { Mirror } from "./mirror.ts";

const NUMSTAT = ["diff-tree", "-r", "-M", "--numstat", "-z"];
/** Added and removed lines, and then one name or, for a rename, two. */
const COUNTS = /(\d+|-)\t(\d+|-)\t(?:\0[^\0]+\0)?[^\0]+\0/g;

/** Two commits or trees. `conflicts` are the files of `from` that hold conflict markers. */
export interface Compared {
  readonly from: string;
  readonly to: string;
  readonly conflicts: readonly string[];
}

export async function listDiffFiles(
  mirror: Mirror,
  { from, to, conflicts }: Compared,
  offset: number,
): Promise<FileList> {
  const [changes, numstat] = await Promise.all([
    listChanges(mirror, from, to),
    mirror.git([...NUMSTAT, from, to]),
  ]);
  const counts = [...numstat.matchAll(COUNTS)];
  const page = changes.slice(offset, offset + LIMITS.diff_page_files);
  const files = page.map(({ isRetyped, ...change }, index) => {
    const [, added, removed] = counts[offset + index] ?? [];
    return {
      ...change,
      lines_added: Number(added) || 0,
      lines_removed: Number(removed) || 0,
      is_binary: added === "-",
      had_conflict: conflicts.includes(change.old_path ?? change.path),
    };
  });
  return { files, total: changes.length };
}

/** The smallest come first, so that one huge file crowds out no other. */
function chooseFitting(files: readonly FileDiff[]): Set<FileDiff> {
  let room: number = LIMITS.diff_chars;
  const bySize = files.toSorted((a, b) => a.bytes - b.bytes);
  return new Set(bySize.filter(({ bytes }) => (room -= bytes) >= 0));
}

/** A patch of whole files that keeps to the limit, and the names of those that it leaves out. */
export async function fittedDiff(
  mirror: Mirror,
  { from, to }: Compared,
): Promise<{ diff: string; truncated: boolean; omitted: string[] }> {
  const files = await diffFiles(mirror, { from, to }, () => false);
  const fitting = chooseFitting(files);
  const sections = files.flatMap((file) => (file.isRetyped ? [file, file] : [file])).values();
  let file: FileDiff | undefined;
  let bytes = "";
  await readPatch(mirror, ["-c", "core.quotePath=false", ...PATCH, from, to], (line) => {
    if (line.startsWith("diff --git ")) file = sections.next().value;
    if (file && fitting.has(file)) bytes += `${line}\n`;
  });

  const diff = redactLines(Buffer.from(bytes, "latin1").toString(), { isPatch: true });
  const omitted = files.filter((each) => !fitting.has(each)).map(({ path }) => path);
  return {
    diff: diff.slice(0, LIMITS.diff_chars),
    truncated: omitted.length > 0 || diff.length > LIMITS.diff_chars,
    omitted: omitted.slice(0, LIMITS.diff_files),
  };
}
