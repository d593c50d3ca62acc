import { expect, test } from "vitest";
import { planStarts, planSync } from "../../src/host/sync/plan.ts";

const launch = (task: string, more = {}) => ({
  kind: "launch",
  role: "worker",
  place: { kind: "worktree", task },
  ...more,
});
const held = (id: string, state: string, spec: object = launch(id), more = {}) => ({
  id,
  attempt: 1,
  state,
  spec,
  ...more,
});
const reply = (jobs: object[], is_stale = false) => ({
  protocol: 1,
  sequence: 1,
  is_stale,
  jobs,
  lingering: [],
});
const ids = (jobs: readonly { id: string }[]) => jobs.map(({ id }) => id).join(" ");

test("a reply starts what is missing, stops what is extra and forgets what it acknowledges", () => {
  const jobs = [
    held("extra", "running"),
    held("acked", "finished"),
    held("unacked", "finished"),
    held("told", "running"),
  ];
  const wanted = [
    { id: "unacked", attempt: 1 },
    { id: "told", attempt: 1, stop: "now" },
    { id: "extra", attempt: 2, spec: launch("extra") },
  ];
  const plan = planSync(jobs, reply(wanted));
  expect(
    [plan.accept, plan.abandon, plan.forget, plan.steer.map(({ job }) => job)].map(ids),
  ).toEqual(["extra", "extra", "acked", "told"]);
  expect(Object.values(planSync(jobs, reply([], true))).flat()).toEqual([]);
});

test("reviews and urgent checks go first, and each pool has its own slots", () => {
  const jobs = [
    held("worker", "waiting"),
    held("check", "waiting", { kind: "check", is_urgent: false }),
    held("review", "waiting", {
      kind: "launch",
      role: "reviewer",
      session: "r",
      place: { kind: "checkout" },
    }),
    held("candidate", "waiting", { kind: "check", is_urgent: true }),
    held("land", "waiting", { kind: "land" }),
  ];
  expect(ids(planStarts(jobs, 1))).toBe("review candidate land");
});

test("worktrees are tidied one at a time, and on a full machine only once many wait", () => {
  const jobs = ["a", "b"].map((task) => held(task, "waiting", { kind: "clean", task }));
  expect(ids(planStarts(jobs, 8))).toBe("a");
  const pile = "cdefghi".split("").map((task) => held(task, "waiting", { kind: "clean", task }));
  const busy = held("busy", "running");
  expect([jobs, [...jobs, ...pile]].map((each) => ids(planStarts([busy, ...each], 1)))).toEqual([
    "",
    "a",
  ]);
});

test("only an urgent or a stopped launch passes a full machine", () => {
  const jobs = [
    held("busy", "abandoned"),
    held("plain", "waiting"),
    held("urgent", "waiting", launch("urgent", { is_urgent: true })),
    held("stopped", "waiting", undefined, { stop: "now" }),
  ];
  expect(ids(planStarts(jobs, 1))).toBe("urgent stopped");
});

test("jobs on one worktree keep their order, even behind one that waits for a slot", () => {
  const clean = held("clean", "waiting", { kind: "clean", task: "t" });
  expect(planStarts([held("old", "abandoned", launch("t")), clean], 4)).toEqual([]);
  expect(planStarts([held("queued", "waiting", launch("t")), clean], 0)).toEqual([]);
  expect(planStarts([held("done", "finished", launch("t")), clean], 0)).toEqual([clean]);
});
