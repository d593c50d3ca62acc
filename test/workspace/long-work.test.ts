import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

const verified = (status) => ({
  method: "tests",
  summary: "Ran them",
  checks: [{ name: "npm test", status }],
});
const itemOf = (turn) => /source="item (\w+)"/.exec(turn.prompt)?.[1];

describe("an auto-loop", () => {
  function groom(turn) {
    turn.call("create_item", { title: "[FINAL] Tidy up", role: "finalization" });
    turn.call("mark_auto_loop_ready");
  }
  function looper(turn) {
    const item_id = itemOf(turn);
    if (!item_id) return groom(turn);
    turn.files[item_id] = "done";
    return void turn.call("mark_item_done", { item_id, verification: verified("passed") });
  }
  const looping = {
    auto_loop: true,
    acceptance_criteria: ["It is fast"],
    items: ["Schema", "API"],
    model: "looper",
  };
  const titles = (task) =>
    task.turns().flatMap(({ prompt }) => /source="item \w+">\n(.*)/.exec(prompt)?.[1] ?? []);

  test.each([
    ["per_task", 5],
    ["continuous", 1],
  ])("grooms read-only, takes one item a launch, and merges once (%s)", (mode, sessions) =>
    inWorld(
      { agents: { looper }, project: { finalization_prompt: "Update the changelog" } },
      (world) => {
        const task = world
          .start("one", { ...looping, auto_loop_session_mode: mode })
          .reaches("merged");
        expect(titles(task)).toEqual(["Schema", "API", "It is fast", "[FINAL] Tidy up"]);
        expect(task.turns().map(({ permission_mode }) => permission_mode)).toEqual([
          "plan",
          "strict",
          "strict",
          "strict",
          "strict",
        ]);
        expect(new Set(task.turns().map(({ session }) => session)).size).toBe(sessions);
        expect(task.turns().at(-1).prompt).toContain("Update the changelog");
        expect([
          world.events("task_submitted").length,
          world.call("list_items", { task: "one" }).auto_loop.stopped_by,
        ]).toEqual([1, "completed"]);
      },
    ),
  );

  test("refuses an item done with no check, a failed one or an unrun one, and finalization before the rest", () => {
    const codes = [];
    function doubter(turn) {
      const item_id = itemOf(turn);
      if (turn.number !== 2) return looper(turn);
      const final = turn.call("list_items").items.at(-1).id;
      const tries = [
        { item_id },
        { item_id, verification: verified("failed") },
        { item_id, verification: verified("not_run") },
        { item_id: final, verification: verified("passed") },
      ];
      codes.push(
        ...tries.map((input) => turn.try("mark_item_done", input).error.code),
        turn.try("set_auto_loop", { enabled: false }).error.code,
      );
      return void turn.call("update_item", { item_id, verification: verified("failed") });
    }
    return inWorld({ agents: { doubter } }, (world) => {
      const task = world.start("one", { ...looping, model: "doubter" }).reaches("merged");
      expect(codes).toEqual([...Array(4).fill("completion_rule"), "wrong_state"]);
      expect(titles(task).slice(0, 2)).toEqual(["Schema", "Schema"]);
    });
  });

  test("stalls after three launches with no progress, submits nothing, and goes on when the owner says", () => {
    const lazy = (turn) =>
      turn.number >= 2 && turn.number <= 4
        ? void (turn.files.noise = `${turn.number}`)
        : looper(turn);
    return inWorld({ agents: { lazy } }, (world) => {
      const task = world.start("one", { ...looping, model: "lazy" });
      world.advance(10 * MINUTE_MS);
      expect([
        task.turns().length,
        task.state(),
        world.call("list_items", { task: "one" }).auto_loop.stopped_by,
      ]).toEqual([4, "working", "stall"]);
      world.answer(task.asks()[0], "approve");
      task.reaches("merged");
    });
  });

  test("asks once if it stalls before its checklist has an item", () =>
    inWorld({ agents: { idle: () => undefined } }, (world) => {
      const task = world.start("one", { auto_loop: true, model: "idle" });
      world.advance(10 * MINUTE_MS);
      expect(task.asks().map(({ title }) => title)).toEqual(["The auto-loop of one has stalled"]);
    }));

  test("cannot be switched on before it is ready, and new work reopens finalization", () =>
    inWorld({}, (world) => {
      world.start("one", { model: "slow", items: ["A"] });
      const call = (name, input) => world.try(name, { task: "one", ...input });
      expect(call("set_auto_loop", { enabled: true }).error.message).toMatch(
        /mark_auto_loop_ready/,
      );
      const final = call("create_item", { title: "End", role: "finalization" }).result.item;
      expect(call("create_item", { title: "End again", role: "finalization" }).error.code).toBe(
        "wrong_state",
      );
      call("mark_item_done", { item_id: final.id });
      call("create_item", { title: "B" });
      expect(call("list_items").result.items.map(({ status }) => status)).toEqual([
        "pending",
        "pending",
        "pending",
      ]);
    }));
});

