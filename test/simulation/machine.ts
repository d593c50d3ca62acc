import { PROTOCOL } from "../../src/contract/sync.ts";
import { formatToken } from "../../src/contract/token.ts";
import { planSpare, planStarts, planSync } from "../../src/host/sync/plan.ts";
import { JOBS, WAIT } from "./jobs.ts";
import { launch } from "./launch.ts";

/** A host with the real planning and modelled jobs. */
export function createMachine(
  world,
  name,
  { grants, code, slots = 4, agents = {}, profiles = {}, ...report } = {},
) {
  code ??= world.call("create_link_code", { grants }).code;
  const link = world.call("link_machine", { name }, code);
  const worktrees = new Map();
  let held = [];
  let sequence = 0;

  const machine = {
    id: link.machine.id,
    name,
    token: link.token,
    worktrees,
    agents: { ...world.agents, ...agents },
    report: {
      version: "0",
      os: "linux",
      labels: [],
      isolation: "cooperative",
      loaded: null,
      low_disk: null,
      slots,
      check_slots: slots,
      ...report,
    },
    isAsleep: false,
    /** Rung, or with news of its own. */
    isDirty: true,
    syncedAt: 0,
    get held() {
      return held;
    },
    request,
    receive,
    sync,
    work,
    restart,
    upload,
    sleep: () => void (machine.isAsleep = true),
    wake: () => void Object.assign(machine, { isAsleep: false, isDirty: true }),
  };
  const context = { ...world.context, world, machine, worktrees };

  function request() {
    const describe = (profile) => ({
      name: profile,
      engine: "claude",
      account: profile,
      fallback: null,
      steers: false,
      limited_until: null,
      ...profiles[profile],
    });
    const jobs = held
      .filter(({ state }) => state !== "abandoned")
      .map(({ id, attempt, token, result, error }) => ({
        id,
        attempt,
        result,
        error,
        token_hash: token && world.ports.sha256(token),
      }));

    Object.assign(machine, { isDirty: false, syncedAt: world.now });
    return {
      protocol: PROTOCOL,
      sequence: ++sequence,
      load: 0,
      jobs,
      machine: {
        ...machine.report,
        profiles: Object.keys(machine.agents).map(describe),
      },
    };
  }

  function receive(sent, reply) {
    if (reply.is_stale) {
      sequence = Math.max(sequence, reply.sequence);
      machine.isDirty = true;
      return;
    }
    for (const job of held) job.isTokenSynced ||= sent.jobs.some(({ id }) => id === job.id);
    const plan = planSync(held, reply);
    held = held.filter((job) => !plan.forget.includes(job));
    for (const job of plan.abandon) job.state = "abandoned";
    for (const { id, attempt, spec, stop, is_spare } of plan.accept) {
      const token =
        spec.kind === "launch"
          ? formatToken(world.ports.workspace, world.random.text(40))
          : undefined;
      held.push({
        id,
        attempt,
        spec,
        stop,
        is_spare,
        token,
        state: "waiting",
        heard: [],
        entries: 0,
      });
      if (token) machine.isDirty = true;
    }
    for (const { job, assignment } of plan.steer) {
      job.stop = assignment.stop;
      job.is_spare = assignment.is_spare;
      const unheard = (assignment.messages ?? []).filter(
        ({ id }) => !job.heard.some((each) => each.id === id),
      );
      if (job.state === "running") job.heard.push(...unheard);
    }
    machine.lingering = reply.lingering;
  }

  function sync() {
    const sent = request();
    const { result } = world.try("sync_machine", sent, machine.token);
    if (result) receive(sent, result);
  }

  function step(job) {
    try {
      if (world.remote.outage && job.spec.kind !== "launch") throw new Error(world.remote.outage);
      const { done, value } = job.steps.next();
      if (!done) return value !== WAIT;
      job.result = { kind: job.spec.kind, ...value };
    } catch (error) {
      if (job.spec.kind === "launch" || error.name === "AssertionError") throw error;
      job.error = { message: error.message };
    }
    job.state = "finished";
    machine.isDirty = true;
    return true;
  }

  /** Takes one step of each job that `isChosen`. Says whether anything moved. */
  function work(isChosen = () => true) {
    const spare = planSpare(held, machine.report.check_slots);
    for (const job of spare.stop) job.state = "waiting";
    const starts = [...planStarts(held, machine.report.slots), ...spare.start];
    for (const job of starts) {
      job.state = "running";
      job.steps = (job.spec.kind === "launch" ? launch : JOBS[job.spec.kind])(
        context,
        job.spec,
        job,
      );
    }
    let hasMoved = starts.length > 0;
    for (const job of held
      .filter(({ state }) => state === "running" || state === "abandoned")
      .filter(isChosen)) {
      const wasAbandoned = job.state === "abandoned";
      // What was already on its way to the remote, such as a push, still arrives.
      if (!wasAbandoned || job.spec.kind !== "launch") hasMoved = step(job) || hasMoved;
      if (wasAbandoned) held = held.filter((each) => each !== job);
      hasMoved ||= wasAbandoned;
    }
    return hasMoved;
  }

  /** Launches and results outlive the host's process. A reboot kills the agents too. */
  function restart({ isReboot = false } = {}) {
    held = held.filter(
      ({ state, spec }) =>
        state === "finished" || (spec.kind === "launch" && state !== "abandoned"),
    );
    for (const job of held) job.isKilled ||= isReboot && job.state === "running";
    machine.isDirty = true;
  }

  function upload(job, text) {
    const entries = [{ kind: "assistant", at: world.now, text }];
    world.try(
      "append_transcript",
      { launch: job.id, offset: job.entries++, entries },
      machine.token,
    );
  }

  return machine;
}
