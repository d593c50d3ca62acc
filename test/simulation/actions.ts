import { HOUR_MS } from "../../src/contract/limits.ts";

/** What the owner and other people do, each with its weight. Any call may be refused. */
export function actionsOf(world, maxTasks, hasAttempts) {
  const { random, remote } = world;
  const names = [];
  const onTask = (operation, inputOf) => () =>
    names.length > 0 && world.try(operation, inputOf(random.pick(names)));

  function start() {
    if (names.length >= maxTasks) return;
    const name = `t${names.length}`;
    const extras = [
      { needs: names.slice(-1) },
      { after: "any" },
      { priority: random.pick(["urgent", "background"]) },
      { plan_only: true },
      { scope: [`${name}.txt`, "migrations"] },
    ];
    const input = {
      project: "shop",
      prompt: `Do ${name}`,
      name,
      ...(random.chance(0.3) && random.pick(extras)),
    };
    const key = random.text(8);
    // The reply may be lost, and the call sent again.
    for (let sends = 1 + Number(random.chance(0.2)); sends > 0; sends--)
      world.call("start_task", input, world.owner, key);
    names.push(name);
  }

  /** Each attempt is then a task like any other, to be stopped, dropped, brought back or approved. */
  function startAttempts() {
    if (names.length >= maxTasks) return;
    const input = {
      project: "shop",
      prompt: "Try it",
      name: `a${names.length}`,
      attempts: ["main", "spare"],
    };
    names.push(...(world.try("start_task", input).result?.attempts ?? []).map(({ name }) => name));
  }
  const attempting = [
    [12, startAttempts],
    [2, onTask("choose_attempt", (task) => ({ task }))],
    [3, onTask("resurrect", (session) => ({ session, reason: "Second thoughts" }))],
    [1, onTask("arm", (task) => ({ task }))],
  ];

  function stack() {
    if (names.length >= maxTasks || names.includes("below")) return;
    world.call("add_card", { project: "shop", title: "below" });
    world.call("add_card", { project: "shop", title: "above", parent: "below" });
    world.call("stack", { target: "shop" });
    names.push("below", "above");
  }

  function answer() {
    const ask = random.pick(world.call("list_asks").asks);
    const verdict = random.pick(["approve", "approve", "approve", "reply", "decline"]);
    if (ask)
      world.try("answer_ask", {
        ask: ask.id,
        answer: verdict,
        text: verdict === "reply" ? "Go on" : undefined,
      });
    if (ask?.kind === "brake" && verdict === "approve") world.leadStarts.shift();
  }

  function pushOutside() {
    const branch = random.chance(0.7)
      ? "main"
      : random.pick([...remote.refs.keys()].filter((name) => /^sluice\/t\d|^main/.test(name)));
    const file = random.pick([
      ["outside.txt", random.text(4)],
      ["outside.txt", random.text(4)],
      ["shared.txt", "outside"],
      ["outside.txt", "bad outside"],
    ]);
    remote.push(branch, Object.fromEntries([file]));
  }

  function comment() {
    random
      .pick(remote.pulls)
      ?.comments.push({ id: random.text(6), author: "a-collaborator", text: "Please rename it" });
  }

  const rare = [
    onTask("send", (session) => ({
      session,
      message: "One more thing",
      scope_change: random.chance(0.3),
    })),
    onTask("stop", (session) => ({ session })),
    onTask("drop", (task) => ({ task, reason: "Not needed" })),
    onTask("resurrect", (session) => ({ session, reason: "Needed after all" })),
    onTask("pause_task", (task) => ({
      task,
      for: random.pick(["1h", "until_resumed"]),
      reason: "Later",
      now: random.chance(0.5),
    })),
    onTask("resume_task", (task) => ({ task })),
    onTask("move", (task) => ({ task, machine: random.pick(world.machines).name })),
    onTask("disarm", (task) => ({ task })),
    onTask("sign_off", (task) => ({ task })),
    onTask("start_now", (task) => ({ task, reason: "Hurry" })),
    onTask("review", (target) => ({ target, fresh: true })),
    onTask("start_handoff", (task) => ({ task, model: "spare" })),
    onTask("revert", (task) => ({ task })),
    () => world.call(random.pick(["pause_workspace", "stop_all"])),
    () =>
      world.call("start_night", {
        until: world.now + HOUR_MS,
        max_merges: random.below(3),
        max_cost_usd: 1 + random.below(6),
      }),
    () => world.try("send", { session: "tech", message: "Keep going" }),
    stack,
    comment,
  ];
  return [
    ...(hasAttempts ? attempting : []),
    [12, start],
    [3, answer],
    [2, pushOutside],
    [1, () => world.call("resume_workspace")],
    [7, () => random.pick(rare)()],
  ];
}
