import { describe, expect, test } from "vitest";
import { HOUR_MS, LEASE_MS, MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld, START } from "./world.ts";

const order = (world) =>
  world.turns.filter(({ role }) => role === "worker").map(({ name }) => name);
const notes = (world) =>
  world
    .call("list_notes")
    .notes.map(({ text }) => text)
    .join("\n");

test("tasks start by priority, then age, and a held one is skipped", () =>
  inWorld({}, (world) => {
    world.call("update_settings", { max_running_tasks: 1 });
    world.start("first");
    world.start("mac", { machine: "mac", priority: "blocking" });
    world.start("late", { priority: "background" });
    world.start("normal");
    world.start("urgent", { priority: "urgent" });
    expect(world.task("normal").get()).toMatchObject({ position: 3, holds: [{ kind: "limit" }] });
    world.task("late").reaches("merged");
    expect(order(world)).toEqual(["first", "urgent", "normal", "late"]);
    expect(world.task("mac").holds()).toMatch(/machine that matches "mac"/);

    world.linkMachine("mini", { os: "darwin" });
    expect(world.task("mac").reaches("merged").get().machine).toBe("mini");
  }));

test("a task that needs two others stays held when one is dropped, with one ask", () =>
  inWorld({}, (world) => {
    const [a, b] = [world.start("a"), world.start("b", { model: "slow" })];
    const [c, d] = ["c", "d"].map((name) => world.start(name, { needs: ["a", "b"] }));
    a.reaches("merged");
    world.call("drop", { task: b.id, reason: "No" });
    world.advance(MINUTE_MS);
    expect(c.holds()).toBe("It needs b, which ended dropped, not merged.");
    const { asks } = world.call("list_asks");
    expect(asks).toMatchObject([{ kind: "dependency" }]);

    world.answer(asks[0], "approve");
    expect(d.reaches("merged").turns()[0].files).toHaveProperty(["a.txt"]);
  }));

test("a cycle in needs shows its path", () =>
  inWorld({ machine: { slots: 0 } }, (world) => {
    world.start("a");
    world.start("b", { needs: ["a"] });
    world.start("c", { needs: ["b"] });
    expect(world.refusal("set_needs", { task: "a", needs: ["c"] })).toMatchObject({
      code: "cycle",
      message: expect.stringContaining("a → c → b → a"),
    });
  }));

test("after waits for any ending, and `any` for the first of those running", () =>
  inWorld({}, (world) => {
    expect(world.start("a", { model: "slow", after: "any" }).state()).toBe("working");
    world.start("b", { model: "slow" });
    const [afterA, afterAny] = [
      world.start("after-a", { after: "a" }),
      world.start("after-any", { after: "any" }),
    ];
    world.call("drop", { task: "b", reason: "No" });
    expect([afterA.state(), afterAny.state()]).toEqual(["queued", "working"]);
    world.call("drop", { task: "a", reason: "No" });
    expect(afterA.state()).toBe("working");
  }));

test("now passes the limit, and is logged only when it really does", () =>
  inWorld({}, (world) => {
    world.call("update_settings", { max_running_tasks: 1 });
    expect(
      world.refusal("start_task", { project: "shop", prompt: "a", now: true }).message,
    ).toMatch(/now_reason/);
    world.start("a", { model: "slow", now: true, now_reason: "Within the limit" });
    expect(world.start("b", { model: "slow", now: true, now_reason: "Outage" }).state()).toBe(
      "working",
    );
    expect(notes(world)).toBe("Started b past the running limit (1/1 running): Outage");
  }));

test("a loaded machine holds all but urgent and forced starts, and a low disk holds those too", () =>
  inWorld({ machine: { loaded: "The load is 2.1 a core." } }, (world) => {
    expect(world.start("plain").holds()).toBe("On laptop: The load is 2.1 a core.");
    expect(world.start("urgent", { priority: "urgent" }).state()).toBe("working");
    expect(world.call("start_now", { task: "plain", reason: "Needed" }).outcome).toBe("started");

    world.laptop.report.low_disk = "Only 1 GB is free.";
    world.laptop.sync();
    world.start("more");
    expect(world.call("start_now", { task: "more", reason: "Needed" })).toMatchObject({
      outcome: "held",
      task: { holds: [{ kind: "disk" }] },
    });
  }));

