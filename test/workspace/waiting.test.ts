import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../src/contract/limits.ts";
import { checkNoTaskWaitsOnNothing } from "../simulation/waits.ts";
import { inWorld } from "./world.ts";

const asks = (world) => world.call("list_asks").asks;
const unasked = (world) =>
  world.call("list_waiting").unasked.map(({ name, hold }) => `${name}: ${hold.kind}`);

describe("a task that the loop guard stopped on a red check", () => {
  const stubborn = (turn) =>
    void Object.assign(turn.files, {
      "a.txt": turn.prompt.includes("Use the table") ? "good" : "bad in the same way",
      "try.txt": `${turn.number}`,
    });
  const options = { agents: { stubborn } };
  function stuck(world) {
    const task = world.start("cart", { model: "stubborn" });
    world.runUntil(() => task.asks().length > 0);
    world.settle();
    return task;
  }

  test("still has an ask once it is approved, and a reply gets it moving", () =>
    inWorld(options, (world) => {
      const task = stuck(world);
      for (let approvals = 0; approvals < 2; approvals++) {
        world.answer(task.asks()[0], "approve");
        world.settle();
        expect(task.asks()).toMatchObject([
          { kind: "gate", title: "cart is approved, and cannot merge while it fails ci" },
        ]);
      }
      world.answer(task.asks()[0], "reply", "Use the table");
      world.call("arm", { task: "cart" });
      task.reaches("merged");
    }));

  test("waits for a person in no-approvals mode", () =>
    inWorld(options, (world) => {
      world.call("update_settings", { no_approvals: true });
      const task = stuck(world);
      world.advance(30 * MINUTE_MS);
      expect([task.asks().length, world.events("ask_answered").length]).toEqual([1, 1]);
    }));

  test("is found by the simulation's invariant, if its ask is lost", () =>
    inWorld(options, (world) => {
      stuck(world);
      checkNoTaskWaitsOnNothing(world);
      world.peek("UPDATE asks SET state = 'answered'");
      world.restartServer();
      expect(() => checkNoTaskWaitsOnNothing(world)).toThrow(
        "cart is gating, and waits on nothing",
      );
      world.peek("UPDATE asks SET state = 'open'");
      world.restartServer();
    }));
});

test("a commit that fails again when it is rerun is put to a person, even in no-approvals mode", () =>
  inWorld({ agents: { same: (turn) => void (turn.files["a.txt"] = "bad") } }, (world) => {
    world.call("update_settings", { no_approvals: true });
    const task = world.start("cart", { model: "same" });
    for (const runs of [2, 3]) {
      world.advance(10 * MINUTE_MS);
      expect(world.remote.checksRun).toHaveLength(runs);
      expect(task.asks()).toMatchObject([
        { kind: "unchanged", title: expect.stringContaining("still fails") },
      ]);
      world.answer(task.asks()[0], "approve");
    }
  }));

test("an agent that only ever wakes itself is put to the owner", () => {
  function napper(turn) {
    if (turn.prompt.includes("Just write it")) turn.files["a.txt"] = "good";
    else turn.call("schedule_wakeup", { delay_seconds: 60, prompt: "Look again" });
  }
  return inWorld({ agents: { napper } }, (world) => {
    const task = world.start("cart", { model: "napper" });
    world.advance(60 * MINUTE_MS);
    expect(task.asks()).toMatchObject([{ title: "cart has had 50 turns with no progress" }]);
    world.answer(task.asks()[0], "reply", "Just write it");
    task.reaches("merged");
  });
});

test("an auto-loop that broke off is asked about again, once a message has closed its ask", () => {
  function flaky(turn) {
    if (turn.number === 1) turn.call("mark_auto_loop_ready");
    return turn.number === 1 || turn.prompt.includes("Try now") ? {} : { outcome: "transient" };
  }
  return inWorld({ agents: { flaky } }, (world) => {
    world.call("update_settings", { auto_loop_max_retries: 1 });
    const task = world.start("cart", { model: "flaky", auto_loop: true, items: ["Add it"] });
    world.runUntil(() => task.asks().length > 0);
    world.call("send", { session: "cart", message: "Try now" });
    world.settle();
    expect(task.asks()).toMatchObject([{ title: "The auto-loop of cart is off, with open items" }]);
  });
});

test("an approval that is taken back is asked for again", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    const task = world.start("cart");
    world.runUntil(() => task.asks().length > 0);
    world.answer(task.asks()[0], "approve");
    world.call("disarm", { task: "cart" });
    world.settle();
    expect(task.asks()).toMatchObject([{ kind: "merge" }]);
  }));

