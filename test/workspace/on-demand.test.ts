import { expect, test } from "vitest";
import { DAY_MS, LEASE_MS, MINUTE_MS } from "../../src/contract/limits.ts";
import { inWorld } from "./world.ts";

/** A workspace with no machine but those that join by its ephemeral code. */
const onDemand = (project, story) =>
  inWorld({ project }, (world) => {
    world.machines.pop();
    world.call("revoke_machine", { machine: "laptop" });
    const { code } = world.call("create_link_code", { ephemeral: true });
    story(world, (name, options) => world.linkMachine(name, { code, ...options }));
  });

const names = (world) => world.call("list_machines").machines.map(({ name }) => name);
const ask = (world, machine, only_if_idle = true) =>
  world.call("leave_workspace", { only_if_idle }, machine.token);
const kill = (world, machine) => world.machines.splice(world.machines.indexOf(machine), 1);

function leave(world, machine, only_if_idle = true, unpublished = []) {
  expect(ask(world, machine, only_if_idle).state).toBe("leaving");
  world.settle();
  let reply = ask(world, machine);
  // Any worktrees that it still has are swept last.
  if (reply.state === "leaving") {
    world.settle();
    reply = ask(world, machine);
  }
  expect(reply).toEqual({ state: "left", unpublished });
  kill(world, machine);
}

function waiting(world, code?: string) {
  const { text } = world.call("get_metrics", {}, (world.viewer ??= world.tokenFor("viewer")));
  const name = code ? `sluice_waiting_work_by_code{code="${code}"}` : "sluice_waiting_work";
  return Number(
    text
      .split("\n")
      .find((line) => line.startsWith(`${name} `))
      .split(" ")
      .at(-1),
  );
}

test("a task whose only host is stopped mid-turn goes on from its checkpoint", () =>
  onDemand({}, (world, join) => {
    const first = join("first");
    const task = world.start("cart", { model: "slow" });
    world.settle();
    expect(ask(world, first).state).toBe("needed");
    leave(world, first, false);
    expect([names(world), waiting(world)]).toEqual([[], 1]);

    join("second");
    task.reaches("merged");
    expect(world.remote.filesOf(task.turns()[1].commit)["cart.txt"]).toBe("good 1");
    world.settle();
    expect([...world.remote.refs.keys()]).toEqual(["main"]);
    expect(world.events("ask_raised")).toEqual([]);
  }));

test("a task that awaits approval needs no machine until it has it, and then only one that merges", () =>
  onDemand({ merge: "manual" }, (world, join) => {
    const worker = join("worker");
    const task = world.start("cart");
    world.runUntil(() => task.asks().length > 0);
    world.advance(MINUTE_MS);
    leave(world, worker);
    expect(waiting(world)).toBe(0);

    world.answer(task.asks()[0], "approve");
    expect(waiting(world)).toBe(1);
    const { code } = world.call("create_link_code", {
      ephemeral: true,
      grants: ["check", "merge"],
    });
    const merger = world.linkMachine("ci", { code });
    task.reaches("merged");
    world.settle();
    leave(world, merger);
    expect([task.turns().length, waiting(world), [...world.remote.refs.keys()]]).toEqual([
      1,
      0,
      ["main"],
    ]);
  }));

test.each(["publish", "check", "reviewer", "build", "land"])(
  "a task whose host is stopped at its %s job lands once, with no ask and no second turn",
  (step) =>
    onDemand({ review: true }, (world, join) => {
      const first = join("first");
      const task = world.start("cart");
      world.runUntil(() => first.held.some(({ spec }) => (spec.role ?? spec.kind) === step));
      leave(world, first, false);
      join("second");
      task.reaches("merged");
      world.settle();
      expect([task.turns().length, world.remote.swaps.length, world.events("ask_raised")]).toEqual([
        1,
        1,
        [],
      ]);
      expect([...world.remote.refs.keys()]).toEqual(["main"]);
    }),
);