test("a review goes before new work", () =>
  inWorld({ machine: { slots: 1 }, project: { review: true } }, (world) => {
    const tasks = ["a", "b", "c", "d", "e", "f"].map((name) => world.start(name));
    for (const task of tasks) task.reaches("merged");
    const turns = world.turns.map(({ name, role }) => `${role} ${name}`);
    expect(turns.indexOf("reviewer a")).toBeLessThan(turns.indexOf("worker d"));
  }));

describe("machines", () => {
  test("a project's path can change machine, once its tasks have ended", () =>
    inWorld({ project: { repo: "/home/me/shop" } }, (world) => {
      world.linkMachine("box");
      const rehome = { project: "shop", repo: "/srv/shop", machine: "box" };
      const first = world.start("first");
      expect(world.refusal("update_project", rehome).message).toContain("has open tasks");

      first.reaches("merged");
      world.settle();
      world.laptop.sleep();
      const { project } = world.call("update_project", rehome);
      expect(project).toMatchObject({ machine: "box", is_verified: false });
      world.start("second").reaches("merged");
    }));

  test("share the work, and a task goes where its engine is", () =>
    inWorld({}, (world) => {
      const rare = world.start("rare", { model: "codex/gpt" });
      expect(rare.holds()).toMatch(/no agent profile "codex"/);
      world.linkMachine("box", { agents: { codex: world.agents.good } });
      const spread = ["a", "b", "c"].map(
        (name) => world.start(name, { model: "slow" }).get().machine,
      );
      expect(new Set(spread)).toEqual(new Set(["laptop", "box"]));
      expect(rare.reaches("merged").turns()[0]).toMatchObject({
        machine: "box",
        profile: "codex",
        model: "gpt",
      });
    }));

  test("finish their tasks and take no more while draining", () =>
    inWorld({}, (world) => {
      const running = world.start("running", { model: "sloppy" });
      world.call("update_machine", { machine: "laptop", is_draining: true });
      const next = world.start("next");
      running.reaches("merged");
      expect(next.holds()).toMatch(/draining/);
    }));

  test("hand their tasks on from a checkpoint when revoked, and are refused at once", () =>
    inWorld({}, (world) => {
      world.linkMachine("box", { slots: 1 });
      const task = world.start("one", { model: "slow" });
      world.settle();
      world.call("stop", { session: "one" });
      world.settle();
      world.call("revoke_machine", { machine: "laptop" });
      expect(world.refusal("sync_machine", world.laptop.request(), world.laptop.token).code).toBe(
        "unauthorized",
      );
      world.call("send", { session: "one", message: "Go on" });
      const second = task.reaches("merged").turns()[1];
      expect([
        second.machine,
        second.session_ref,
        world.remote.filesOf(second.commit)["one.txt"],
      ]).toEqual(["box", null, "good 1"]);
    }));

  test("link once with a code, which expires", () =>
    inWorld({}, (world) => {
      const [used, stale] = [1, 2].map(() => world.call("create_link_code").code);
      expect(world.call("link_machine", { name: "laptop" }, used).machine.name).toBe("laptop-2");
      world.advance(16 * MINUTE_MS);
      for (const code of [used, stale])
        expect(world.refusal("link_machine", { name: "x" }, code).code).toBe("unauthorized");
    }));
});

