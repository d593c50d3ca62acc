// Which candidates of a line should be under test. All of it is pure.
import { LIMITS } from "../../../contract/limits.ts";
import type { Line } from "./store.ts";

/** A task that has passed its gates and may merge. */
export interface Ready {
  readonly id: string;
  /** Tasks share a candidate only if they would be merged and tested in the same way. */
  readonly trainKind: string;
  readonly mustGoAlone: boolean;
}

export interface Candidate {
  readonly tasks: readonly string[];
  readonly skipped: readonly string[];
  /** A `doubted` one has failed once, and a `failed` one for sure. */
  readonly state: "building" | "testing" | "doubted" | "failed";
  /** Its result is due at any moment. */
  readonly isEnding?: boolean;
}

export interface LineFacts<Open extends Candidate> extends Pick<Line, "suspects" | "accused"> {
  /** Oldest first. While the base is red, only those that would mend it. */
  readonly ready: readonly Ready[];
  readonly candidates: readonly Open[];
  /** How many more may merge. */
  readonly allowance: number;
  /** How many checks the line may run at once. */
  readonly width: number;
  /** The suspect that a failure points to most, if it points to one. */
  readonly likeliest: (suspects: readonly string[]) => string | undefined;
}

/** An open candidate whose check should run, or the tasks of a new one. */
type Wanted<Open> = { readonly open: Open } | { readonly tasks: readonly string[] };

export interface LinePlan<Open> extends Pick<Line, "suspects" | "accused"> {
  /** Only the first is sure to be needed. */
  readonly wanted: readonly Wanted<Open>[];
}

const hasFailed = ({ state }: Candidate) => state === "doubted" || state === "failed";
const shortestFirst = (a: Candidate, b: Candidate) => a.tasks.length - b.tasks.length;
const holdsAll = (tasks: readonly string[], some: readonly string[]) =>
  some.every((id) => tasks.includes(id));

export function startsWith(tasks: readonly string[], first: readonly string[]): boolean {
  return first.every((id, index) => tasks[index] === id);
}

export function planLine<Open extends Candidate>(facts: LineFacts<Open>): LinePlan<Open> {
  const { accused, suspects, rest } = sortOut(facts);
  const alone = accused.map((id): Wanted<Open> => {
    const open = facts.candidates.find(({ tasks }) => tasks.length === 1 && tasks[0] === id);
    return open ? { open } : { tasks: [id] };
  });
  const others = {
    ...facts,
    candidates: rest,
    ready: facts.ready.filter(({ id }) => !accused.includes(id)),
    width: facts.width - alone.length,
  };
  const wanted = [
    ...alone,
    ...(suspects.length > 0 ? findCulprit(others, suspects) : extendTrain(others)),
  ];
  const isAllowed = (each: Wanted<Open>, index: number) =>
    "open" in each || (index < facts.width && each.tasks.length <= facts.allowance);
  return { accused, suspects, wanted: wanted.filter(isAllowed) };
}

/** The fewest tasks that fail together are the suspects. A last one is accused, which frees the rest. */
function sortOut<Open extends Candidate>({ ready, candidates, ...known }: LineFacts<Open>) {
  const isReady = (id: string) => ready.some((task) => task.id === id);
  const failures = [
    ...candidates.filter(hasFailed).map(({ tasks }) => tasks),
    known.suspects.filter(isReady),
  ];
  const accused = [
    ...new Set([
      ...known.accused.filter(isReady),
      ...failures.filter(({ length }) => length === 1).flat(),
    ]),
  ];
  const isClear = (tasks: readonly string[]) => !tasks.some((id) => accused.includes(id));
  const [suspects = []] = failures
    .filter((tasks) => tasks.length > 0 && isClear(tasks))
    .sort((a, b) => a.length - b.length);
  return {
    accused,
    suspects,
    rest: candidates.filter(({ tasks }) => isClear(tasks)).sort(shortestFirst),
  };
}

