import type { Hold, HoldKind } from "../../../contract/holds.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { table } from "../../../storage/table.ts";
import { listed, type Tx } from "../../kernel/index.ts";
import { type Ask, findTaskAsk, keyToAskAgain, raiseAsk, withdrawAsk } from "../asks/index.ts";
import { getProject } from "../projects/index.ts";
import { getTask, isOpen, nameWithin, shownName, type Task, tasks } from "../tasks/index.ts";
import { outcomeOf } from "./outcomes.ts";

/** One task's wait for another. Of a task's `any_ended` edges, one being met is enough. */
interface Edge {
  readonly task: string;
  readonly needs: string;
  readonly until: "submitted" | "merged" | "ended" | "any_ended";
  /** It branches from the other's head, and lands only after it. */
  readonly is_stacked: boolean;
}

const edges = table<Edge, "task" | "needs">("edges", {
  key: ["task", "needs"],
  flags: ["is_stacked"],
  isCached: true,
});

export function listSeries(tx: Tx, series: string): Task[] {
  return tasks.list(tx, "WHERE series = ? ORDER BY seq", series);
}

export function listEdges(tx: Tx, task: string): Edge[] {
  return edges.list(tx, "WHERE task = ?", task);
}

export function listDependants(tx: Tx, task: string): Edge[] {
  return edges.list(tx, "WHERE needs = ?", task);
}

export function touchDependants(tx: Tx, task: Task): void {
  for (const edge of listDependants(tx, task.id)) tx.touch("task", edge.task);
}

export function findStackParent(tx: Tx, task: Task): Task | undefined {
  const edge =
    task.series === null ? undefined : edges.find(tx, "WHERE task = ? AND is_stacked", task.id);
  return edge && getTask(tx, edge.needs);
}

export function addEdge(tx: Tx, edge: Omit<Edge, "is_stacked"> & Partial<Edge>): void {
  const path = findPath(tx, edge.needs, edge.task);
  if (path) {
    const names = [edge.task, ...path].map((id) => shownName(tx, getTask(tx, id)));
    throw new Refusal(
      "cycle",
      `That would make a cycle: ${names.join(" → ")}. Remove one of these needs.`,
    );
  }
  edges.put(tx, { is_stacked: false, ...edge });
  tx.touch("task", edge.task);
}

export function removeEdge(tx: Tx, edge: Pick<Edge, "task" | "needs">): void {
  edges.delete(tx, edge);
  tx.touch("task", edge.task);
}

/** Says whether they differ from those that it had. */
export function replaceNeeds(tx: Tx, task: Task, needs: readonly Task[]): boolean {
  const removed = edges.remove(tx, "WHERE task = ? AND until = 'merged'", task.id);
  const wanted = new Set(needs.map(({ id }) => id));
  for (const id of wanted) addEdge(tx, { task: task.id, needs: id, until: "merged" });
  for (const edge of removed) withdrawNeedlessAsk(tx, edge.needs);
  return removed.length !== wanted.size || removed.some((edge) => !wanted.has(edge.needs));
}

/** The merged tasks whose change must be on its base for it to build on. */
export function listMergedNeeds(tx: Tx, task: Task): Task[] {
  const base = task.base ?? getProject(tx, task.project).base;
  return listEdges(tx, task.id)
    .filter(({ until }) => until === "merged")
    .map(({ needs }) => getTask(tx, needs))
    .filter(
      (needed) =>
        needed.state === "merged" && needed.project === task.project && needed.base === base,
    );
}

export function waitsFor(tx: Tx, task: string, other: string): boolean {
  return findPath(tx, task, other) !== undefined;
}

/** Walks up from `to`, which for a new task ends at once: nothing needs it yet. */
function findPath(tx: Tx, from: string, to: string): string[] | undefined {
  const paths = new Map([[to, [to]]]);
  for (const [id, path] of paths) {
    if (id === from) return path;
    for (const { task } of listDependants(tx, id))
      if (!paths.has(task)) paths.set(task, [task, ...path]);
  }
  return undefined;
}