describe("a move", () => {
  test("takes the work along, and the agent starts afresh from a handover", () =>
    inWorld({}, (world) => {
      const task = world.start("one", { model: "slow" });
      world.settle();
      world.linkMachine("box");
      world.call("move", { task: "one", machine: "box" });
      const second = task.reaches("merged").turns()[1];
      expect(second).toMatchObject({
        machine: "box",
        session_ref: null,
        prompt: expect.stringContaining("moved from laptop to box"),
      });
      expect(world.remote.filesOf(second.commit)["one.txt"]).toBe("good 1");
      world.settle();
      expect([
        world.events("task_moved").length,
        world.laptop.worktrees.size,
        [...world.remote.refs.keys()],
      ]).toEqual([1, 0, ["main"]]);
    }));

  test("rescues a task from a machine that is gone, whose late launch then counts for nothing", () =>
    inWorld({}, (world) => {
      const task = world.start("one", { model: "slow" });
      world.settle();
      world.laptop.sleep();
      world.linkMachine("box");
      world.advance(LEASE_MS + MINUTE_MS);
      world.call("move", { task: "one", machine: "box" });
      task.reaches("merged");
      world.laptop.wake();
      world.settle();
      expect([world.remote.files()["one.txt"], task.turns()[0].try("whoami").error.code]).toEqual([
        "good 2",
        "unauthorized",
      ]);
    }));

  test.for([
    { when: "happens by itself after the project's timeout", move_after_minutes: 20, moves: 1 },
    {
      when: "spares a task that names its machine",
      move_after_minutes: 20,
      machine: "laptop",
      moves: 0,
    },
    { when: "never happens by itself without a timeout", move_after_minutes: null, moves: 0 },
  ])("$when", ({ move_after_minutes, machine, moves }) =>
    inWorld({ project: { move_after_minutes } }, (world) => {
      const task = world.start("one", { model: "slow", machine });
      world.settle();
      world.laptop.sleep();
      world.linkMachine("box");
      world.advance(19 * MINUTE_MS);
      expect(task.holds()).toContain("laptop is unreachable");

      world.advance(HOUR_MS);
      expect(world.events("task_moved").map(({ at }) => at - START)).toEqual(
        Array(moves).fill(20 * MINUTE_MS),
      );
      expect(task.state()).toBe(moves > 0 ? "merged" : "working");
    }),
  );

  test("happens by itself as soon as a machine fits, if none did at first", () =>
    inWorld({ project: { move_after_minutes: 5 } }, (world) => {
      const task = world.start("one", { model: "slow" });
      world.settle();
      world.laptop.sleep();
      world.advance(HOUR_MS);
      world.linkMachine("box");
      expect(task.reaches("merged").turns()).toHaveLength(2);
    }));

  test("stays put when the work cannot be sent, and is refused to a machine that is offline", () =>
    inWorld({}, (world) => {
      const task = world.start("one", { model: "slow" });
      world.settle();
      world.linkMachine("box");
      world.remote.outage = "No route to the remote";
      world.call("move", { task: "one", machine: "box" });
      world.runUntil(() => world.events("task_moved").length > 0);
      expect([task.get().machine, world.events("task_moved")[0].text]).toEqual([
        "laptop",
        expect.stringContaining("No route"),
      ]);

      world.box.sleep();
      world.advance(LEASE_MS + MINUTE_MS);
      expect(world.refusal("move", { task: "one", machine: "box" }).code).toBe(
        "machine_unreachable",
      );
    }));
});

describe("a pause", () => {
  test("frees the slot, holds messages, and comes back ahead of newer tasks", () =>
    inWorld({}, (world) => {
      world.call("update_settings", { max_running_tasks: 1 });
      const [paused, next, last] = ["paused", "next", "last"].map((name) =>
        world.start(name, { model: "slow" }),
      );
      world.settle();
      world.call("pause_task", { task: "paused", for: "1h", reason: "Lunch" });
      for (const message of ["First", "Second"]) world.call("send", { session: "paused", message });
      world.advance(HOUR_MS + MINUTE_MS);
      expect([paused.state(), next.state(), paused.turns().length]).toEqual([
        "queued",
        "working",
        1,
      ]);

      world.call("drop", { task: "next", reason: "No" });
      expect([paused.state(), last.state()]).toEqual(["working", "queued"]);
      expect(paused.reaches("merged").turns()[1].prompt).toMatch(/First.*Second/s);
    }));

  test("until tomorrow ends at nine on the owner's clock, and only the owner lifts the owner's", () =>
    inWorld({}, (world) => {
      world.call("update_settings", { time_zone: "Pacific/Auckland" });
      const task = world.start("one", { model: "slow" });
      world.call("pause_task", { task: "one", for: "tomorrow", reason: "Night" });
      expect(task.holds()).toBe("Paused until 2026-06-03 09:00: Night");
      expect(
        world.refusal("resume_task", { task: "one" }, world.tokenFor("member")).message,
      ).toMatch(/only the owner/);
      world.call("resume_task", { task: "one" });
      expect(world.refusal("resume_task", { task: "one" }).message).toMatch(/not paused/);
    }));
});

