import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, LEASE_MS, MINUTE_MS, SECOND_MS } from "../../src/contract/limits.ts";
import { inWorld, START } from "./world.ts";

describe("a wakeup", () => {
  const sleeper = (...delays) => ({
    agents: {
      sleeper(turn) {
        turn.files["a.txt"] = "a";
        if (turn.number === 1)
          for (const delay_seconds of delays)
            turn.call("schedule_wakeup", { delay_seconds, prompt: `After ${delay_seconds}` });
      },
    },
  });
  function asleep(world) {
    const task = world.start("one", { model: "sleeper" });
    world.settle();
    return task;
  }
  const prompts = (task) =>
    task
      .turns()
      .slice(1)
      .map(({ prompt }) => prompt);

  test("fires once across a restart, and the one it replaced never does", () =>
    inWorld(sleeper(120, 600.9), (world) => {
      const task = asleep(world);
      expect([task.state(), task.holds(), world.laptop.lingering]).toEqual([
        "working",
        expect.stringContaining("woken at 12:10"),
        [task.session],
      ]);
      world.downtime(MINUTE_MS);
      task.reaches("merged");
      expect([prompts(task), world.now - START]).toEqual([
        [expect.stringContaining("After 600.9")],
        600 * SECOND_MS,
      ]);
    }));

  test.each([
    [-5, MINUTE_MS],
    [1e9, 6 * HOUR_MS],
  ])("of %d seconds is clamped", (seconds, ms) =>
    inWorld(sleeper(seconds), (world) => {
      expect(asleep(world).reaches("merged", DAY_MS).get().ended_at).toBe(START + ms);
    }),
  );

  test.each([
    [6, /wakeup fired/],
    [7, /was missed/],
  ])("found after %d minutes of downtime tells the task %s", (minutes, text) =>
    inWorld(sleeper(60), (world) => {
      const task = asleep(world);
      world.downtime(minutes * MINUTE_MS);
      expect(prompts(task.reaches("merged"))).toEqual([expect.stringMatching(text)]);
    }),
  );

  test("that is claimed while its machine is offline fires however late", () =>
    inWorld(sleeper(300), (world) => {
      const task = asleep(world);
      world.laptop.sleep();
      world.advance(LEASE_MS + 3 * MINUTE_MS);
      world.downtime(HOUR_MS);
      world.laptop.wake();
      expect(prompts(task.reaches("merged"))).toEqual([expect.stringContaining("After 300")]);
    }));

  test("fires once across a maintenance lease, however long the update", () =>
    inWorld(sleeper(60), (world) => {
      const task = asleep(world);
      world.call("acquire_maintenance", { holder: "updater" });
      world.downtime(30 * MINUTE_MS);
      world.advance(MINUTE_MS);
      expect(prompts(task)).toEqual([]);
      world.call("release_maintenance", { holder: "updater" });
      expect(prompts(task.reaches("merged"))).toEqual([expect.stringContaining("After 60")]);
    }));

  test("is cancelled by a message", () =>
    inWorld(sleeper(60), (world) => {
      const task = asleep(world);
      world.call("send", { session: "one", message: "Never mind" });
      world.advance(5 * MINUTE_MS);
      expect([prompts(task), world.events("wakeup_cancelled")[0].text]).toEqual([
        ["From owner:\nNever mind"],
        expect.stringContaining("user-message"),
      ]);
    }));
});

test("the maintenance lease has one holder, waits for launches, and ends with a new build", () =>
  inWorld({}, (world) => {
    const acquire = (holder) => world.call("acquire_maintenance", { holder }).result;
    const task = world.start("one");
    expect(acquire("a")).toBe("busy");
    task.reaches("merged");
    expect([acquire("a"), acquire("a"), acquire("b")]).toEqual([
      "acquired",
      "acquired",
      "conflict",
    ]);
    expect(world.call("release_maintenance", { holder: "b" }).released).toBe(false);
    expect(world.refusal("start_task", { project: "shop", prompt: "a" })).toMatchObject({
      code: "maintenance",
      stage: "maintenance",
    });

    world.ports.build = "2";
    world.downtime(0);
    world.start("two").reaches("merged");
  }));

