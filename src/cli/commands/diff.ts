import { readDiffFiles, spellHidden } from "../../client/diff-files.ts";
import type { Input } from "../../client/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { short } from "../../contract/words.ts";
import { command, flag, off, option, text } from "../command.ts";
import { call, connect } from "../connection/client.ts";
import { noteShown } from "../shown-commits.ts";
import { print, printJson, wantsJson } from "../terminal/output.ts";
import { page } from "../terminal/pager.ts";
import { colourDiff, diffStat, filePatch } from "../views/diff.ts";
import { TASK } from "./parameters.ts";

interface Report {
  readonly result: { readonly sha: string };
  readonly text: string;
  readonly warnings: readonly string[];
}

async function readStat(input: Input<"get_diff">): Promise<Report> {
  const result = await readDiffFiles(connect(), input);
  return { result, text: diffStat(result), warnings: [] };
}

/** The files that did not fit into one answer are fetched one by one, and follow the others. */
async function readPatch(input: Input<"get_diff">): Promise<Report> {
  const client = connect();
  const result = await client.settle("get_diff", input, { timeoutMs: 60_000 });
  const shown = { task: input.task, sha: result.sha };
  const omitted = new Set(wantsJson() ? [] : result.omitted);
  const files = omitted.size > 0 ? (await readDiffFiles(client, shown)).files : [];

  let { diff } = result;
  const warnings: string[] = [];
  for (const file of files.filter(({ path }) => omitted.has(path))) {
    const { patch } = await client.settle("get_file_diff", { ...shown, path: file.path });
    const size = `+${file.lines_added} -${file.lines_removed}`;
    if (patch !== null) diff += filePatch(file, patch);
    else
      warnings.push(`${spellHidden(file.path)} (${size}) is too large to show. Read it with git.`);
  }
  if (result.truncated && [0, LIMITS.diff_files].includes(result.omitted.length))
    warnings.push("More is left out, as the diff is too large. --stat lists every file.");
  return { result, text: colourDiff(diff), warnings };
}

export const diff = command({
  name: "diff",
  summary: "Print the diff of a task's submitted commit",
  parameters: {
    task: TASK,
    sha: option(text, "commit", "an earlier commit of the task"),
    stat: flag("list the files and their sizes instead"),
    pager: off("print it all at once, without your pager"),
  },
  async run({ task, sha: asked, stat, pager }) {
    const { id, head } = (await call("get_task", { task })).task;
    const report = await (stat ? readStat : readPatch)({ task: id, sha: asked });
    const { sha } = report.result;
    if (wantsJson()) printJson(report.result);
    else (pager ? page : print)(report.text);
    noteShown([{ task: id, sha }]);

    // On stderr, so that the diff itself can be piped to git.
    for (const warning of report.warnings) console.error(warning);
    if (head !== null && head !== sha)
      console.error(
        `This diff is outdated: it shows ${short(sha)}, and the task is at ${short(head)}.`,
      );
  },
});