describe("a plan", () => {
  const planner = (pieces) => (turn) =>
    void turn.call("submit_plan", {
      summary: "In two steps",
      plan: "First this, then that.",
      pieces,
    });
  const model = { plan: "planner", implement: "good" };

  test("is written by its own model, read-only, and reaches the worker", () =>
    inWorld({ agents: { planner: planner() } }, (world) => {
      const task = world.start("one", { plan: true, model }).reaches("merged");
      expect(task.turns("planner")).toMatchObject([{ permission_mode: "plan" }]);
      expect(task.turns()[0].context).toContain("First this, then that.");
      expect(
        world.call("start_task", { project: "shop", prompt: "a", plan: true, model: "good" })
          .notes[0],
      ).toMatch(/skipped/);
    }));

  test("that must wait holds no slot, and is approved once", () =>
    inWorld({ agents: { planner: planner() } }, (world) => {
      world.call("update_settings", { max_running_tasks: 1 });
      const task = world.start("one", { plan_only: true, model });
      world.start("two").reaches("merged");
      expect([task.turns(), task.holds()]).toEqual([
        [],
        expect.stringContaining("waits for approval"),
      ]);
      world.call("approve_plan", { task: "one", message: "Skip the second step" });
      expect(world.refusal("approve_plan", { task: "one" }).code).toBe("wrong_state");
      expect(task.reaches("merged").turns()[0].context).toContain("Skip the second step");
    }));

  test("in pieces becomes tasks as their needs merge and deploy", () => {
    const pieces = ["schema", "api", "docs", "extra", "ui"].map((name) => ({
      name,
      prompt: `Do the ${name}`,
    }));
    Object.assign(pieces[1], { needs: [1] });
    Object.assign(pieces[4], { needs: [3], after_deploy: true });
    return inWorld({ agents: { planner: planner(pieces) } }, (world) => {
      const whole = world.start("whole", { plan_only: true, model });
      world.settle();
      expect(
        world
          .call("plan_pieces", { task: "whole", merge: [2, 3], drop: [4] })
          .pieces.map(({ needs }) => needs),
      ).toEqual([[], [1], [2]]);
      world.call("approve_plan", { task: "whole" });
      world.advance(MINUTE_MS);
      expect(order(world)).toEqual(["schema", "api"]);
      expect(world.refusal("plan_pieces", { task: "whole", drop: [1] }).message).toMatch(
        /has started/,
      );

      world.call("complete_milestone", { task: "Deploy before ui" });
      whole.reaches("done");
      expect(order(world)).toEqual(["schema", "api", "ui"]);
    });
  });

  test("keeps the order of its pieces when one between them is dropped", () => {
    const pieces = [[], [1], [2]].map((needs, index) => ({
      name: `p${index}`,
      prompt: "Do it",
      needs,
    }));
    return inWorld({ agents: { planner: planner(pieces) } }, (world) => {
      world.start("whole", { plan_only: true, model });
      world.settle();
      const kept = world.call("plan_pieces", { task: "whole", drop: [2] }).pieces;
      expect(kept.map(({ needs }) => needs)).toEqual([[], [1]]);
    });
  });

  test.for(["plan", "interactive"])(
    "gives its pieces its own `%s` mode, and arms none if it was disarmed",
    (permission_mode) =>
      inWorld(
        { agents: { planner: planner(["a", "b"].map((name) => ({ name, prompt: "Do it" }))) } },
        (world) => {
          world.start("whole", { plan_only: true, model, permission_mode });
          world.settle();
          world.call("disarm", { task: "whole" });
          world.call("approve_plan", { task: "whole" });
          world.advance(MINUTE_MS);
          expect(world.turns.find(({ name }) => name === "a").permission_mode).toBe(
            permission_mode,
          );
          expect([world.task("a").get().armed, world.remote.swaps]).toEqual([false, []]);
        },
      ),
  );

  test("that never comes fails the task", () =>
    inWorld({}, (world) => {
      expect(
        world.start("one", { plan_only: true, model: "silent" }).reaches("failed").get().end_reason,
      ).toMatch(/gave no plan \(it ended without submitting one\)/);
    }));
});

