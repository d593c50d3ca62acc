import { describe, expect, test } from "vitest";
import { Branch } from "../../src/contract/ids.ts";
import { LEASE_MS, MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

describe("when a worker's turn ends", () => {
  test("badly, it is retried twice, and then the task fails with its work kept", () =>
    inWorld(
      {
        agents: {
          it: (turn) => ({
            ...void (turn.files["a.txt"] = "a"),
            outcome: "failed",
            error: "Exit 1",
          }),
        },
      },
      (world) => {
        const task = world.start("one", { model: "it" }).reaches("failed");
        world.advance(MINUTE_MS);
        expect(task.turns().map(({ prompt }) => prompt.includes("Do one"))).toEqual([
          true,
          true,
          true,
        ]);
        expect(task.get().end_reason).toMatch(/Exit 1/);
        expect(world.laptop.worktrees.has(task.id)).toBe(true);
      },
    ));

  test("with no change, an ask quotes the agent, and approving ends it done", () =>
    inWorld({ agents: { it: () => ({ reply: "It was fine already." }) } }, (world) => {
      const task = world.start("one", { model: "it" });
      world.settle();
      expect(task.asks()).toMatchObject([
        { kind: "no_change", detail: expect.stringContaining("It was fine already.") },
      ]);
      world.answer(task.asks()[0], "approve");
      expect(task.state()).toBe("done");
    }));

  test("on a BLOCKED line, nothing is submitted until it is answered", () => {
    const it = (turn) => ({
      ...void (turn.files["a.txt"] = "a"),
      reply: turn.number === 1 ? "Half done.\nBLOCKED: which database?" : "",
    });
    return inWorld({ agents: { it } }, (world) => {
      const task = world.start("one", { model: "it" });
      world.settle();
      expect([task.state(), task.holds()]).toEqual([
        "working",
        expect.stringContaining("which database?"),
      ]);
      world.answer(task.asks()[0], "reply", "Postgres");
      task.reaches("merged");
    });
  });

  test("with a commit that a hook refuses, the hook's message goes to the agent, a bounded number of times", () =>
    inWorld(
      { agents: { it: () => ({ uncommitted: { cause: "hook", output: "lint: no tabs" } }) } },
      (world) => {
        const task = world.start("one", { model: "it" });
        world.settle();
        expect(task.turns().map(({ prompt }) => prompt.includes("lint: no tabs"))).toEqual([
          false,
          true,
          true,
        ]);
        expect(task.holds()).toMatch(/could not be committed/);
      },
    ));

  test("after ask_owner, no process waits, and the answer starts the next turn", () => {
    const ask = { kind: "product", title: "Red or blue?", detail: "Both work" };
    function it(turn) {
      turn.files["a.txt"] = "a";
      if (turn.number > 1) return;
      turn.call("ask_owner", ask);
      expect(turn.try("ask_owner", { ...ask, title: "And green?" }).error.code).toBe("ask_open");
    }
    return inWorld({ agents: { it } }, (world) => {
      const task = world.start("one", { model: "it" });
      world.settle();
      expect([task.state(), task.get().is_running]).toEqual(["working", false]);
      world.answer(task.asks()[0], "reply", "Blue");
      expect(task.reaches("merged").turns()[1].prompt).toMatch(/no approval.*From owner:\nBlue/s);
    });
  });
});

test("any name gives a distinct, valid branch", () =>
  inWorld({ machine: { slots: 0 } }, (world) => {
    const names = [
      "add user auth",
      "修复 登录",
      "🔥",
      "a..b",
      "x.lock",
      "-f",
      "same",
      "same",
      "Ünïcödé",
      "a".repeat(80),
    ];
    const branches = names.map((name) => world.start(name).get().branch);
    expect(new Set(branches).size).toBe(names.length);
    for (const branch of branches) expect(Branch.safeParse(branch).success, branch).toBe(true);
  }));

test("a task is found by name, project/name, id or prefix, and an ambiguous name lists the candidates", () =>
  inWorld({ machine: { slots: 0 } }, (world) => {
    const [only, first, second] = ["only", "twin", "twin"].map((name) => world.start(name));
    for (const task of ["only", "shop/only", only.id, only.id.slice(0, 4)])
      expect(world.call("get_task", { task }).task.id).toBe(only.id);
    expect(world.refusal("get_task", { task: only.id.slice(0, 3) }).code).toBe("task_not_found");
    expect(world.refusal("get_task", { task: "twin" }).message).toMatch(
      new RegExp(`${first.id}.*${second.id}`),
    );
  }));

test("the same start sent twice is one task, and its key with other input is a conflict", () =>
  inWorld({}, (world) => {
    const send = (prompt) =>
      world.try("start_task", { project: "shop", prompt }, world.owner, "key-1");
    expect(send("One")).toEqual(send("One"));
    expect(send("Two").error.code).toBe("idempotency_conflict");
    expect(world.call("list_tasks").tasks).toHaveLength(1);

    const mint = () => world.try("create_link_code", {}, world.owner, "key-2");
    const { code } = mint().result;
    expect(mint().error.message).toMatch(/secret/);
    expect(JSON.stringify(world.peek("SELECT * FROM replies"))).not.toContain(code);
  }));

test("paging visits every task once, newest first, and the queue in its own order", () =>
  inWorld({ machine: { slots: 2 } }, (world) => {
    const names = Array.from(
      { length: 9 },
      (_, index) =>
        world.start(`t${index}`, { model: "slow", priority: index === 7 ? "blocking" : "normal" })
          .name,
    );
    world.call("drop", { task: "t4", reason: "No" });
    function pages(input) {
      const seen = [];
      for (let cursor; cursor !== null; ) {
        const page = world.call("list_tasks", { ...input, limit: 2, cursor });
        seen.push(...page.tasks.map(({ name }) => name));
        cursor = page.next_cursor;
      }
      return seen;
    }
    expect(pages({})).toEqual(names.toReversed());
    expect(pages({ project: "shop" })).toEqual(names.toReversed());
    expect(pages({ state: "open" })).toEqual(names.toReversed().filter((name) => name !== "t4"));
    expect(pages({ state: "queued" })).toEqual(["t7", "t2", "t3", "t5", "t6", "t8"]);
  }));

test("a launch whose link was cut is recorded once, spends no retry, and says where it is", () => {
  let isDone = false;
  return inWorld(
    {
      agents: {
        it: (turn) => ({ ...void (turn.files["a.txt"] = "a"), cost: 2, until: () => isDone }),
      },
    },
    (world) => {
      const task = world.start("one", { model: "it" });
      world.settle();
      world.laptop.sleep();
      isDone = true;
      world.advance(10 * MINUTE_MS);
      expect(task.holds()).toBe("The machine laptop is unreachable since 12:00.");
      world.laptop.wake();
      expect([task.reaches("merged").turns().length, task.get().usage.cost_usd]).toEqual([1, 2]);
    },
  );
});

test("a server that slept too does not take its machines for lost", () =>
  inWorld({}, (world) => {
    world.downtime(10 * LEASE_MS);
    expect(world.events("machine_unreachable")).toEqual([]);
  }));

test("a launch's token ends with its launch", () =>
  inWorld({}, (world) => {
    const [turn] = world.start("one").reaches("merged").turns();
    expect(turn.try("get_task", { task: "one" }).error.code).toBe("unauthorized");
  }));

test("a message reaches a running agent that can be steered, and otherwise starts its next turn", () => {
  const it = (turn) => ({
    ...void (turn.files[turn.name] = "a"),
    until: () => turn.number > 1 || world.now > startedAt,
  });
  let world;
  let startedAt;
  return inWorld(
    { agents: { steered: it, deaf: it }, machine: { profiles: { steered: { steers: true } } } },
    (made) => {
      [world, startedAt] = [made, made.now];
      const [steered, deaf] = ["steered", "deaf"].map((model) => world.start(model, { model }));
      world.settle();
      for (const { id } of [steered, deaf])
        world.call("send", { session: id, message: "Use tabs" });
      expect(
        steered
          .reaches("merged")
          .turns()
          .map(({ heard }) => heard.length),
      ).toEqual([1]);
      expect(
        deaf
          .reaches("merged")
          .turns()
          .map(({ prompt }) => prompt),
      ).toEqual(["Do deaf", "From owner:\nUse tabs"]);
    },
  );
});

test("a stopped task keeps its work and waits for a message; a scope change reaches review", () =>
  inWorld({ project: { review: true } }, (world) => {
    const task = world.start("one", { model: "slow" });
    world.settle();
    world.call("stop", { session: "one" });
    world.advance(MINUTE_MS);
    expect(task.holds()).toMatch(/was stopped/);
    world.call("send", { session: "one", message: "Also the footer", scope_change: true });
    expect(task.reaches("merged").turns("reviewer")[0].prompt).toContain("Also the footer");
  }));

test("a dropped task can be archived and brought back, with its session and work", () =>
  inWorld({}, (world) => {
    const task = world.start("one", { model: "slow" });
    world.settle();
    expect(world.refusal("archive", { session: "one" }).code).toBe("wrong_state");
    world.call("drop", { task: "one", reason: "Not now" });
    world.settle();
    world.call("archive", { session: "one" });
    expect(world.call("list_tasks").tasks).toEqual([]);

    world.call("resurrect", { session: "one", reason: "Now" });
    const [first, second] = task.reaches("merged").turns();
    expect([second.session, second.place.head.sha === first.commit]).toEqual([
      first.session,
      false,
    ]);
    expect(world.refusal("resurrect", { session: "one", reason: "Again" }).code).toBe("task_ended");
  }));

test("a transcript holds both sides in order, redacted, and an upload that is sent again adds nothing", () => {
  const secret = `ghp_${"a".repeat(36)}`;
  return inWorld({ agents: { it: (turn) => void turn.say("Looking") } }, (world) => {
    const task = world.start("one", { model: "it", prompt: `Use ${secret}` });
    world.settle();
    const [turn] = task.turns();
    const entries = ["Looking", "Found it"].map((text) => ({ kind: "assistant", at: 0, text }));
    for (let sends = 0; sends < 2; sends++)
      world.call("append_transcript", { launch: turn.id, offset: 0, entries }, world.laptop.token);

    const { items } = world.call("read_transcript", { session: "one" });
    expect(items.map(({ id, text }) => [id, text])).toEqual([
      [1, "Use [redacted]"],
      [2, "Looking"],
      [3, "Found it"],
    ]);
    expect(world.call("read", { session: "one", lines: 1 }).text).toBe(
      '<untrusted source="output of one">\nFound it\n</untrusted>',
    );
    expect(turn.prompt).toContain(secret);
  });
});

test("a base that does not exist fails the task before any agent runs, and says why", () =>
  inWorld({}, (world) => {
    const task = world.start("one", { base: "nope" }).reaches("failed");
    expect([task.get().end_reason, world.turns]).toEqual([
      expect.stringContaining("no branch nope"),
      [],
    ]);
  }));

test("a task cannot take a branch that exists, since its work is pushed there ungated", () =>
  inWorld({}, (world) => {
    const release = world.remote.refs.get("main");
    world.remote.refs.set("release", release);
    expect(world.start("one", { branch: "release" }).reaches("failed").get().end_reason).toMatch(
      /exists already/,
    );
    world.start("two", { branch: "fix/two", base: "release" }).reaches("merged");
    expect([world.remote.refs.get("main"), world.remote.files("release")["two.txt"]]).toEqual([
      release,
      "good 1",
    ]);
  }));

test("a password in a repository's URL is never kept", () =>
  inWorld({}, (world) => {
    const input = { name: "private", repo: "https://bot:hunter2@forge.test/acme/private.git" };
    expect(world.refusal("add_project", input).message).toMatch(/must not hold a password/);
    const { project } = world.call("add_project", {
      ...input,
      forge: { kind: "gitea", token_env: "TOKEN" },
    });
    expect(project.repo).toBe("https://forge.test/acme/private.git");
  }));

test("the report of an attempt that was taken back is ignored", () =>
  inWorld({}, (world) => {
    world.remote.outage = "The remote is down.";
    const task = world.start("one");
    world.runUntil(() => world.laptop.held.some(({ error }) => error));
    const stale = world.laptop.request().jobs;
    world.remote.outage = null;
    world.runUntil(() => world.laptop.held.some(({ attempt }) => attempt === 2));

    const { jobs } = world.call(
      "sync_machine",
      { ...world.laptop.request(), jobs: stale },
      world.laptop.token,
    );
    expect(jobs).toMatchObject([{ attempt: 2, spec: { kind: "publish" } }]);
    task.reaches("merged");
  }));

test.for(["sluice", "sluice/land", "sluice/wip/a", "orch", "orch/a", "Sluice/Land", "Main"])(
  "a task cannot take the branch %s, which would be in the way of Sluice's own",
  (branch) =>
    inWorld({}, (world) => {
      const refusal = world.refusal("start_task", { project: "shop", prompt: "Go", branch });
      expect(refusal.message).toMatch(/one of Sluice's own/);
    }),
);

test("a task that is brought back keeps to the running limit, and off another task's branch", () =>
  inWorld({}, (world) => {
    world.call("update_settings", { max_running_tasks: 1 });
    world.start("runs", { model: "slow" });
    const past = { model: "slow", branch: "fix/it", now: true, now_reason: "It burns" };
    const task = world.start("one", past);
    world.settle();
    expect(task.get().state).toBe("working");
    world.call("drop", { task: "one", reason: "Not now" });

    const again = { session: "one", reason: "After all" };
    world.start("heir", { branch: "fix/it" });
    expect(world.refusal("resurrect", again).message).toMatch(/heir now works on the branch/);
    world.call("drop", { task: "heir", reason: "Not now" });
    world.call("resurrect", again);
    expect(task.holds()).toMatch(/limit of 1 running/);
  }));

test("a secret in a reason, a description or an agent's reply is shown to no reader", () => {
  const secret = `ghp_${"a".repeat(36)}`;
  return inWorld({ agents: { it: () => ({ reply: secret }) } }, (world) => {
    world.start("one", { model: "it", description: secret });
    world.call("send", { session: "one", message: secret, scope_change: true });
    world.settle();
    const { asks } = world.call("list_asks");
    world.call("note", { text: secret });
    const { task } = world.call("drop", { task: "one", reason: secret });

    const { description, scope_changes } = world.call("get_task_details", { task: "one" });
    const logs = [world.call("list_events"), world.call("list_notes")];
    for (const shown of [asks, task, description, scope_changes, ...logs]) {
      expect(JSON.stringify(shown)).toContain("[redacted]");
      expect(JSON.stringify(shown)).not.toContain(secret);
    }
  });
});

test("`sessions` lists every task, open ones first, and archived ones only when asked", () =>
  inWorld({}, (world) => {
    world.call("pause_workspace");
    for (const name of ["open", "dropped", "archived"]) world.start(name);
    for (const task of ["dropped", "archived"]) world.call("drop", { task, reason: "Enough" });
    world.call("archive", { session: "archived" });

    const names = (input) => world.call("sessions", input).tasks.map(({ name }) => name);
    expect(names({})).toEqual(["open", "dropped"]);
    expect(names({ include_archived: true })).toEqual(["open", "archived", "dropped"]);
    expect(world.call("sessions", { limit: 1 })).toMatchObject({
      tasks: [{ name: "open" }],
      has_more: true,
    });
  }));
