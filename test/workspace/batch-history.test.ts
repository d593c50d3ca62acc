import { expect, test } from "vitest";
import { AGENTS } from "./agents.ts";
import { putPackets } from "./packets.ts";
import { inWorld } from "./world.ts";

/** Finishes every packet but B-1. */
function good(turn) {
  const [id] = turn.name.split(" ");
  if (id === "B-1") return AGENTS.crashing();
  if (id.startsWith("A-")) turn.files[`tasks/${id}/.DONE`] = "";
  return AGENTS.good(turn);
}

const OPTIONS = { agents: { good }, project: { merge: "manual" } };
const statusOf = (world, input) => world.call("orch_status", input).batch;

function runBatch(world, phase, ...ids) {
  putPackets(world, ...ids);
  world.call("orch_start", { target: "tasks", packets: ids });
  world.runUntil(() => statusOf(world).phase === phase && statusOf(world).summary !== null);
  return statusOf(world);
}

function integrate(world, input) {
  expect(world.call("orch_integrate", input).pending).toBe(true);
  world.settle();
  return world.call("orch_integrate", input).task;
}

test("a plan is never what was read for an earlier call, or for another caller", () =>
  inWorld(OPTIONS, (world) => {
    putPackets(world, "A-1");
    const other = world.call("create_token", { name: "other", role: "owner" }).token;
    world.call("orch_plan", { target: "tasks", call_id: "abandoned" });
    world.call("orch_plan", { target: "tasks" }, other);
    world.settle();

    putPackets(world, "A-1", "A-2");
    for (const input of [{ target: "tasks", call_id: "new" }, { target: "tasks" }]) {
      expect(world.call("orch_plan", input).pending).toBe(true);
      world.settle();
      expect(world.call("orch_plan", input).waves).toEqual([["A-1", "A-2"]]);
    }
  }));

test("nothing starts if the packets are not those that the caller saw", () =>
  inWorld(OPTIONS, (world) => {
    putPackets(world, "A-1", "A-3");
    world.call("orch_start", { target: "tasks", packets: ["A-1", "A-2"] });
    world.settle();
    expect(statusOf(world)).toMatchObject({
      phase: "failed",
      can_integrate: false,
      errors: [expect.stringMatching(/nothing was started. New: A-3. No longer pending: A-2./)],
    });
    expect(world.call("list_tasks").tasks).toEqual([]);
  }));

test("an earlier batch is listed, shown and integrated after a newer one began", () =>
  inWorld(OPTIONS, (world) => {
    const first = runBatch(world, "completed", "A-1");
    const second = runBatch(world, "paused", "A-2", "B-1");
    expect(world.call("list_batches").batches).toMatchObject([
      { id: second.id, phase: "paused", succeeded: 1, total: 2, can_integrate: true },
      {
        id: first.id,
        target: "tasks",
        succeeded: 1,
        total: 1,
        can_integrate: true,
        integration: null,
      },
    ]);
    expect(statusOf(world, { batch: first.id }).advice).toContain(`--branch ${first.branch}`);
    expect(world.refusal("orch_status", { batch: "none" }).code).toBe("not_found");

    const { id } = integrate(world, { branch: first.branch, mode: "merge" });
    expect(statusOf(world, { batch: first.id })).toMatchObject({
      integration: id,
      can_integrate: false,
    });
    expect(statusOf(world).id).toBe(second.id);
  }));

test("a partly failed batch is integrated by force, and again after that task is dropped", () =>
  inWorld(OPTIONS, (world) => {
    const { branch } = runBatch(world, "paused", "A-1", "B-1");
    expect(world.refusal("orch_integrate", { branch }).message).toContain("force");
    const dropped = integrate(world, { branch, force: true });
    world.call("drop", { task: dropped.id, reason: "Not yet" });
    world.settle();
    expect(statusOf(world)).toMatchObject({ integration: null, can_integrate: true });

    world.task(integrate(world, { branch, force: true }).id).reaches("merged");
    expect(Object.keys(world.remote.files("main"))).toContain("tasks/A-1/.DONE");
  }));

test("a start that comes to nothing leaves the batch before it whole, to be resumed", () =>
  inWorld(OPTIONS, (world) => {
    const { id } = runBatch(world, "paused", "A-2", "B-1");
    world.call("orch_abort", { hard: true });
    world.settle();
    const states = () => world.call("list_tasks").tasks.map(({ state }) => state);
    const before = states();
    world.call("orch_start", { target: "tasks", packets: ["C-9"] });
    world.settle();
    expect(statusOf(world)).toMatchObject({ phase: "failed", packets: [] });
    expect(states()).toEqual(before);
    expect(world.call("orch_resume", { force: true }).batch).toMatchObject({
      id,
      phase: "executing",
    });
  }));
