import type { Hold } from "../../../contract/holds.ts";
import type { ResultOf } from "../../../contract/jobs/index.ts";
import { short } from "../../../contract/words.ts";
import { table } from "../../../storage/table.ts";
import { listed, paragraphs, record, type Tx } from "../../kernel/index.ts";
import { type Ask, raiseAsk } from "../asks/index.ts";
import {
  findTask,
  getTask,
  isOpen,
  nameWithin,
  shownName,
  type Task,
  updateTask,
} from "../tasks/index.ts";
import {
  listMergedNeeds,
  noteOutcome,
  outcomeOf,
  removeEdge,
  replyOrDrop,
  touchDependants,
} from "../work/index.ts";

/** Tasks that merged, and that someone then took off the base. */
const rewound = table<{ task: string }, "task">("rewound", { key: ["task"], isCached: true });

export function isRewound(tx: Tx, task: string): boolean {
  return rewound.get(tx, task) !== undefined;
}

/** Takes in what became of the merged tasks whose commits have left their base. */
export function noteMoved(tx: Tx, project: string, moved: ResultOf<"audit">["moved"]): void {
  for (const { task: id, sha } of moved) {
    const task = findTask(tx, id);
    if (task?.project !== project || task.state !== "merged" || isRewound(tx, id)) continue;
    if (sha !== null) {
      updateTask(tx, task, { merged_sha: sha });
      continue;
    }
    rewound.insert(tx, { task: id });
    const text = `Someone rewrote ${task.base}, and it no longer holds this change (${short(task.merged_sha ?? "")}).`;
    noteOutcome(tx, task, { leftover: paragraphs(outcomeOf(tx, task).leftover, text) });
    record(tx, "base_rewritten", `${task.name}: ${text}`, { task: id });
    touchDependants(tx, task);
  }
}

function listRewoundNeeds(tx: Tx, task: Task): Task[] {
  if (!rewound.find(tx, "")) return [];
  return isOpen(task) ? listMergedNeeds(tx, task).filter((needed) => isRewound(tx, needed.id)) : [];
}

export function rewoundHold(tx: Tx, task: Task): Hold | undefined {
  const names = listRewoundNeeds(tx, task).map((needed) => shownName(tx, needed));
  if (names.length === 0) return undefined;
  return {
    kind: "needs",
    reason: `It needs ${listed(names)}, which merged and was then taken off the base.`,
  };
}

export function askAboutRewoundNeeds(tx: Tx, task: Task): void {
  for (const needed of listRewoundNeeds(tx, task)) {
    raiseAsk(tx, {
      key: `rewound:${task.id}:${needed.id}`,
      kind: "rewound_need",
      task: task.id,
      subject: needed.id,
      title: `${task.name} needs ${nameWithin(tx, task.project, needed)}, which is no longer on ${needed.project === task.project ? needed.base : "its base"}`,
      detail:
        "Approve to let it go on without that, reply to do so with a word for its agent, or decline to drop it.",
    });
  }
}

export function answerRewoundAsk(tx: Tx, ask: Ask): void {
  if (ask.task === null || ask.subject === null) return;
  removeEdge(tx, { task: ask.task, needs: ask.subject });
  replyOrDrop(tx, getTask(tx, ask.task), ask);
  tx.touch("project_changed");
}
