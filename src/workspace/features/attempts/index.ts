import * as operations from "../../../contract/operations/index.ts";
import { redact } from "../../../contract/redact.ts";
import { modelFor } from "../../core/projects/index.ts";
import { isOpen } from "../../core/tasks/index.ts";
import {
  describeTask,
  findRevision,
  refuseIfEnded,
  summaryOf,
  taskReply,
  taskTarget,
} from "../../core/work/index.ts";
import { actorOf, handler, wrongState } from "../../kernel/index.ts";
import { choose, refuseIfDecided } from "./choosing.ts";
import { attempts, listEntrants } from "./store.ts";

export * from "./choosing.ts";
export * from "./store.ts";

const list = handler(operations.listAttempts, {
  target: taskTarget,
  run: (tx, task) => ({
    attempts: listEntrants(tx, task).map(({ of, chosen_for }) => {
      const facts = findRevision(tx, of)?.facts;
      return {
        task: describeTask(tx, of),
        model: modelFor(of.model, "implement"),
        size: facts
          ? {
              files: facts.files.length,
              lines_added: facts.lines_added,
              lines_removed: facts.lines_removed,
            }
          : null,
        summary: summaryOf(of),
        chosen_for,
      };
    }),
  }),
});

const chooseOne = handler(operations.chooseAttempt, {
  target: taskTarget,
  run(tx, task, { reason }) {
    const own = attempts.get(tx, task.id);
    if (!own) throw wrongState(`${task.name} is tried only once, so there is nothing to choose.`);
    refuseIfEnded(task);
    refuseIfDecided(tx, task);
    const isAlone = listEntrants(tx, task).every(({ of }) => of.id === task.id || !isOpen(of));
    if (own.chosen_for === null || !isAlone)
      choose(tx, task, redact(`It was chosen by ${actorOf(tx)}. ${reason ?? ""}`.trim()));
    return taskReply(task);
  },
});

export const attemptHandlers = [list, chooseOne];