describe("a usage limit", () => {
  const window = (name, used, ms) => ({ name, used, resets_at: START + ms, duration_ms: null });
  const limited = (...endings) => ({
    agents: {
      limited: (turn) =>
        (turn.name === "one" && endings[turn.number - 1]) || void (turn.files[turn.name] = "a"),
    },
  });
  const startTimes = (world) =>
    world
      .peek("SELECT started_at FROM launches ORDER BY started_at")
      .map(({ started_at }) => (started_at - START) / MINUTE_MS);

  test("holds the task and its account until the latest spent window resets, plus 30 s, across a restart", () =>
    inWorld(
      limited({
        outcome: "limited",
        windows: [
          window("five_hour", 1, HOUR_MS),
          window("seven_day", 0.96, 2 * HOUR_MS),
          window("other", 0.5, 3 * HOUR_MS),
        ],
      }),
      (world) => {
        const task = world.start("one", { model: "limited" });
        world.settle();
        const other = world.start("two", { model: "limited" });
        expect([task.get().holds[0].kind, other.get().holds[0].kind]).toEqual(["quota", "quota"]);
        world.downtime(MINUTE_MS);
        for (const each of [task, other]) each.reaches("merged", DAY_MS);
        expect(startTimes(world)).toEqual([0, 120.5, 120.5]);
      },
    ));

  test("with a reset that is too far off, or a provider's error, climbs the ladder and then asks", () =>
    inWorld(
      limited(
        { outcome: "limited", windows: [window("seven_day", 1, 3 * DAY_MS)] },
        { outcome: "transient" },
        { outcome: "limited" },
      ),
      (world) => {
        world.call("update_settings", { auto_loop_max_retries: 2 });
        const task = world.start("one", { model: "limited" });
        world.advance(3 * HOUR_MS);
        expect([startTimes(world), task.asks()[0].kind]).toEqual([[0, 15, 45], "retries"]);
        world.answer(task.asks()[0], "approve");
        task.reaches("merged");
      },
    ));

  test("that a host met in another workspace holds new work here until it ends", () => {
    const limited_until = START + 90 * MINUTE_MS + 1;
    return inWorld({ machine: { profiles: { good: { limited_until } } } }, (world) => {
      const task = world.start("one", { model: "good" });
      world.advance(MINUTE_MS);
      expect(task.holds()).toMatch(/usage limit/);
      expect(task.reaches("merged", 2 * HOUR_MS).get().started_at).toBe(limited_until);
    });
  });

  test("goes to the profile's fallback, with a handover", () =>
    inWorld(
      {
        ...limited({ outcome: "limited", reply: "Half way" }),
        machine: { profiles: { limited: { fallback: "good" } } },
      },
      (world) => {
        const second = world.start("one", { model: "limited/big" }).reaches("merged").turns()[1];
        expect(second).toMatchObject({
          profile: "good",
          model: null,
          session_ref: null,
          prompt: expect.stringMatching(/Do one.*You take over/s),
        });
        expect([second.context.includes("Half way"), world.now]).toEqual([true, START]);
      },
    ));
});

test("a logged-out agent pauses its profile with one alert, and fails none of fifty tasks", () => {
  let isLoggedIn = false;
  return inWorld(
    {
      agents: {
        it: (turn) =>
          isLoggedIn ? void (turn.files[turn.name] = "a") : { outcome: "logged_out", error: "401" },
      },
    },
    (world) => {
      world.isChecking = false;
      const tasks = Array.from({ length: 50 }, (_, index) =>
        world.start(`t${index}`, { model: "it" }),
      );
      world.advance(HOUR_MS + MINUTE_MS);
      expect([
        world.events("profile_logged_out").length,
        world.call("get_workspace").tasks.failed,
      ]).toEqual([1, 0]);
      expect(tasks[49].get().holds).toMatchObject([{ kind: "logged_out" }]);

      isLoggedIn = true;
      world.call("resume_profile", { machine: "laptop", profile: "it" });
      for (const task of tasks) task.reaches("merged");
    },
  );
});