/** Those of `ready` that can join `ahead` in one candidate. */
function listJoining(
  { ready, allowance }: LineFacts<Candidate>,
  ahead: readonly string[],
): string[] {
  const waiting = ready.filter(({ id }) => !ahead.includes(id));
  const first = ahead.length > 0 ? ready.find(({ id }) => id === ahead[0]) : waiting[0];
  // One of another kind gets its turn once the train ahead of it has landed.
  if (!first || waiting[0]?.trainKind !== first.trainKind) return [];
  const room = Math.min(first.mustGoAlone ? 1 : LIMITS.train_tasks, allowance) - ahead.length;
  return waiting
    .filter(({ trainKind }) => trainKind === first.trainKind)
    .slice(0, Math.max(0, room))
    .map(({ id }) => id);
}

/** Tasks that have become ready are tested on top of those ahead of them. */
function extendTrain<Open extends Candidate>(facts: LineFacts<Open>): Wanted<Open>[] {
  const { tasks = [], skipped = [] } = facts.candidates.at(-1) ?? {};
  const ahead = facts.candidates.filter((each) => startsWith(tasks, each.tasks));
  const joining = listJoining(facts, tasks);
  // Those that arrive during a build share the next one.
  const isDue = !holdsAll(skipped, joining) && !ahead.some(({ state }) => state === "building");
  return [
    ...ahead.map((open) => ({ open })),
    ...(isDue ? [{ tasks: [...tasks, ...joining] }] : []),
  ];
}

/**
 * Tests shorter trains of the suspects side by side, and the whole train without one of them. It adds
 * none while results are due, since each would make some of those obsolete.
 */
function findCulprit<Open extends Candidate>(
  facts: LineFacts<Open>,
  suspects: readonly string[],
): Wanted<Open>[] {
  const { candidates, width, allowance } = facts;
  const useful = candidates.filter((each) => !hasFailed(each) && !holdsAll(each.tasks, suspects));
  const doubted = candidates.filter(
    ({ state, tasks }) => width > 2 && state === "doubted" && tasks === suspects,
  );
  const running = [...useful, ...doubted].map((open) => ({ open }));
  const shorter = useful.filter(({ tasks }) => holdsAll(suspects, tasks));
  const room = width - running.length;
  if (room <= 0 || shorter.some(({ state, isEnding }) => state === "building" || isEnding))
    return running;

  const ahead = shorter.at(-1)?.tasks ?? [];
  const untested = suspects.filter((id) => !ahead.includes(id));
  const omitting = (
    suspects.length > allowance ? [] : chooseOmissions(facts, suspects, untested, room)
  ).map((id) => [...suspects.filter((other) => other !== id), ...listJoining(facts, suspects)]);
  const cuts = cutEvenly(untested, room - omitting.length, allowance - ahead.length).map(
    (tasks) => [...ahead, ...tasks],
  );
  const fresh = [
    ...cuts,
    ...omitting.filter((tasks) => ![ahead, ...cuts].some((each) => String(each) === String(tasks))),
  ]
    .slice(0, room)
    .map((tasks) => ({ tasks }));
  return useful.length > 0 ? [...running, ...fresh] : [...fresh, ...running];
}

/** Each of the untested if there is room for all, or else the likeliest. None is left out twice. */
function chooseOmissions(
  { candidates, likeliest }: LineFacts<Candidate>,
  suspects: readonly string[],
  untested: readonly string[],
  room: number,
): string[] {
  const isUntried = (id: string) =>
    !candidates.some(
      ({ tasks, skipped }) => !tasks.includes(id) && holdsAll([id, ...tasks, ...skipped], suspects),
    );
  if (room >= 2 * untested.length - 1) return untested.filter(isUntried);
  const chosen = likeliest(suspects);
  return chosen !== undefined && isUntried(chosen) ? [chosen] : [];
}

/** Up to `count` beginnings of the tasks, evenly spaced. The one nearest to a half comes first. */
function cutEvenly(tasks: readonly string[], count: number, longest: number): string[][] {
  const parts = Math.min(count + 1, tasks.length);
  const lengths = Array.from({ length: parts - 1 }, (_, index) =>
    Math.min(longest, Math.ceil(((index + 1) * tasks.length) / parts)),
  );
  const offCentre = (length: number) => Math.abs(length - tasks.length / 2);
  return [...new Set(lengths)]
    .filter((length) => length > 0)
    .sort((a, b) => offCentre(a) - offCentre(b))
    .map((length) => tasks.slice(0, length));
}