describe("a handoff", () => {
  function source(turn) {
    if (turn.permission_mode === "plan")
      return void turn.call("submit_session_handoff", { report: "The tax code is a dead end" });
    turn.files["first.txt"] = "a";
    return turn.number === 1 ? { until: () => false } : undefined;
  }
  function handOver(world, input) {
    const task = world.start("one", { model: "source", items: ["Schema"] });
    world.settle();
    world.call("send", { session: "one", message: "Use tabs" });
    return {
      task,
      handoff: world.call("start_handoff", { task: "one", request_id: "r1", ...input }).handoff,
    };
  }
  const stateOf = (world) => world.call("get_handoff", { task: "one" }).handoff.state;

  test("gives a new engine the worktree, brief, report, checklist and unread messages", () =>
    inWorld({ agents: { source } }, (world) => {
      const { task, handoff } = handOver(world, { model: "good" });
      expect(
        world.call("start_handoff", { task: "one", request_id: "r1", model: "good" }).handoff.id,
      ).toBe(handoff.id);
      expect(
        world.refusal("start_handoff", { task: "one", request_id: "r1", model: "slow" }).code,
      ).toBe("idempotency_conflict");
      expect(world.refusal("start_final_review", { task: "one" }).message).toMatch(
        /handoff is under way/,
      );

      const successor = task.reaches("merged").turns().at(-1);
      expect(successor).toMatchObject({
        profile: "good",
        session_ref: null,
        context: expect.stringContaining("Schema"),
      });
      expect(successor.prompt).toMatch(/Do one.*dead end.*Use tabs/s);
      expect([stateOf(world), Object.keys(world.remote.files())]).toEqual([
        "completed",
        ["README.md", "first.txt", "one.txt"],
      ]);
    }));

  test("that fails restores the source, with its session and its unread messages", () =>
    inWorld({ agents: { source } }, (world) => {
      const { task } = handOver(world, { model: "crashing" });
      const [first, , , back] = task.reaches("merged").turns();
      expect(back).toMatchObject({
        session: first.session,
        session_ref: `session-${first.id}`,
        permission_mode: "strict",
      });
      expect([back.prompt.match(/Use tabs/g).length, stateOf(world)]).toEqual([1, "failed"]);
    }));

  test.each([
    ["alone", "advance"],
    ["with the server", "downtime"],
  ])("outlasts a machine that sleeps %s", (_, pass) =>
    inWorld({ agents: { source } }, (world) => {
      const { task } = handOver(world, { model: "good" });
      world.runUntil(() => stateOf(world) === "generating");
      world.laptop.sleep();
      world[pass](60 * MINUTE_MS);
      world.laptop.wake();

      task.reaches("merged");
      expect([stateOf(world), world.events("launch_failed")]).toEqual(["completed", []]);
    }),
  );

  test("to a profile that the machine lacks is refused", () =>
    inWorld({ agents: { source } }, (world) => {
      expect(() => handOver(world, { model: "nope" })).toThrow(/no agent profile "nope"/);
    }));
});

test.each([
  [
    (turn) =>
      void turn.call("submit_final_review", { verdict: "changes_requested", summary: "No tests" }),
    "changes_requested",
    /asks for changes.*No tests/s,
  ],
  [() => undefined, "no_verdict", /not a pass/],
])("a final review returns control to the worker with its result (%#)", (judge, state, prompt) =>
  inWorld({ agents: { judge }, project: { merge: "manual" } }, (world) => {
    const task = world.start("one");
    world.settle();
    world.call("start_final_review", { task: "one", model: "judge" });
    world.settle();
    expect(task.turns("reviewer")).toMatchObject([
      { permission_mode: "plan", place: { kind: "worktree" } },
    ]);
    expect([
      world.call("get_handoff", { task: "one" }).final_review.state,
      task.turns()[1].prompt,
    ]).toEqual([state, expect.stringMatching(prompt)]);
  }),
);

test("an interactive launch's permission request is an ask, which ends with the launch", () =>
  inWorld({}, (world) => {
    const task = world.start("one", { model: "slow", permission_mode: "interactive" });
    world.settle();
    const request = (id) =>
      task.turns()[0].call("request_permission", { request: id, tool: "WebFetch", detail: "{}" })
        .decision;
    expect([request("1"), request("1"), task.asks().length]).toEqual(["pending", "pending", 1]);
    world.answer(task.asks()[0], "approve");
    expect([request("1"), request("2")]).toEqual(["allow", "pending"]);
    world.call("stop", { session: "one" });
    world.settle();
    expect(task.asks()).toEqual([]);
  }));

test("a sibling task has no wider rights than its starter, and a refused start leaves nothing", () =>
  inWorld({}, (world) => {
    world.addProject({ name: "other" });
    const task = world.start("one", { model: "slow", scope: ["one.txt"] });
    world.settle();
    const start = (input) =>
      task.turns()[0].try("start_task", { project: "shop", prompt: "Also this", ...input });
    expect(start({ permission_mode: "bypass" }).error.code).toBe("forbidden");
    expect(start({ scope: ["**"] }).error.code).toBe("forbidden");
    expect(start({ project: "other" }).error.code).toBe("forbidden");
    expect(start({ branch: "main" }).error).toMatchObject({
      code: "invalid_input",
      stage: "validation",
    });
    expect(start({ items: ["A"], auto_loop: true, permission_mode: "plan" }).error.stage).toBe(
      "validation",
    );
    expect(world.call("list_tasks").tasks).toHaveLength(1);
    const { id, branch } = start({ branch: "feature/also" }).result.task;
    expect([branch, world.call("get_task_details", { task: id }).scope]).toEqual([
      "feature/also",
      ["one.txt"],
    ]);
  }));
