import type { Hold } from "../../../contract/holds.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { plural } from "../../../contract/words.ts";
import { getProject } from "../../core/projects/index.ts";
import {
  attachToMessage,
  getSession,
  listTaskFiles,
  type Session,
  SLUICE,
} from "../../core/sessions/index.ts";
import { baseOf, getTask, type Task } from "../../core/tasks/index.ts";
import {
  addEdge,
  addTask,
  endTask,
  listEdges,
  promptOf,
  scopeChangesOf,
} from "../../core/work/index.ts";
import {
  assertFound,
  clip,
  invalid,
  paragraphs,
  type Tx,
  untrusted,
  wrongState,
} from "../../kernel/index.ts";
import { findPlan, type Piece, type Plan, plans } from "./store.ts";

export function refuseBadNeeds(pieces: readonly Piece[]): void {
  const visit = (piece: Piece, path: number[], done: Set<number>): void => {
    if (path.includes(piece.number)) {
      throw new Refusal(
        "cycle",
        `The pieces need each other in a cycle: ${[...path.slice(path.indexOf(piece.number)), piece.number].join(" → ")}.`,
      );
    }
    if (done.has(piece.number)) return;
    for (const number of piece.needs) {
      const needed = pieces.find((each) => each.number === number);
      if (!needed) throw invalid(`Piece ${piece.number} needs piece ${number}, and there is none.`);
      visit(needed, [...path, piece.number], done);
    }
    done.add(piece.number);
  };
  const done = new Set<number>();
  for (const piece of pieces) visit(piece, [], done);
}

/** What `parts` need, with each dropped piece replaced by what that one needed. */
function needsPast(
  drop: readonly number[],
  parts: readonly Piece[],
  all: readonly Piece[],
): number[] {
  const needs = new Set(parts.flatMap((part) => part.needs));
  // A set's iterator visits what is added meanwhile.
  for (const needed of needs) {
    const dropped = all.find(({ number }) => number === needed && drop.includes(number));
    for (const further of dropped?.needs ?? []) needs.add(further);
  }
  return [...needs].filter((number) => !drop.includes(number));
}

/** Joins some pieces into the first of them, and removes others. What needed them follows. */
export function editPieces(
  pieces: readonly Piece[],
  merge: readonly number[],
  drop: readonly number[],
): Piece[] {
  for (const number of [...merge, ...drop]) {
    const piece = pieces.find((each) => each.number === number);
    if (!piece)
      throw invalid(
        phrase`The plan has no piece ${number}. Call with neither \`merge\` nor \`drop\` to list them.`,
      );
    if (piece.task !== null)
      throw wrongState(phrase`Piece ${number} has started. Use \`drop\` on its task.`);
  }
  if (merge.some((number) => drop.includes(number)))
    throw invalid("A piece cannot be both merged and dropped.");

  const joined = pieces.filter(({ number }) => merge.includes(number));
  const into = joined[0]?.number;
  const renumber = (number: number) =>
    into !== undefined && merge.includes(number) ? into : number;
  const edited = pieces
    .filter(({ number }) => !drop.includes(number) && renumber(number) === number)
    .map((piece) => {
      const parts = piece.number === into ? joined : [piece];
      const needs = needsPast(drop, parts, pieces)
        .map(renumber)
        .filter((number) => number !== piece.number);
      const prompt = paragraphs(...parts.map((part) => part.prompt));
      return {
        ...piece,
        prompt,
        needs: [...new Set(needs)],
        after_deploy: parts.some((part) => part.after_deploy),
      };
    });
  refuseBadNeeds(edited);
  return edited;
}

/** A piece has the rights of the task that it came from. Grooming only borrows the `plan` mode. */
function termsOf({ access, permission_mode, reasoning_effort }: Session) {
  const isGrooming = access === "worker" && permission_mode === "plan";
  return {
    permission_mode: isGrooming ? undefined : permission_mode,
    reasoning_effort: reasoning_effort ?? undefined,
  };
}

function addPiece(tx: Tx, parent: Task, plan: Plan, piece: Piece): string {
  const { scope, runs_on } = parent.request;
  const whole = paragraphs(
    clip(promptOf(tx, parent), 60_000),
    scopeChangesOf(tx, parent),
    plan.plan,
  );
  const { id, session } = addTask(tx, {
    project: getProject(tx, parent.project),
    name: piece.name,
    hasPrivateName: true,
    base: baseOf(parent),
    priority: parent.priority,
    armedBy: parent.armed_by ?? undefined,
    startedBy: parent.started_by,
    requestedBy: parent.requested_by,
    author: SLUICE,
    ...termsOf(getSession(tx, assertFound(parent.session, "a worker"))),
    model: parent.model,
    isDisarmed: parent.is_disarmed,
    request: { scope, runs_on },
    prompt: paragraphs(
      piece.prompt,
      `This is one piece of a larger plan. Do only this piece. For background:\n${untrusted("plan", whole)}`,
    ),
  });
  attachToMessage(tx, assertFound(session, "its worker"), listTaskFiles(tx, parent.id));
  return id;
}

function addDeploy(tx: Tx, parent: Task, piece: Piece): string {
  const name = clip(`Deploy before ${piece.name}`, 80);
  return addTask(tx, {
    project: getProject(tx, parent.project),
    name,
    prompt: name,
    kind: "milestone",
    requestedBy: parent.requested_by,
  }).id;
}

/** Each piece becomes a task once those that it needs have merged, and been deployed if it says so. */
export function advancePieces(tx: Tx, parent: Task, plan: Plan): void {
  const awaited = new Set(listEdges(tx, parent.id).map(({ needs }) => needs));
  // The owner can excuse a task that ended unmerged, which removes its edge.
  const isOver = (id: string | null | undefined, state: Task["state"]) =>
    Boolean(id) && (!awaited.has(id ?? "") || getTask(tx, id ?? "").state === state);
  const hasMerged = (number: number) =>
    isOver(plan.pieces.find((each) => each.number === number)?.task, "merged");
  const awaiting = (id: string) => {
    addEdge(tx, { task: parent.id, needs: id, until: "merged" });
    return id;
  };

  const pieces = plan.pieces.map((piece) => {
    if (piece.task !== null || !piece.needs.every(hasMerged)) return piece;
    if (piece.after_deploy && piece.deploy === undefined)
      return { ...piece, deploy: awaiting(addDeploy(tx, parent, piece)) };
    if (piece.after_deploy && !isOver(piece.deploy, "done")) return piece;
    return { ...piece, task: awaiting(addPiece(tx, parent, plan, piece)) };
  });
  plans.update(tx, plan, { pieces });
  if (plan.pieces.every(({ number }) => hasMerged(number)))
    endTask(tx, parent, "done", `Its plan merged as ${plural(pieces.length, "piece")}.`);
}

export function piecesHold(tx: Tx, task: Task): Hold | undefined {
  const plan = task.kind === "milestone" ? findPlan(tx, task.id) : undefined;
  return (
    plan && {
      kind: "plan",
      reason: `It was split into ${plural(plan.pieces.length, "piece")}, and ends when they have merged.`,
    }
  );
}
