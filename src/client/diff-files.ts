import type { Input } from "../contract/index.ts";
import type { DiffFile } from "../contract/jobs/index.ts";
import { short } from "../contract/words.ts";
import type { Client } from "./index.ts";

const LINK = "120000";
const SUBMODULE = "160000";
const EXECUTABLE = "100755";

/** Controls, and what draws nothing. Scripts and emoji need the joiners and the two selectors. */
const HIDDEN =
  /(?!\t|\u200c|\u200d|\ufe0e|\ufe0f)[\p{Cc}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out the characters with which a name or a line could pass for another. */
export function spellHidden(text: string): string {
  return text.replace(HIDDEN, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    return `<U+${code}>`;
  });
}

/** Every page of `list_diff_files`, all of one commit. */
export async function readDiffFiles(
  client: Client,
  input: Input<"list_diff_files">,
): Promise<{ sha: string; files: DiffFile[] }> {
  const read = (more: object) =>
    client.settle("list_diff_files", { ...input, ...more }, { timeoutMs: 30_000 });
  let page = await read({});
  const { sha, files } = page;
  while (page.next_cursor !== null) {
    page = await read({ sha, cursor: page.next_cursor });
    files.push(...page.files);
  }
  return { sha, files };
}

function kindOf(mode: string): string {
  if (mode === LINK) return "symbolic link";
  return mode === SUBMODULE ? "submodule" : "file";
}

/** Whether it is an ordinary file on every side that it has. */
export function isPlainFile({ old_mode, mode }: DiffFile): boolean {
  return kindOf(old_mode) === "file" && kindOf(mode) === "file";
}

function modeNote({ status, old_mode, mode }: DiffFile): string | false {
  const before = kindOf(status === "added" ? mode : old_mode);
  const after = kindOf(status === "deleted" ? old_mode : mode);
  if (before !== after) return `${before} became a ${after}`;
  if (after !== "file") return after;
  if (status === "deleted" || (old_mode === EXECUTABLE) === (mode === EXECUTABLE)) return false;
  if (status === "added") return "executable";
  return mode === EXECUTABLE ? "made executable" : "no longer executable";
}

/** What happened to a file, apart from its lines. */
export function fileNotes(file: DiffFile): string[] {
  const { status, old_path, old_mode, mode, old_blob, blob, is_binary } = file;
  return [
    status === "added" && "new",
    status === "deleted" && "deleted",
    old_path !== undefined && `renamed from ${spellHidden(old_path)}`,
    modeNote(file),
    old_mode === SUBMODULE && `was at ${short(old_blob)}`,
    mode === SUBMODULE && `now at ${short(blob)}`,
    is_binary && "binary",
  ].filter((note) => note !== false);
}

export function countLines(files: readonly DiffFile[]): { added: number; removed: number } {
  return {
    added: files.reduce((sum, file) => sum + file.lines_added, 0),
    removed: files.reduce((sum, file) => sum + file.lines_removed, 0),
  };
}