test("a killed host leaves the list, and its task goes on from the turn before", () =>
  onDemand({}, (world, join) => {
    const agents = {
      good(turn) {
        turn.files[`${turn.number}.txt`] = "good";
        turn.files["check.txt"] = turn.number === 1 ? "bad" : "good";
        return turn.number === 2 ? { until: () => false } : undefined;
      },
    };
    const doomed = join("doomed", { agents });
    const task = world.start("cart");
    world.runUntil(() => task.turns().length === 2);
    kill(world, doomed);
    join("heir", { agents });
    task.reaches("merged", LEASE_MS + MINUTE_MS);
    expect(names(world)).toEqual(["heir"]);
    expect(task.turns()[2].prompt).toContain("doomed was lost during your turn");
    expect(Object.keys(task.turns()[2].files)).toEqual(expect.arrayContaining(["1.txt", "3.txt"]));
  }));

test("a host that may push no checkpoint says what it takes with it", () =>
  onDemand({ checkpoints: false }, (world, join) => {
    const pod = join("pod");
    const task = world.start("cart", { model: "slow" });
    world.settle();
    const loss =
      "cart: pod has left with work that was not pushed. Its latest commits. The project's checkpoints are off.";
    leave(world, pod, false, [loss]);
    expect(world.events("work_lost")).toMatchObject([{ task: task.id, text: loss }]);
  }));

test("a host that is revoked mid-turn is reported as a killed one is", () =>
  onDemand({}, (world, join) => {
    const pod = join("pod");
    const task = world.start("cart", { model: "slow" });
    world.settle();
    kill(world, pod);
    world.call("revoke_machine", { machine: "pod" });
    join("next");
    task.reaches("merged");
    expect(task.turns()[1].prompt).toContain("pod was lost during your turn");
  }));

test("a host that joins and never answers leaves the list too", () =>
  inWorld({}, (world) => {
    const { code } = world.call("create_link_code", { ephemeral: true });
    world.call("link_machine", { name: "laptop" }, code);
    expect(names(world)).toEqual(["laptop", "laptop-2"]);
    world.advance(LEASE_MS + 1);
    expect(names(world)).toEqual(["laptop"]);
  }));

test("an idle host stays for a retry that is due soon, and for work that only its load holds", () =>
  onDemand({}, (world, join) => {
    const machine = join("pod");
    const task = world.start("cart", { model: "crashing" });
    world.settle();
    expect([machine.held, ask(world, machine).state]).toEqual([[], "needed"]);
    task.reaches("failed");

    machine.report.loaded = "The load is high.";
    machine.sync();
    const held = world.start("held");
    expect(ask(world, machine).state).toBe("needed");
    world.call("drop", { task: held.id, reason: "Not needed" });
    leave(world, machine);
  }));

test("a host stays while another verifies the project that its work waits for", () =>
  onDemand({}, (world, join) => {
    world.addProject({ name: "new" });
    world.start("cart", { project: "new" });
    join("first");
    const second = join("second");
    expect([second.held, ask(world, second).state]).toEqual([[], "needed"]);
  }));

test("a new host reads the forge before it may leave, and a watch does not keep it", () =>
  onDemand({ merge: "manual", forge: { kind: "github" } }, (world, join) => {
    const first = join("first");
    const task = world.start("cart");
    world.runUntil(() => task.asks().length > 0);
    world.advance(MINUTE_MS);
    expect(first.held.map(({ spec }) => spec.kind)).toEqual(["watch"]);
    leave(world, first);
    expect(waiting(world)).toBe(0);

    const second = join("second");
    expect(ask(world, second).state).toBe("needed");
    world.advance(1_000);
    leave(world, second);
  }));

test("a new host reads the tracker before it merges or leaves, so an issue that was closed meanwhile stops its task", () =>
  onDemand({ merge: "manual", issue_label: "sluice" }, (world, join) => {
    const by = { name: "me", login: "me", email: null, is_insider: true };
    const titles = ["wanted", "unwanted"];
    for (const [index, title] of titles.entries())
      world.remote.issues.push({ number: index + 1, title, label: "sluice", by });
    const first = join("first");
    expect(ask(world, first).state).toBe("needed");
    world.advance(MINUTE_MS);
    leave(world, first);

    const [wanted, unwanted] = titles.map((title) => world.task(title));
    for (const task of [unwanted, wanted]) world.answer(task.asks()[0], "approve");
    world.remote.issues[1].closed = true;
    expect([wanted.state(), unwanted.state()]).toEqual(["landing", "landing"]);
    world.remote.trackerDelayMs = 5_000;
    join("second");
    wanted.reaches("merged");
    expect(unwanted.state()).toBe("dropped");
  }));

