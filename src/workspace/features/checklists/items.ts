import { words } from "../../../contract/words.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { redact } from "../../../contract/redact.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { updateSession } from "../../core/sessions/index.ts";
import type { Task } from "../../core/tasks/index.ts";
import { ownTaskTarget, refuseIfEnded } from "../../core/work/index.ts";
import {
  checkLimit,
  handler,
  invalid,
  listed,
  onlyMatch,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";
import { changeLoop, findLoop, type Item, isLooping, items, listItems } from "./store.ts";

const RANK = { pending: 0, in_progress: 1, done: 2 };

export function describeItem({ task: _, ...item }: Item): Omit<Item, "task"> {
  return item;
}

/** Finalization speaks for all the work, so new or reopened work undoes it. */
function reopenFinalization(tx: Tx, task: Task): void {
  const final = listItems(tx, task.id).find(
    ({ role, status }) => role === "finalization" && status === "done",
  );
  if (final) items.update(tx, final, { status: "pending", verification: null });
}

export function addItem(tx: Tx, task: Task, fields: Pick<Item, "title"> & Partial<Item>): Item {
  const all = listItems(tx, task.id);
  const {
    is_acceptance_criterion = false,
    role = "work",
    sort_order = (all.at(-1)?.sort_order ?? 0) + 1,
  } = fields;
  if (role === "finalization" && all.some((item) => item.role === role)) {
    throw wrongState("The checklist has its one finalization item already. Update that one.");
  }
  checkLimit("checklist_items", all.length, "Join some items, or start another task.");
  if (role === "work") reopenFinalization(tx, task);
  const title = redact(fields.title);
  return items.insert(tx, {
    task: task.id,
    id: tx.newId(),
    title,
    status: "pending",
    is_acceptance_criterion,
    role,
    sort_order,
    verification: null,
  });
}

/** Under auto-loop nothing is done on an agent's word alone. */
function checkCompletion(tx: Tx, task: Task, item: Item): void {
  const checks = item.verification?.checks ?? [];
  const unpassed = checks
    .filter(({ status }) => status !== "passed")
    .map(({ name, status }) => `${name} (${words(status)})`);
  if (checks.length === 0)
    throw new Refusal(
      "completion_rule",
      phrase`Under auto-loop an item is done only with a \`verification\` of at least one passed check. Run one.`,
    );
  if (unpassed.length > 0) {
    const message = phrase`Not done: ${listed(unpassed)}. Record that with \`update_item\`, add a repair item, and leave this one open.`;
    throw new Refusal("completion_rule", message);
  }
  const open = listItems(tx, task.id).filter(
    ({ id, status }) => id !== item.id && status !== "done",
  );
  if (item.role === "finalization" && open.length > 0) {
    throw new Refusal(
      "completion_rule",
      `Finalization comes last. Still open: ${listed(open.map(({ title }) => title))}.`,
    );
  }
}

type Changes = Partial<Pick<Item, "title" | "status" | "is_acceptance_criterion" | "verification">>;

function changeItem(
  tx: Tx,
  task: Task,
  reference: string,
  changes: Changes,
): { item: Omit<Item, "task"> } {
  refuseIfEnded(task);
  const before = onlyMatch(
    reference,
    listItems(tx, task.id).filter(({ id }) => id === reference),
    {
      noun: "item",
      code: "not_found",
      advice: phrase`\`list_items\` gives their ids.`,
      describe: ({ id }) => id,
    },
  );
  const isReopened = before.status === "done" && (changes.status ?? "done") !== "done";
  const verification = changes.verification && {
    ...changes.verification,
    summary: redact(changes.verification.summary),
    method: redact(changes.verification.method),
  };
  const title = changes.title && redact(changes.title);
  // What proved it done before it was reopened proves nothing now.
  const item = items.update(tx, before, {
    ...changes,
    title,
    verification: verification ?? (isReopened ? null : undefined),
  });

  const loop = findLoop(tx, task.id);
  if (item.status === "done" && (changes.status ?? verification) && isLooping(loop))
    checkCompletion(tx, task, item);
  if (isReopened && item.role === "work") reopenFinalization(tx, task);
  if (loop && RANK[item.status] > RANK[before.status])
    changeLoop(tx, task.id, { idle_launches: 0 });
  if (item.status === "done" && before.status !== "done" && task.session !== null)
    updateSession(tx, task.session, { idle_turns: 0 });
  return { item: describeItem(item) };
}

const create = handler(operations.createItem, {
  target: ownTaskTarget,
  run(tx, task, { task: _, ...fields }) {
    refuseIfEnded(task);
    return { item: describeItem(addItem(tx, task, fields)) };
  },
});

const update = handler(operations.updateItem, {
  target: ownTaskTarget,
  run(tx, task, { task: _, item_id, ...changes }) {
    if (Object.keys(changes).length === 0)
      throw invalid(
        phrase`Give at least one of \`title\`, \`status\`, \`is_acceptance_criterion\` and \`verification\`.`,
      );
    return changeItem(tx, task, item_id, changes);
  },
});

const markDone = handler(operations.markItemDone, {
  target: ownTaskTarget,
  run: (tx, task, { item_id, verification }) =>
    changeItem(tx, task, item_id, { status: "done", verification }),
});

export const itemHandlers = [create, update, markDone];
