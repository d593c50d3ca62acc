import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { table } from "../../../storage/table.ts";
import { askHost } from "../../core/machines/index.ts";
import { policyOf, type Project, projectTarget } from "../../core/projects/index.ts";
import { getTask, isOpen, type Task } from "../../core/tasks/index.ts";
import { askTracker, findIssueTask, trackerNeeds, trackerOf } from "../../core/work/index.ts";
import {
  checkLimit,
  handler,
  HAS_ID_PREFIX,
  idPrefix,
  inSight,
  invalid,
  OK,
  oneLine,
  onlyMatch,
  type Target,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";

export interface Card {
  readonly seq: number;
  readonly id: string;
  readonly project: string;
  readonly title: string;
  readonly body: string;
  readonly parent: string | null;
  /** The issue that it was imported from. */
  readonly reference: string | null;
  readonly is_issue_closed: boolean;
  readonly task: string | null;
  readonly stack: string | null;
  /** Its row stays, so that its issue is never imported again. */
  readonly is_removed: boolean;
}

export const cards = table<Card, "seq">("cards", {
  key: ["seq"],
  flags: ["is_issue_closed", "is_removed"],
});

export const stacks = table<
  { id: string; project: string; is_landing: boolean; created_at: number },
  "id"
>("stacks", {
  key: ["id"],
  flags: ["is_landing"],
});

export function listCards(tx: Tx, project: string): Card[] {
  return cards.list(tx, "WHERE project = ? AND NOT is_removed ORDER BY seq", project);
}

/** A card whose task was dropped or failed is open again. */
export function stateOf(tx: Tx, card: Card): "open" | "running" | "done" {
  const task = card.task === null ? undefined : getTask(tx, card.task);
  if (task && isOpen(task)) return "running";
  return task?.state === "merged" || task?.state === "done" ? "done" : "open";
}

function describeCard(tx: Tx, card: Card) {
  const { id, title, body, parent, reference, task } = card;
  const issue = reference?.startsWith("#") ? Number(reference.slice(1)) : null;
  return { id, title, body, parent, issue, reference, task, state: stateOf(tx, card) };
}

function requireCard(tx: Tx, reference: string, project: string | null): Card {
  const clause = `WHERE (${HAS_ID_PREFIX} OR title = ?2) AND NOT is_removed AND (?3 IS NULL OR project = ?3) AND ${inSight(tx)} LIMIT 11`;
  return onlyMatch(reference, cards.list(tx, clause, idPrefix(reference), reference, project), {
    noun: "card",
    code: "not_found",
    advice: phrase`\`list_cards\` shows a project's board.`,
    describe: ({ id, title }) => `${title} (${id})`,
  });
}

function cardTarget(tx: Tx, input: { card: string }): Target<Card> {
  const value = requireCard(tx, input.card, null);
  return { value, project: value.project };
}

function addToBoard(
  tx: Tx,
  project: Project,
  card: Pick<Card, "title" | "body" | "parent" | "reference">,
): Card {
  checkLimit(
    "open_cards",
    cards.count(tx, "WHERE project = ? AND NOT is_removed AND task IS NULL", project.id),
    "Run or remove some.",
  );
  return cards.append(tx, {
    ...card,
    id: tx.newId(),
    project: project.id,
    is_issue_closed: false,
    task: null,
    stack: null,
    is_removed: false,
  });
}

function refuseCycle(tx: Tx, card: Card, parent: Card): void {
  const board = listCards(tx, card.project);
  const path = [card];
  for (
    let above: Card | undefined = parent;
    above;
    above = board.find(({ id }) => id === path.at(-1)?.parent)
  ) {
    path.push(above);
    if (above.id === card.id)
      throw new Refusal(
        "cycle",
        `That would make a cycle: ${path.map(({ title }) => title).join(" → ")}.`,
      );
  }
}

const add = handler(operations.addCard, {
  target: projectTarget,
  run(tx, project, { title, body = "", parent }) {
    const parentId = parent === undefined ? null : requireCard(tx, parent, project.id).id;
    return {
      card: describeCard(
        tx,
        addToBoard(tx, project, { title, body, parent: parentId, reference: null }),
      ),
    };
  },
});

const update = handler(operations.updateCard, {
  target: cardTarget,
  run(tx, card, { title, body, ...input }) {
    if (stateOf(tx, card) !== "open")
      throw wrongState(phrase`${card.title} has started. Send its task a \`scope_change\`.`);
    const parent = input.parent ? requireCard(tx, input.parent, card.project) : undefined;
    if (parent) refuseCycle(tx, card, parent);
    return {
      card: describeCard(
        tx,
        cards.update(tx, card, { title, body, parent: input.parent === null ? null : parent?.id }),
      ),
    };
  },
});

const remove = handler(operations.removeCard, {
  target: cardTarget,
  run(tx, card) {
    if (stateOf(tx, card) === "running")
      throw wrongState(phrase`${card.title} is running. \`drop\` its task first.`);
    cards.update(tx, card, { is_removed: true });
    for (const child of listCards(tx, card.project))
      if (child.parent === card.id) cards.update(tx, child, { parent: card.parent });
    return OK;
  },
});

const list = handler(operations.listCards, {
  target: projectTarget,
  run: (tx, { id }) => ({
    cards: listCards(tx, id).map((card) => describeCard(tx, card)),
    stacks: stacks
      .list(tx, "WHERE project = ? ORDER BY created_at DESC LIMIT 20", id)
      .map((stack) => stack.id),
  }),
});

const importCards = handler(operations.importCards, {
  target: projectTarget,
  run(tx, project, { label }) {
    const { forge, linear_team, issue_label } = policyOf(project);
    if (!forge && linear_team === null)
      throw invalid(
        phrase`${project.name} has no forge or Linear team to import issues from. Use \`add_card\`.`,
      );
    if (label.toLowerCase() === issue_label?.toLowerCase())
      throw invalid(
        `Issues with the label ${label} become tasks by themselves. Import another label.`,
      );
    const result = askHost(tx, {
      kind: "issue",
      key: `${project.id} issues ${label}`,
      needs: trackerNeeds(project),
      spec: () => ({ ...trackerOf(project), request: { action: "list" as const, label } }),
    });
    if ("pending" in result) return result;

    const added = (result.issues ?? []).flatMap(({ reference, title, body }) => {
      if (cards.find(tx, "WHERE project = ? AND reference = ?", project.id, reference)) return [];
      if (findIssueTask(tx, project.id, reference)) return [];
      return addToBoard(tx, project, {
        title: oneLine(title, 80) || `Issue ${reference}`,
        body,
        parent: null,
        reference,
      });
    });
    return { cards: added.map((card) => describeCard(tx, card)) };
  },
});

export function closeIssueOf(tx: Tx, task: Task): void {
  const card = cards.find(tx, "WHERE task = ? AND NOT is_issue_closed", task.id);
  if (card?.reference && askTracker(tx, task, { action: "close", reference: card.reference }))
    cards.update(tx, card, { is_issue_closed: true });
}

export const cardHandlers = [add, update, remove, list, importCards];
