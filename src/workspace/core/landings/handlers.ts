import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import type { Landing as LandingView } from "../../../contract/views/tasks.ts";
import { short } from "../../../contract/words.ts";
import {
  actorOf,
  clip,
  handler,
  paragraphs,
  type Tx,
  wholeWorkspace,
  wrongState,
} from "../../kernel/index.ts";
import { getProject, requireProject } from "../projects/index.ts";
import { baseOf, getTask } from "../tasks/index.ts";
import {
  addTask,
  admitStart,
  findRevert,
  noteOutcome,
  outcomeOf,
  taskReply,
  taskTarget,
  titleOf,
} from "../work/index.ts";
import { type Landing, landings } from "./store.ts";

function describeLanding(tx: Tx, landing: Landing): LandingView {
  const { id, base, state, reason, created_at, build } = landing;
  return {
    id,
    base,
    state,
    reason,
    created_at,
    project: getProject(tx, landing.project).name,
    tasks: landing.passengers.map(({ task, head }) => ({
      id: task,
      name: getTask(tx, task).name,
      head: head.sha,
    })),
    base_sha: build?.base_sha ?? null,
    candidate: build?.steps.at(-1)?.sha ?? null,
    ended_at: state === "landed" || state === "void" ? landing.changed_at : null,
  };
}

const listLandings = handler(operations.listLandings, {
  target: wholeWorkspace,
  run(tx, _, input) {
    const project = input.project === undefined ? null : requireProject(tx, input.project).id;
    const found = landings.list(
      tx,
      "WHERE ?1 IS NULL OR project = ?1 ORDER BY seq DESC LIMIT ?2",
      project,
      input.limit,
    );
    return { landings: found.map((landing) => describeLanding(tx, landing)) };
  },
});

const revert = handler(operations.revert, {
  target: taskTarget,
  run(tx, task, { reason }) {
    const { receipt } = outcomeOf(tx, task);
    if (!receipt)
      throw wrongState(`${task.name} did not merge through Sluice, so there is no merge to undo.`);
    const earlier = findRevert(tx, task);
    if (earlier)
      throw wrongState(
        phrase`${task.name} already has a revert, "${earlier.name}" (${earlier.id}), which is ${earlier.state}. \`get_task\` shows it.`,
      );
    const name = clip(`Revert ${task.name}`, 80);
    const project = requireProject(tx, task.project);
    const startedBy = admitStart(tx, name);
    const undo = addTask(tx, {
      startedBy,
      project,
      name,
      hasPrivateName: titleOf(task) === null,
      prompt: paragraphs(
        `Undo the change that "${task.name}" merged as ${short(receipt.merged_sha)}, and nothing else.`,
        reason,
      ),
      base: baseOf(task),
      priority: "blocking",
      armedBy: actorOf(tx),
      isWritten: true,
      intake: { kind: "revert", before: receipt.before_sha, after: receipt.merged_sha },
      model: task.model,
      request: {
        description: paragraphs(`This reverts ${receipt.merged_sha}.`, reason),
      },
    });
    noteOutcome(tx, task, { reverted_by: undo.id });
    return taskReply(undo);
  },
});

export const landingHandlers = [listLandings, revert];
