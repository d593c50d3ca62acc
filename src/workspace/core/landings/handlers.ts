import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { short } from "../../../contract/words.ts";
import {
  actorOf,
  clip,
  handler,
  inSight,
  paragraphs,
  withinSight,
  wrongState,
} from "../../kernel/index.ts";
import { requireProject } from "../projects/index.ts";
import { baseOf } from "../tasks/index.ts";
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
import { IS_OPEN, landings } from "./store.ts";
import { describeLanding, describeLines } from "./view.ts";

const listLandings = handler(operations.listLandings, {
  target: withinSight,
  run(tx, _, input) {
    const project = input.project === undefined ? null : requireProject(tx, input.project).id;
    const found = landings.list(
      tx,
      `WHERE (?1 IS NULL OR project = ?1) AND (state != 'void' OR reason IS NOT NULL) AND ${inSight(tx)} ORDER BY seq DESC LIMIT ?2`,
      project,
      input.limit,
    );
    const open = landings
      .list(tx, `WHERE ${IS_OPEN} AND ${inSight(tx)}`)
      .filter((each) => (project ?? each.project) === each.project);
    const shown = [...new Map([...open, ...found].map((each) => [each.seq, each])).values()]
      .filter(({ state, standing }) => state !== "building" || standing !== "overtaken")
      .sort((a, b) => b.seq - a.seq);
    return {
      landings: shown.map((landing) => describeLanding(tx, landing)),
      lines: describeLines(tx, project),
    };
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
