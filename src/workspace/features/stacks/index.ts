import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { short } from "../../../contract/words.ts";
import { caseOf, gatesWith, judge, signOff } from "../../core/gates/index.ts";
import { getProject, type Project, projectTarget } from "../../core/projects/index.ts";
import {
  getTask,
  isOpen,
  isSubmitted,
  type Task,
  type TaskRequest,
} from "../../core/tasks/index.ts";
import {
  addEdge,
  addTask,
  admitStart,
  describeTask,
  findIssueTask,
  findStackParent,
  listSeries,
  promptForIssue,
} from "../../core/work/index.ts";
import {
  handler,
  HAS_ID_PREFIX,
  idPrefix,
  inSight,
  listed,
  onlyMatch,
  paragraphs,
  type Target,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";
import {
  type Card,
  cardHandlers,
  cards,
  closeIssueOf,
  listCards,
  stacks,
  stateOf,
} from "./cards.ts";
import { restack } from "./restack.ts";

export * from "./restack.ts";

interface Item {
  readonly card: Card;
  readonly depth: number;
}

/** Parents before their children. A card whose parent is not among them is a root. */
function asTree(chosen: readonly Card[]): Item[] {
  const below = (parent: Card, depth: number): Item[] => [
    { card: parent, depth },
    ...chosen
      .filter((card) => card.parent === parent.id)
      .flatMap((child) => below(child, depth + 1)),
  ];
  return chosen
    .filter((card) => !chosen.some(({ id }) => id === card.parent))
    .flatMap((root) => below(root, 0));
}

function describeStack(tx: Tx, project: Project, id: string | null, chosen: readonly Card[]) {
  const items = asTree(chosen).map(({ card, depth }) => ({
    card: card.id,
    title: card.title,
    parent: depth === 0 ? null : card.parent,
    depth,
    task: id === null || card.task === null ? null : describeTask(tx, getTask(tx, card.task)),
  }));
  const running = stacks.get(tx, id)?.is_landing ? ("landing" as const) : ("running" as const);
  const started = items.some(({ task }) => task?.ended_at === null) ? running : ("ended" as const);
  const merged = items.filter(({ task }) => task?.state === "merged").length;
  return {
    stack: {
      id,
      project: project.name,
      state: id === null ? ("planned" as const) : started,
      items,
      merged,
    },
  };
}

function stackReply(id: string, project: string) {
  return (tx: Tx) =>
    describeStack(
      tx,
      getProject(tx, project),
      id,
      cards.list(tx, "WHERE project = ? AND stack = ? ORDER BY seq", project, id),
    );
}

function stackTarget(tx: Tx, input: { id: string }): Target<{ id: string; project: string }> {
  const value = onlyMatch(
    input.id,
    stacks.list(tx, `WHERE ${HAS_ID_PREFIX} AND ${inSight(tx)}`, idPrefix(input.id)),
    {
      noun: "stack",
      code: "not_found",
      advice: phrase`\`list_cards\` gives the ids of a project's stacks.`,
      describe: ({ id }) => id,
    },
  );
  return { value, project: value.project };
}

function promptFor({ title, body, reference }: Card): string {
  const text = paragraphs(title, body);
  return reference === null ? text : promptForIssue(reference, text);
}

/** Not all who can read the repository can read Linear's issues, or GitLab's confidential ones. */
function mayBePrivate({ policy }: Project, { reference }: Card): boolean {
  return reference !== null && (!reference.startsWith("#") || policy.forge?.kind === "gitlab");
}

const stack = handler(operations.stack, {
  target: (tx, input) => projectTarget(tx, { project: input.target }),
  run(tx, project, { plan_only }) {
    const board = listCards(tx, project.id);
    const running = board.find((card) => stateOf(tx, card) === "running");
    if (running && !plan_only)
      throw wrongState(`The stack ${running.stack} is still running in ${project.name}.`);
    const open = board
      .filter((card) => stateOf(tx, card) === "open")
      .filter(({ reference }) => reference === null || !findIssueTask(tx, project.id, reference));
    if (open.length === 0)
      throw wrongState(
        phrase`${project.name} has no open cards. Use \`add_card\` or \`import_cards\`.`,
      );
    if (plan_only) return describeStack(tx, project, null, open);

    const startedBy = admitStart(tx, `a stack of ${open.length} cards`);
    const id = tx.newId();
    stacks.insert(tx, { id, project: project.id, is_landing: false, created_at: tx.now });
    const taskOfCard = new Map<string | null, string>();
    for (const { card } of asTree(open)) {
      const request: TaskRequest = {
        part_of: "stack",
        card: paragraphs(card.title, card.body),
        card_issue: card.reference ?? undefined,
        description: card.reference === null ? undefined : `For ${card.reference}.`,
      };
      const task = addTask(tx, {
        project,
        name: card.title,
        hasPrivateName: mayBePrivate(project, card),
        prompt: promptFor(card),
        series: id,
        // An approval admits one start, and each card is one.
        startedBy: taskOfCard.size === 0 ? startedBy : undefined,
        request,
      });
      const parent = taskOfCard.get(card.parent);
      if (parent !== undefined)
        addEdge(tx, { task: task.id, needs: parent, until: "submitted", is_stacked: true });
      taskOfCard.set(card.id, task.id);
      cards.update(tx, card, { task: task.id, stack: id });
    }
    return stackReply(id, project.id);
  },
});

const status = handler(operations.stackStatus, {
  target: stackTarget,
  run: (tx, { id, project }) => stackReply(id, project)(tx),
});

function obstacleTo(tx: Tx, task: Task): string | undefined {
  const judged = isSubmitted(task) ? caseOf(tx, task) : undefined;
  if (!judged) return `${task.name} (${task.state})`;
  const open = gatesWith(judge(tx, judged), "fail", "wait", "escalate").filter(
    (gate) => gate !== "stack",
  );
  return open.length > 0 ? `${task.name} (${open.join(", ")})` : undefined;
}

/** Each item is signed off. The `stack` gate then orders them, and each is judged again on its turn. */
const land = handler(operations.land, {
  target: stackTarget,
  run(tx, { id, project }, { shas }) {
    const open = listSeries(tx, id).filter(isOpen);
    if (open.length === 0) throw wrongState("Every item of this stack has ended.");
    const obstacles = open.flatMap((task) => obstacleTo(tx, task) ?? []);
    if (obstacles.length > 0)
      throw new Refusal("gate_not_passed", `Not passing yet: ${listed(obstacles, 10)}.`);
    for (const task of open) {
      const seen = shas?.find((sha) => task.published?.startsWith(sha));
      if (shas && seen === undefined) {
        const message = phrase`${task.name} is now at ${short(task.published ?? "")}, which is not among \`shas\`. Look at it again first.`;
        throw new Refusal("stale_revision", message);
      }
      signOff(tx, task, seen);
    }
    stacks.update(tx, { id }, { is_landing: true });
    return stackReply(id, project);
  },
});

export function reconcileItem(tx: Tx, task: Task): void {
  if (task.request.part_of !== "stack") return;
  if (task.state === "merged") closeIssueOf(tx, task);
  else restack(tx, task);
}

export function releaseParent(tx: Tx, task: Task): void {
  const parent = findStackParent(tx, task);
  if (parent) tx.touch("task", parent.id);
}

export const stackHandlers = [...cardHandlers, stack, status, land];