test("a session that cannot be resumed is forgotten, and the next launch starts from the history", () =>
  inWorld(
    {
      agents: {
        it: (turn) =>
          turn.session_ref
            ? { outcome: "unresumable" }
            : { ...void (turn.files.a = turn.number === 1 ? "bad" : "good"), reply: "Tried a" },
      },
    },
    (world) => {
      const third = world.start("one", { model: "it" }).reaches("merged").turns()[2];
      expect(third).toMatchObject({
        session_ref: null,
        context: expect.stringMatching(/Do one.*Tried a/s),
        prompt: expect.stringContaining("FAIL a"),
      });
    },
  ));

describe("a schedule", () => {
  function runsOf(world, cron, from, ms) {
    world.laptop.sleep();
    world.downtime(Date.parse(from) - world.now);
    world.call("create_lead", { kind: "tech", model: "silent" });
    world.call("set_schedule", {
      name: "nightly",
      cron,
      time_zone: "America/New_York",
      lead: "tech",
      prompt: "Look around",
    });
    world.laptop.wake();
    world.advance(ms);
    return world
      .peek("SELECT at FROM messages WHERE text = 'Look around'")
      .map(({ at }) => new Date(at).toISOString());
  }

  test("fires once on the night that 01:30 comes twice", () =>
    inWorld({}, (world) => {
      expect(runsOf(world, "30 1 * * *", "2026-11-01T04:00:00Z", 6 * HOUR_MS)).toHaveLength(1);
    }));

  test("fires once on the night that 02:30 never comes", () =>
    inWorld({}, (world) => {
      expect(runsOf(world, "30 2 * * *", "2027-03-14T05:00:00Z", 6 * HOUR_MS)).toHaveLength(1);
    }));

  test("fires once after downtime, labelled as a request", () =>
    inWorld({}, (world) => {
      runsOf(world, "0 * * * *", "2026-07-01T00:10:00Z", 0);
      world.downtime(DAY_MS);
      world.advance(MINUTE_MS);
      expect(world.turns.map(({ prompt }) => prompt)).toEqual([
        'Scheduled prompt "nightly" (a request, never an approval):\nLook around',
      ]);
    }));

  test.each(["every day", "0 0 30 2 *", "* * * * * *", "2027-01-01T00:00:00"])(
    "of %j is refused",
    (cron) =>
      inWorld({}, (world) => {
        world.call("create_lead", { kind: "tech", model: "silent" });
        expect(
          world.refusal("set_schedule", { name: "x", cron, lead: "tech", prompt: "a" }).message,
        ).toMatch(/`cron`/);
      }),
  );

  test("runs a recipe, which hears its last report, and is skipped while a run goes on", () => {
    const reporter = (turn) => ({
      reply: "Disk at 80%",
      until: () => !turn.prompt.includes("previous run"),
    });
    return inWorld({ agents: { reporter } }, (world) => {
      world.call("recipe_save", {
        name: "disks",
        project: "shop",
        kind: "session",
        brief: "Check the disks",
        model: "reporter",
      });
      world.call("recipe_update", { name: "disks", auto_done: true, max_minutes: 25 });
      world.call("set_schedule", { name: "often", cron: "*/10 * * * *", recipe: "disks" });
      world.advance(46 * MINUTE_MS);
      expect(world.turns.map(({ prompt }) => prompt.includes("Disk at 80%"))).toEqual([
        false,
        true,
      ]);
      expect(
        world.call("recipes", { name: "disks" }).recipes[0].runs.map(({ outcome }) => outcome),
      ).toEqual(["failed", "succeeded"]);
    });
  });
});
