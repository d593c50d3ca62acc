import type { Sandbox } from "../support/sandbox.ts";

const split = (output: string) => output.split("\n").filter(Boolean);

/** Prints every line of a checkout's files, tracked or not. */
export const PRINT_FILES = "git grep --untracked -h '' || [ $? = 1 ]";

/** Reads the lines that a repository or a checkout holds. */
export function contentOf(sandbox: Sandbox, folder: string) {
  const sh = (script: string) => split(sandbox.sh(script, folder));
  return {
    sh,
    inFiles: () => sh(PRINT_FILES),
    inCommit: (commit: string) => sh(`git grep -h '' ${commit} || [ $? = 1 ]`),
    /** Every line of every commit that these revisions reach. */
    inHistory: (revisions: string) =>
      sh(`git log -p -m -U0 --format= --no-renames ${revisions}`)
        .filter((line) => /^\+(?!\+\+ )/.test(line))
        .map((line) => line.slice(1)),
    /** A commit's lines, by file. */
    files(commit: string) {
      const files = new Map<string, string[]>();
      for (const hit of sh(`git grep '' ${commit} || [ $? = 1 ]`)) {
        const [, file, ...line] = hit.split(":");
        files.set(file, [...(files.get(file) ?? []), line.join(":")]);
      }
      return files;
    },
  };
}