test("set_task_model carries a task on between turns, and is refused within one", () =>
  inWorld({}, (world) => {
    const task = world.start("one", { model: "slow/small" });
    world.settle();
    expect(world.refusal("set_task_model", { task: "one", model: "slow/large" }).code).toBe(
      "mid_turn",
    );
    world.call("stop", { session: "one" });
    world.settle();
    world.call("set_task_model", { task: "one", model: "slow/large" });
    const [first, second] = task.reaches("merged").turns();
    expect(second).toMatchObject({
      model: "large",
      session: first.session,
      session_ref: `session-${first.id}`,
    });
  }));

describe("the owner's bounds", () => {
  const costly = {
    agents: {
      costly: (turn) => ({
        ...void (turn.files[turn.name] = turn.number === 1 ? "bad" : "good"),
        cost: 3,
      }),
    },
  };

  test("a night arms all work, and stops merges at its bound", () =>
    inWorld({ project: { merge: "manual" } }, (world) => {
      const tasks = ["a", "b", "c", "d"].map((name) => world.start(name));
      world.settle();
      expect(
        world.call("start_night", { until: "07:00", max_merges: 2, include_waiting: true }).night
          .until_at,
      ).toBe(START + 19 * HOUR_MS);
      world.advance(MINUTE_MS);
      expect(tasks.map((task) => task.state())).toEqual(["merged", "merged", "gating", "gating"]);
      expect(world.start("e").holds()).toMatch(/bound of 2 merges/);
      expect(world.events("bound_reached")).toHaveLength(1);
    }));

  test.each([
    ["cost", { until: "07:00", max_cost_usd: 3 }, /cost bound: \$3.00 of \$3.00/],
    ["time", { until: START + 1 }, /night ended/],
  ])("a night starts no launch past its %s", (_, bounds, reason) =>
    inWorld(costly, (world) => {
      world.call("start_night", bounds);
      const task = world.start("one", { model: "costly" });
      world.now += 1;
      world.advance(MINUTE_MS);
      expect([task.turns().length, task.holds()]).toEqual([1, expect.stringMatching(reason)]);
      world.call("end_night");
      task.reaches("merged");
    }),
  );

  test("a task's budget asks before one more turn, and a day's lifts at midnight", () =>
    inWorld(costly, (world) => {
      world.call("update_settings", { task_budget_usd: 3, day_budget_usd: 6 });
      const task = world.start("one", { model: "costly" });
      world.settle();
      world.answer(task.asks()[0], "approve");
      expect(task.reaches("merged").get().usage.cost_usd).toBe(6);

      const next = world.start("two");
      expect(next.holds()).toMatch(/budget is spent/);
      next.reaches("merged", 13 * HOUR_MS);
      expect(next.get().started_at).toBe(START + 12 * HOUR_MS);
    }));

  test("stop_all halts everything and loses nothing", () =>
    inWorld({}, (world) => {
      const task = world.start("one", { model: "slow" });
      world.settle();
      expect(world.call("stop_all").stopped).toBe(1);
      world.advance(HOUR_MS);
      expect([task.get().is_running, task.holds()]).toEqual([
        false,
        expect.stringContaining("Everything was stopped"),
      ]);
      world.call("resume_workspace");
      expect(world.remote.filesOf(task.reaches("merged").turns()[1].commit)["one.txt"]).toBe(
        "good 1",
      );
    }));
});
