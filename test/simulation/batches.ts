import assert from "node:assert/strict";
import { BatchConfig } from "../../src/contract/jobs/index.ts";

/** A-3 needs A-1, whose scope A-2 overlaps. */
const PACKETS = [
  { id: "A-1", needs: [], file_scope: ["src/*"] },
  { id: "A-2", needs: [], file_scope: ["src/a.ts"] },
  { id: "A-3", needs: ["A-1"], file_scope: [] },
].map((packet) => ({
  ...packet,
  name: "Work",
  folder: `tasks/${packet.id}`,
  size: "S",
  review_level: 0,
  dependencies: packet.needs,
  steps: [0],
  boxes: 1,
}));

/** Puts packets on the model remote, and gives what the owner does with them, by weight. */
export function batchActionsOf(world) {
  const { random, remote } = world;
  remote.packets = PACKETS;
  remote.batchConfig = BatchConfig.parse({
    max_lanes: 1 + random.below(3),
    strict_waves: random.chance(0.3),
    on_task_failure: random.pick(["skip-dependents", "stop-wave", "stop-all"]),
    on_merge_failure: random.pick(["pause", "abort"]),
    integration: random.pick(["auto", "auto", "supervised"]),
    merge: { verify: "npm test" },
  });
  const start = () => world.try("orch_start", { target: "tasks" });
  start();

  const steering = [
    start,
    () => world.try("orch_pause"),
    () => world.try("orch_abort", { hard: random.chance(0.5) }),
    () => world.try("orch_resume", { force: true }),
    () => world.try("orch_resume", { force: true }),
    () => world.try("drop", { task: `${random.pick(PACKETS).id} Work`, reason: "Not needed" }),
  ];
  return [[4, () => random.pick(steering)()]];
}

/** Runs after each call of a run that has a batch. */
export function checkLanes(world) {
  const running = world.peek(
    `SELECT packet ->> 'id' AS id, config ->> 'max_lanes' AS lanes FROM packets
     JOIN tasks ON tasks.id = task JOIN batches ON batches.id = batch
     WHERE tasks.state IN ('working', 'gating', 'landing')`,
  );
  const ids = running.map(({ id }) => id);
  assert(
    !(ids.includes("A-1") && ids.includes("A-2")),
    "Packets with overlapping scopes run together.",
  );
  assert(
    running.every(({ lanes }) => running.length <= lanes),
    "A batch has more packets running than lanes.",
  );
}
