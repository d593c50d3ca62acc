// The real workspace and the host's real planning, with a machine whose jobs take simulated time.
import { createHash } from "node:crypto";
import type { Client } from "../src/client/index.ts";
import type { JobResult, SpecOf } from "../src/contract/jobs/index.ts";
import { type Held, planSpare, planStarts, planSync } from "../src/host/sync/plan.ts";
import type { Figure } from "./figure.ts";
import { median, withLocalServer } from "./local-server.ts";
import {
  addPlayedProject,
  createPlayedRemote,
  linkPlayedMachine,
  type PlayedRemote,
} from "./played-machine.ts";

const TASKS = 200;
const SLOTS = 8;
/** All times are in lengths of the check. */
const ARRIVE_OVER = 20;
const GIT_LENGTH = 0.02;
const BAD_EVERY = 20;
const FLAKY_SHARE = 0.02;
const CHECK_MS = 60_000;

/** From 0 to 1, and the same in every run. */
const chanceOf = (label: string) =>
  createHash("sha1").update(label).digest().readUInt32BE() / 2 ** 32;

interface Job extends Held {
  state: Held["state"];
  is_spare?: boolean;
  endsAt?: number;
  result?: JobResult;
}

export async function measureArrivals(program: string): Promise<Figure[]> {
  const [value, floor] = [await playArrivals(program, null), await playArrivals(program, 1)];
  return [
    {
      name: `${TASKS} tasks arriving, some bad: ready until merged, median`,
      unit: "checks",
      value,
      floor,
      at_most: 0.5,
    },
  ];
}

function playArrivals(program: string, max_candidates: number | null): Promise<number> {
  return withLocalServer(program, async (owner) => {
    const remote = createPlayedRemote();
    const link = await linkPlayedMachine(owner, "played", SLOTS);
    await addPlayedProject(owner, link, remote);
    await owner.call("update_project", { project: "bench", merge: "manual", max_candidates });
    const bad = new Set<string>();
    const machine = playMachine(link, remote, bad);

    const arrivals = new Map<string, number>();
    for (let index = 0; index < TASKS; index++) {
      const { task } = await owner.call("start_task", {
        project: "bench",
        prompt: `Task ${index}`,
      });
      arrivals.set(task.id, ARRIVE_OVER * chanceOf(`arrival ${index}`));
      if (index % BAD_EVERY === 0) bad.add(task.id);
    }
    await machine.workUntil(Number.POSITIVE_INFINITY);

    const began = machine.now();
    for (const [task, at] of [...arrivals].sort(([, a], [, b]) => a - b)) {
      await machine.workUntil(began + at);
      await owner.call("arm", { task });
    }
    await machine.workUntil(Number.POSITIVE_INFINITY);
    await requireOutcomes(owner, bad);
    return median(
      [...machine.mergedAt].map(([task, at]) => at - began - (arrivals.get(task) ?? 0)),
    );
  });
}

async function requireOutcomes(owner: Client, bad: ReadonlySet<string>): Promise<void> {
  const { tasks } = await owner.call("list_tasks", { state: "merged", limit: TASKS });
  if (tasks.length !== TASKS - bad.size || tasks.some(({ id }) => bad.has(id)))
    throw new Error(`${tasks.length} tasks merged, and not just the good ones.`);
}

function playMachine(
  link: Awaited<ReturnType<typeof linkPlayedMachine>>,
  remote: PlayedRemote,
  bad: ReadonlySet<string>,
) {
  const mergedAt = new Map<string, number>();
  const doubted = new Set<string>();
  let [now, runs] = [0, 0];
  let held: Job[] = [];

  /** To be fair to a serial queue, it pays for a second run only before it blames a task. */
  function check(spec: SpecOf<"check">): Pick<Job, "endsAt" | "result"> {
    const aboard = remote.aboard.get(spec.commit.sha) ?? [];
    const fails = () =>
      aboard.some((id) => bad.has(id)) ||
      (aboard.length > 0 && chanceOf(`run ${runs++}`) < FLAKY_SHARE);
    const isResumed = doubted.has(spec.commit.sha);
    const failsFirst = fails();
    const is_doubted = failsFirst && spec.is_hasty;
    const isRunTwice = failsFirst && !is_doubted && !isResumed && aboard.length === 1;
    const passed = isRunTwice ? !fails() : !failsFirst;
    if (is_doubted) doubted.add(spec.commit.sha);
    const played = remote.perform(spec);
    const result =
      played?.kind === "check" ? { ...played, passed, is_doubted, duration_ms: CHECK_MS } : played;
    return { endsAt: now + (isRunTwice ? 2 : 1), result };
  }

  function start(job: Job): void {
    const { spec } = job;
    job.state = "running";
    if (spec.kind === "check") Object.assign(job, check(spec));
    else if (spec.kind !== "watch") job.endsAt = now + GIT_LENGTH;
  }

  function finish(job: Job): void {
    Object.assign(job, {
      state: "finished",
      endsAt: undefined,
      result: job.result ?? remote.perform(job.spec),
    });
    if (job.spec.kind === "land")
      for (const { task } of job.spec.passengers) mergedAt.set(task, now);
  }

  async function sync(): Promise<void> {
    const reply = await link.sync(
      held.map(({ id, attempt, state, result }) => ({
        id,
        attempt,
        result: state === "finished" ? result : undefined,
      })),
    );
    const { accept, abandon, forget, steer } = planSync(held, reply);
    held = held.filter((job) => !abandon.includes(job) && !forget.includes(job));
    held.push(...accept.map((job): Job => ({ ...job, state: "waiting" })));
    for (const { job, assignment } of steer) job.is_spare = assignment.is_spare;
    const spare = planSpare(held, SLOTS);
    for (const job of spare.stop) Object.assign(job, { state: "waiting", endsAt: undefined });
    [...planStarts(held, SLOTS), ...spare.start].forEach(start);
  }

  /** With no end given, it stops when it has nothing left to do. */
  async function workUntil(end: number): Promise<void> {
    for (;;) {
      await sync();
      // What a result sets off is offered in the next sync.
      await sync();
      const next = Math.min(end, ...held.flatMap(({ endsAt }) => endsAt ?? []));
      if (Number.isFinite(next)) now = next;
      if (next === end) return;
      held.filter(({ endsAt }) => endsAt !== undefined && endsAt <= now).forEach(finish);
    }
  }
  return { workUntil, mergedAt, now: () => now };
}
