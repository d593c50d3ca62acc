import type { Pending } from "../../contract/holds.ts";
import type { FoundPart, ResultOf, SpecOf, WantedPart } from "../../contract/jobs/index.ts";
import * as operations from "../../contract/operations/index.ts";
import { Refusal } from "../../contract/refusal.ts";
import { Grant } from "../../contract/sync.ts";
import { short } from "../../contract/words.ts";
import { askHost } from "../core/machines/index.ts";
import { baseOf, type Task } from "../core/tasks/index.ts";
import {
  branchNeeds,
  listRevisions,
  outcomeOf,
  type Revision,
  repositoryFor,
  taskTarget,
} from "../core/work/index.ts";
import { handler, notFound, type Tx } from "../kernel/index.ts";

const SEARCHED_REVISIONS = 200;

interface Comparison {
  readonly sha?: string | undefined;
  readonly since?: string | undefined;
}

function requireRevision(tx: Tx, task: Task, start: string = ""): Revision {
  const all = listRevisions(tx, task, SEARCHED_REVISIONS);
  const revision = all.find(({ sha }) => sha.startsWith(start));
  if (revision) return revision;
  const advice = all[0] ? ` Its newest is ${short(all[0].sha)}.` : "";
  throw notFound(`${task.name} has submitted no such commit yet.${advice}`);
}

/** A landed commit is read from the base, since the task's branch is gone. */
function rangeOf(tx: Tx, task: Task, revision: Revision): Pick<SpecOf<"diff">, "from" | "commit"> {
  const { sha, facts } = revision;
  const { receipt } = outcomeOf(tx, task);
  return receipt?.head === sha
    ? { from: receipt.before_sha, commit: { sha: receipt.merged_sha, branch: baseOf(task) } }
    : { from: facts.merge_base, commit: { sha, branch: task.branch } };
}

function askForDiff(
  tx: Tx,
  task: Task,
  input: Comparison,
  part?: WantedPart,
): (ResultOf<"diff"> & { sha: string }) | Pending {
  const revision = requireRevision(tx, task, input.sha);
  const earlier = input.since === undefined ? undefined : requireRevision(tx, task, input.since);
  const result = askHost(tx, {
    kind: "diff",
    key: JSON.stringify([task.id, revision.sha, earlier?.sha, part]),
    needs: { ...branchNeeds(tx, task), grants: Grant.options },
    spec: () => ({
      repository: repositoryFor(tx, task),
      ...rangeOf(tx, task, revision),
      since: earlier && rangeOf(tx, task, earlier),
      part,
    }),
  });
  return "pending" in result ? result : { ...result, sha: revision.sha };
}

function refusalFor(task: Task, found: FoundPart | undefined): Refusal {
  if (found?.kind !== "missing") {
    const advice = "Install the server's version there, and restart `sluice host`.";
    return new Refusal("unavailable", `The task's machine runs an older Sluice. ${advice}`);
  }
  return notFound(
    found.what === "file"
      ? `This diff of ${task.name} has no such file. Give its whole path, as it is after the change.`
      : `That commit of ${task.name} was replaced, and its machine has no copy. Look at all the changes of the newest one.`,
  );
}

const getDiff = handler(operations.getDiff, {
  target: taskTarget,
  run(tx, task, input) {
    const result = askForDiff(tx, task, input);
    if ("pending" in result) return result;
    const { sha, diff, truncated, omitted = [], part } = result;
    if (part) throw refusalFor(task, part);
    return { sha, diff, truncated, omitted };
  },
});

const listDiffFiles = handler(operations.listDiffFiles, {
  target: taskTarget,
  run(tx, task, input) {
    const offset = Number(input.cursor ?? 0);
    const result = askForDiff(tx, task, input, { kind: "files", offset });
    if ("pending" in result) return result;
    if (result.part?.kind !== "files") throw refusalFor(task, result.part);
    const { files, total } = result.part;
    const next = offset + files.length;
    return { sha: result.sha, files, total, next_cursor: next < total ? String(next) : null };
  },
});

const getFileDiff = handler(operations.getFileDiff, {
  target: taskTarget,
  run(tx, task, input) {
    const result = askForDiff(tx, task, input, { kind: "file", path: input.path });
    if ("pending" in result) return result;
    if (result.part?.kind !== "file") throw refusalFor(task, result.part);
    const { kind, ...file } = result.part;
    return { sha: result.sha, ...file };
  },
});

const getDiffImage = handler(operations.getDiffImage, {
  target: taskTarget,
  run(tx, task, { path, side, ...input }) {
    const result = askForDiff(tx, task, input, { kind: "image", path, side });
    if ("pending" in result) return result;
    if (result.part?.kind !== "image") throw refusalFor(task, result.part);
    return { sha: result.sha, base64: result.part.base64 };
  },
});

export const diffHandlers = [getDiff, listDiffFiles, getFileDiff, getDiffImage];