describe("a need that was dropped", () => {
  function lose(world) {
    world.start("base", { model: "slow" });
    const task = world.start("cart", { needs: ["base"] });
    world.call("drop", { task: "base", reason: "Not needed" });
    return task;
  }

  test("keeps its ask when the owner replies", () =>
    inWorld({}, (world) => {
      lose(world);
      const [ask] = asks(world);
      expect(ask).toMatchObject({ kind: "dependency", takes_reply: false });
      expect(
        world.refusal("answer_ask", { ask: ask.id, answer: "reply", text: "Go on" }).message,
      ).toContain("Approve or decline");
      expect([asks(world), unasked(world)]).toEqual([[ask], []]);
    }));

  test("stays in the owner's sight once declined, until it is removed", () =>
    inWorld({}, (world) => {
      const task = lose(world);
      world.answer(asks(world)[0], "decline");
      expect([asks(world), unasked(world)]).toEqual([[], ["cart: needs"]]);

      world.call("remove_need", { task: "cart", need: "base" });
      expect(unasked(world)).toEqual([]);
      task.reaches("merged");
    }));

  test.each(["approve", "decline"])("is asked about for a later task, after %s", (answer) =>
    inWorld({}, (world) => {
      lose(world);
      world.answer(asks(world)[0], answer);
      const later = world.start("later", { needs: ["base"] });
      expect(asks(world)).toMatchObject([{ detail: expect.stringContaining("later") }]);
      world.answer(asks(world)[0], "approve");
      later.reaches("merged");
    }),
  );
});

test("remove_need removes one wait of either kind, and the ask about it", () =>
  inWorld({}, (world) => {
    for (const name of ["a", "b", "c"]) world.start(name, { model: "slow" });
    const task = world.start("cart", { needs: ["a", "b"], after: "c" });
    world.call("drop", { task: "a", reason: "Not needed" });
    for (const need of ["a", "c"]) world.call("remove_need", { task: "cart", need });
    expect([task.holds(), asks(world)]).toEqual(["Waiting for b to merge.", []]);
    expect(world.refusal("remove_need", { task: "cart", need: "a" }).message).toContain(
      "cart does not wait for a.",
    );
  }));

test("what waits for the Tech lead or the owner is listed for the owner", () =>
  inWorld({ project: { merge: "manual" } }, (world) => {
    world.call("create_lead", { kind: "tech", model: "silent" });
    const task = world.start("cart");
    world.advance(MINUTE_MS);
    expect([asks(world), unasked(world)]).toEqual([[], ["cart: approval"]]);

    world.call("sign_off", { task: "cart", sha: world.call("list_waiting").unasked[0].sha });
    expect(unasked(world)).toEqual([]);
    task.reaches("merged");
  }));

test("a red base is put to a person once its repair is given up", () =>
  inWorld({ project: { repair_base: true } }, (world) => {
    const repairs = () =>
      world
        .call("list_tasks", { state: "open" })
        .tasks.filter(({ name }) => name.startsWith("Repair"));
    world.start("first").reaches("merged");
    world.call("update_settings", { no_approvals: true });
    world.remote.push("main", { "outside.txt": "bad outside" });
    world.start("cart");
    world.runUntil(() => repairs().length > 0);
    world.call("drop", { task: repairs()[0].id, reason: "Wrong approach" });
    expect(asks(world)).toMatchObject([
      { kind: "base_red", detail: expect.stringContaining("ended dropped") },
    ]);

    world.answer(asks(world)[0], "reply", "Revert it");
    expect([repairs().length, asks(world)]).toEqual([1, []]);
  }));

describe("a stop during a handoff", () => {
  const plain = (turn) => {
    turn.files["a.txt"] = "good";
    return { until: () => false };
  };
  const options = { agents: { plain }, machine: { profiles: { plain: { engine: "command" } } } };
  const handoff = (world) => world.call("get_handoff", { task: "cart" }).handoff.state;
  function handOver(world) {
    const task = world.start("cart", { model: "slow" });
    world.settle();
    world.call("start_handoff", { task: "cart", model: "plain", report: false });
    return task;
  }

  test.each([
    ["stop", { session: "cart" }],
    ["pause_task", { task: "cart", for: "until_resumed", reason: "Later", now: true }],
  ])("by %s leaves the task with its successor", (operation, input) =>
    inWorld(options, (world) => {
      const task = handOver(world);
      world.settle();
      world.call(operation, input);
      world.advance(10 * MINUTE_MS);
      expect(handoff(world)).toBe("completed");
      expect(task.turns().map(({ profile }) => profile)).toEqual(["slow", "plain"]);
      expect(task.get().is_running).toBe(false);
    }),
  );

  test("calls it off before there is a successor, and starts neither agent", () =>
    inWorld(options, (world) => {
      const task = handOver(world);
      world.call("stop", { session: "cart" });
      world.advance(10 * MINUTE_MS);
      expect([handoff(world), task.turns().length]).toEqual(["cancelled", 1]);
      expect(task.holds()).toContain("was stopped");
    }));

  test("finds it complete, once a command has printed anything", () =>
    inWorld(options, (world) => {
      const task = handOver(world);
      world.settle();
      const entries = [{ kind: "output", at: world.now, text: "Building" }];
      const upload = { launch: task.turns()[1].id, offset: 0, entries };
      world.call("append_transcript", upload, world.laptop.token);
      expect(handoff(world)).toBe("completed");
    }));
});