function isMet(tx: Tx, edge: Edge, needed: Task): boolean {
  if (outcomeOf(tx, needed).is_redundant) return true;
  if (needed.state === "merged" || (needed.kind === "milestone" && needed.state === "done"))
    return true;
  if (edge.until === "submitted") return isOpen(needed) && needed.published !== null;
  return edge.until !== "merged" && !isOpen(needed);
}

function listUnmet(tx: Tx, task: Task): { edge: Edge; needed: Task }[] {
  const all = listEdges(tx, task.id).map((edge) => ({ edge, needed: getTask(tx, edge.needs) }));
  const isAnyMet = all.some(
    ({ edge, needed }) => edge.until === "any_ended" && isMet(tx, edge, needed),
  );
  return all.filter(({ edge, needed }) => {
    if (edge.until === "any_ended" && isAnyMet) return false;
    if (task.haste === "forced" && edge.until.endsWith("ended")) return false;
    return !isMet(tx, edge, needed);
  });
}

export function edgeHolds(tx: Tx, task: Task): Hold[] {
  const unmet = listUnmet(tx, task);
  const names = (matches: (edge: Edge, needed: Task) => boolean) =>
    unmet
      .filter(({ edge, needed }) => matches(edge, needed))
      .map(({ needed }) => shownName(tx, needed));

  const lost = unmet.filter(({ needed }) => !isOpen(needed));
  const waits: [HoldKind, string[], string][] = [
    ["needs", names((edge, needed) => edge.until === "merged" && isOpen(needed)), "to merge"],
    [
      "needs",
      names((edge, needed) => edge.until === "submitted" && isOpen(needed)),
      "to be submitted",
    ],
    ["after", names((edge) => edge.until === "ended"), "to end"],
    ["after", names((edge) => edge.until === "any_ended"), "(any one of them) to end"],
  ];
  return [
    ...lost.slice(0, 5).map(
      ({ needed }): Hold => ({
        kind: "needs",
        reason: `It needs ${shownName(tx, needed)}, which ended ${needed.state}, not merged.`,
      }),
    ),
    ...waits.flatMap(([kind, waited, what]) =>
      waited.length === 0 ? [] : { kind, reason: `Waiting for ${listed(waited)} ${what}.` },
    ),
  ];
}

/** What it waits for in vain, since those tasks have ended unmerged. */
export function listLostNeeds(tx: Tx, task: Task): Task[] {
  return listUnmet(tx, task).flatMap(({ needed }) => (isOpen(needed) ? [] : needed));
}

/** A prerequisite that ended unmerged raises one ask, however many tasks it holds. */
export function askAboutLostNeeds(tx: Tx, task: Task): void {
  if (task.request.part_of === "batch") return;
  // An answer is about the tasks that were held then, and not about one that came later.
  const leavesItHeld = ({ answer, subject }: Ask) =>
    answer === "decline" && (subject?.includes(task.id) ?? true);
  for (const needed of listLostNeeds(tx, task)) {
    const held = listHeldBy(tx, needed);
    const names = held.map((each) => nameWithin(tx, needed.project, each));
    raiseAsk(tx, {
      key: keyToAskAgain(tx, `dependency:${needed.id}:${needed.ended_at}`, leavesItHeld),
      kind: "dependency",
      task: needed.id,
      subject: held.map(({ id }) => id).join(" "),
      title: `${needed.name} ended ${needed.state}, and other tasks need it`,
      detail: `Held: ${listed(names, 20)}.\nApprove to start them without it. Decline to leave them held, and then resurrect it or drop them.`,
    });
  }
}

function listHeldBy(tx: Tx, needed: Task): Task[] {
  return listDependants(tx, needed.id)
    .filter((edge) => !isMet(tx, edge, needed))
    .map((edge) => getTask(tx, edge.task))
    .filter((task) => task.state === "queued");
}

export function withdrawNeedlessAsk(tx: Tx, needs: string): void {
  const needed = getTask(tx, needs);
  const ask = isOpen(needed) ? undefined : findTaskAsk(tx, needs, "dependency");
  if (ask && listHeldBy(tx, needed).length === 0) withdrawAsk(tx, ask);
}

export function answerDependencyAsk(tx: Tx, ask: Ask): void {
  if (ask.answer !== "approve" || ask.task === null) return;
  for (const edge of edges.remove(tx, "WHERE needs = ?", ask.task)) tx.touch("task", edge.task);
}
