import { HOUR_MS } from "../../src/contract/limits.ts";

/** Agents that fail, loop, hang and stay silent while the storm lasts, and behave after it. */
export function erraticAgents(world) {
  const { random } = world;

  function work(turn) {
    const own = `${turn.name}.txt`;
    for (const path of Object.keys(turn.files)) {
      if (
        path.endsWith(`_${turn.name}.sql`) ||
        (turn.name.startsWith("Repair") && turn.files[path].startsWith("bad"))
      )
        delete turn.files[path];
    }
    turn.files[own] = `good ${turn.id}`;
    const { packet } = turn.place;
    if (packet && (!world.isStormy || random.chance(0.7)))
      turn.files[`${packet.folder}/.DONE`] = "";
    const cost = random.below(3);
    if (!world.isStormy || random.chance(0.55)) return { cost };

    const write = (path, text) => () => void (turn.files[path] = text);
    const mishaps = [
      write(own, "bad in the same way"),
      write(own, `bad in way ${turn.number}`),
      write(`migrations/1_${turn.name}.sql`, "ok"),
      write(`migrations/1_${turn.name}.sql`, "ok"),
      write("shared.txt", turn.name),
      write(".github/workflows/ci.yml", turn.name),
      () => {
        delete turn.files[own];
      },
      () => void turn.try("schedule_wakeup", { delay_seconds: 60, prompt: "Look again" }),
      () =>
        void turn.try("ask_owner", { kind: "decision", title: "Which?", detail: "This or that" }),
      () => ({ reply: "BLOCKED: no idea" }),
      () => ({
        outcome: random.pick([
          "failed",
          "stalled",
          "timed_out",
          "not_started",
          "unresumable",
          "transient",
          "logged_out",
        ]),
      }),
      () => ({
        outcome: "limited",
        windows: [
          { name: "five_hour", used: 1, resets_at: world.now + HOUR_MS / 30, duration_ms: null },
        ],
      }),
      () => ({ until: () => !world.isStormy || random.chance(0.1) }),
      () => ({ until: () => !world.isStormy || random.chance(0.1) }),
    ];
    return { cost, ...random.pick(mishaps)() };
  }

  function review(turn) {
    if (!world.isStormy || random.chance(0.7))
      return void turn.try("submit_review", { verdict: "pass" });
    const finding = { blocking: true, message: "Wrong", file: "a.txt", line: random.below(2) };
    if (random.chance(0.5)) turn.try("submit_review", { verdict: "fail", findings: [finding] });
    return undefined;
  }

  function agent(turn) {
    if (turn.role === "reviewer") return review(turn);
    if (turn.role === "planner")
      return void turn.try("submit_plan", { summary: "Do it", plan: "Do it well" });
    if (turn.permission_mode !== "plan") return work(turn);
    return void turn.try("submit_session_handoff", { report: "Half done" });
  }

  /** Arms what is ready, and starts tasks for as long as it is let. */
  function lead(turn) {
    for (const [, task] of turn.prompt.matchAll(/waits to be armed.*\[task (\w+)\]/g))
      turn.try("arm", { task });
    if (!world.isStormy || random.chance(0.5)) return;
    const start = () =>
      turn.try("start_task", {
        project: "shop",
        prompt: "More",
        name: `lead-${random.text(4)}`,
        plan: false,
        plan_reason: "Small",
      });
    for (let starts = 0; starts < 10 && start().result; starts++) world.leadStarts.push(world.now);
  }

  world.leadStarts = [];
  return { main: agent, spare: agent, lead };
}