test("waiting work is what a new machine could take, for each code", () =>
  onDemand({}, (world) => {
    world.call("create_link_code", { ephemeral: true, name: "merges", grants: ["merge"] });
    const first = world.start("first");
    world.start("second");
    world.start("third");
    world.start("dependant", { needs: [first.id] });
    world.start("for-gpu", { machine: "gpu" });
    expect([waiting(world), waiting(world, "on-demand"), waiting(world, "merges")]).toEqual([
      3, 3, 0,
    ]);

    world.call("create_link_code", { ephemeral: true, name: "gpus", labels: ["gpu"] });
    expect([waiting(world), waiting(world, "on-demand"), waiting(world, "gpus")]).toEqual([
      4, 3, 4,
    ]);
    world.call("update_settings", { max_running_tasks: 2 });
    expect(waiting(world)).toBe(2);
    world.call("pause_workspace");
    expect(waiting(world)).toBe(0);
  }));

test("a code carries its terms, and expires without ending its machines", () =>
  inWorld({}, (world) => {
    const terms = { grants: ["check"], projects: ["shop"], labels: ["pool"] };
    const { code } = world.call("create_link_code", {
      ephemeral: true,
      expires_in_days: 0.01,
      ...terms,
    });
    world.linkMachine("pod", { code });
    expect(world.call("list_machines").machines[1]).toMatchObject({ is_ephemeral: true, ...terms });
    const listed = world.call("list_link_codes");
    expect(listed.codes).toMatchObject([{ name: "on-demand", machines: 1, ...terms }]);
    expect(JSON.stringify(listed)).not.toContain(code);

    world.advance(DAY_MS + MINUTE_MS);
    expect(world.refusal("link_machine", { name: "late" }, code).code).toBe("unauthorized");
    expect([world.call("list_link_codes").codes, names(world)]).toEqual([[], ["laptop", "pod"]]);
    expect(world.refusal("create_link_code", { expires_in_days: 1 }).message).toContain(
      "15 minutes",
    );
  }));

test("revoking a code unlinks its machines, and their tasks go on", () =>
  onDemand({}, (world, join) => {
    const pod = join("pod");
    const task = world.start("cart", { model: "slow" });
    world.settle();
    world.linkMachine("desk");
    expect(world.call("revoke_link_code", { link_code: "on-demand" })).toEqual({
      unlinked: ["pod"],
    });
    kill(world, pod);
    expect(world.refusal("leave_workspace", { only_if_idle: true }, pod.token).code).toBe(
      "unauthorized",
    );
    expect(() => join("another")).toThrow(expect.objectContaining({ code: "unauthorized" }));
    task.reaches("merged");
  }));

test("an ephemeral machine never holds a project's paths, whatever it calls itself", () =>
  inWorld({ project: { repo: "/home/me/shop" } }, (world) => {
    world.machines.pop();
    world.call("revoke_machine", { machine: "laptop" });
    const { code } = world.call("create_link_code", { ephemeral: true });
    world.linkMachine("laptop", { code });
    expect(world.call("get_project", { project: "shop" }).project.holds[0].reason).toContain(
      "no longer linked",
    );
    expect(world.addProject({ name: "other", repo: "/srv/other" }).machine).toBeNull();
    expect(world.call("get_project", { project: "other" }).project).toMatchObject({
      machine: null,
      is_verified: false,
    });
    expect(
      world.refusal("update_project", { project: "other", machine: "laptop" }).message,
    ).toContain("is ephemeral");
  }));

test("departed machines do not pile up, and old tasks can still be read", () =>
  onDemand({}, (world, join) => {
    const first = join("pod");
    const task = world.start("cart").reaches("merged");
    world.advance(MINUTE_MS);
    leave(world, first);
    world.isChecking = false;
    for (let count = 0; count < 110; count++) {
      world.now += 1;
      leave(world, join("pod"));
    }
    expect(world.peek("SELECT id FROM machines WHERE link_code IS NOT NULL")).toHaveLength(100);
    expect(world.call("get_task_details", { task: task.id }).launches[0].machine).toBe(
      "an ephemeral machine",
    );
    world.advance(LEASE_MS + 1);
  }));
