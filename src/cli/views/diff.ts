import { countLines, fileNotes, spellHidden } from "../../client/diff-files.ts";
import type { DiffFile } from "../../contract/jobs/index.ts";
import { plural, short } from "../../contract/words.ts";
import { UNSAFE } from "../terminal/clean.ts";
import { lines, table } from "../terminal/layout.ts";
import { bold, cyan, dim, green, isTerminal, red } from "../terminal/style.ts";

function forReader(line: string): string {
  return spellHidden(line.replace(/\r$/, line.startsWith(" ") ? "" : "␍"));
}

/** The patch must still apply, but the pipe may end in a terminal. */
function forPipe(line: string): string {
  return line.replace(UNSAFE, (character, at: number) => {
    const isHarmless = character === "\f" || (character === "\r" && at === line.length - 1);
    return isHarmless ? character : spellHidden(character);
  });
}

/** Other text for a terminal loses its control characters. Here they may be the change. */
export function diffLines(diff: string, { isPiped }: { isPiped: boolean }): string[] {
  return diff
    .replace(/\n$/, "")
    .split("\n")
    .map(isPiped ? forPipe : forReader);
}

export function colourDiff(diff: string): string {
  let isInHunk = false;
  function colour(line: string): string {
    isInHunk = line.startsWith("@@") || (isInHunk && !line.startsWith("diff "));
    if (!isInHunk) return bold(line);
    if (line.startsWith("@@")) return cyan(line);
    if (line.startsWith("+")) return green(line);
    return line.startsWith("-") ? red(line) : line;
  }
  return diffLines(diff, { isPiped: !isTerminal }).map(colour).join("\n");
}

function quoted(name: string): string {
  return /["\\\t\n]/.test(name) ? JSON.stringify(name) : name;
}

/** One file's hunks under the header that git would give them. */
export function filePatch(file: DiffFile, hunks: string): string {
  const { status, path, old_path, old_mode, mode } = file;
  const [before, after] = [quoted(`a/${old_path ?? path}`), quoted(`b/${path}`)];
  const isKept = status === "modified" || status === "renamed";
  const header = lines(
    `diff --git ${before} ${after}`,
    status === "added" && `new file mode ${mode}`,
    status === "deleted" && `deleted file mode ${old_mode}`,
    isKept && old_mode !== mode && `old mode ${old_mode}\nnew mode ${mode}`,
    old_path !== undefined && `rename from ${quoted(old_path)}\nrename to ${quoted(path)}`,
    hunks !== "" && `--- ${status === "added" ? "/dev/null" : before}`,
    hunks !== "" && `+++ ${status === "deleted" ? "/dev/null" : after}`,
  );
  return `${header}\n${hunks}`;
}

export function diffStat({ sha, files }: { sha: string; files: readonly DiffFile[] }): string {
  const rows = files.map((file) => [
    spellHidden(file.path),
    file.lines_added > 0 ? green(`+${file.lines_added}`) : "",
    file.lines_removed > 0 ? red(`-${file.lines_removed}`) : "",
    dim(fileNotes(file).join(", ")),
  ]);
  const { added, removed } = countLines(files);
  const size = `${green(`+${added}`)} ${red(`-${removed}`)}`;
  return lines(table(rows), `${plural(files.length, "file")} changed at ${short(sha)}: ${size}`);
}
