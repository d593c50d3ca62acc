import { expect, test } from "vitest";
import { BatchConfig } from "../../src/contract/jobs/index.ts";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { putPackets } from "./packets.ts";
import { inWorld } from "./world.ts";

function startBatch(world, config = {}) {
  putPackets(world, "A-1", "A-2", "A-3");
  world.remote.batchConfig = BatchConfig.parse(config);
  world.call("orch_start", { target: "tasks" });
}

function worker(turn) {
  if (turn.model === "nonesuch") return { outcome: "unknown_model", error: "No such model." };
  turn.files[`${turn.place.packet.folder}/.DONE`] = "";
  return { until: () => turn.model !== "endless" || turn.isOver };
}

const options = { agents: { worker, held: () => ({ until: () => false }) } };
const status = (world) => world.call("orch_status").batch;
const useModel = (world, model) =>
  world.call("update_project", { project: "shop", model: `worker/${model}` });

test("a model that does not exist pauses the batch, which goes on once that is mended", () =>
  inWorld(options, (world) => {
    useModel(world, "nonesuch");
    startBatch(world, { max_lanes: 2, on_task_failure: "stop-all" });
    world.advance(10 * MINUTE_MS);
    expect(status(world)).toMatchObject({
      phase: "paused",
      counts: { pending: 3, failed: 0 },
      errors: [expect.stringContaining("The model worker/nonesuch is not known.")],
    });
    expect(world.turns).toHaveLength(2);

    // No number of such errors uses up a packet's tries.
    for (let resumes = 0; resumes < 4; resumes++) {
      world.call("orch_resume");
      world.advance(MINUTE_MS);
    }
    useModel(world, "right");
    world.call("orch_resume");
    world.runUntil(() => status(world).phase === "completed");
    expect(status(world)).toMatchObject({ counts: { succeeded: 3 }, errors: [] });
  }));

test.each([
  ["completed", (world) => world.turns.map((turn) => (turn.isOver = true))],
  ["stopped", (world) => world.call("orch_abort", { hard: true })],
])("the supervisor's asks close when the batch is %s", (phase, end) =>
  inWorld({ ...options, machine: { slots: 5 } }, (world) => {
    useModel(world, "endless");
    world.call("create_lead", { kind: "tech", model: "held" });
    startBatch(world);
    world.settle();
    const lead = world.turns.find(({ name }) => name === "tech");
    expect(lead.try("orch_abort").error.code).toBe("ask_open");
    world.advance(MINUTE_MS);
    expect(world.call("list_asks").asks).toHaveLength(1);

    end(world);
    world.advance(MINUTE_MS);
    expect([status(world).phase, world.call("list_asks").asks]).toEqual([phase, []]);
  }),
);
