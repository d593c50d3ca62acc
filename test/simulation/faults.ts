import { LEASE_MS, MINUTE_MS, SECOND_MS } from "../../src/contract/limits.ts";
import { checkStaleReports } from "./invariants.ts";

/** The network, the machines and the server at their worst, each step with its weight. */
export function faultsOf(world) {
  const { random, remote } = world;
  /** Requests that are still on their way, and may arrive again or late. */
  const delayed = [];
  const anyAwake = () => random.pick(world.machines.filter(({ isAsleep }) => !isAsleep));

  function deliver(machine, request) {
    return checkStaleReports(world, request, () =>
      world.try("sync_machine", request, machine.token),
    ).result;
  }

  function sync(machine) {
    const request = machine.request();
    const fate = random.below(16);
    if (fate < 2) delayed.push([machine, request]);
    if (fate === 0) return;
    const reply = deliver(machine, request);
    if (reply && fate !== 2) machine.receive(request, reply);
    else machine.isDirty = true;
  }

  function run(machine) {
    if (!machine) return;
    for (let rounds = 1 + random.below(4); rounds > 0; rounds--) {
      if (machine.isDirty || random.chance(0.1)) sync(machine);
      machine.work(() => random.chance(0.85));
    }
  }

  /** The alarm may be lost: the next request must then find what is overdue. */
  function pass(ms) {
    world.now += ms;
    if (random.chance(0.8)) world.drain();
  }

  /** In steps, so that the lease's timer is on time and the machine really is given up. */
  function outsleepLease() {
    const sleeper = anyAwake();
    sleeper?.sleep();
    for (let slept = 0; slept <= LEASE_MS; slept += MINUTE_MS) {
      world.now = Math.min(world.now + MINUTE_MS, Math.max(world.now, world.core.nextDueAt()));
      world.drain();
      world.now += 20 * SECOND_MS;
      for (const machine of world.machines) if (!machine.isAsleep) sync(machine);
    }
    world.advance(
      2 * MINUTE_MS,
      () => world.peek("SELECT 1 FROM machines WHERE state = 'unreachable'").length > 0 || !sleeper,
    );
  }

  function vanish() {
    const machine = world.machines.length > 1 && world.machines.pop();
    if (machine) world.call("revoke_machine", { machine: machine.name });
  }

  const steps = [
    [52, () => run(anyAwake())],
    [10, () => pass(random.pick([100, SECOND_MS, 5 * SECOND_MS, 16 * SECOND_MS]))],
    [2, () => delayed.length > 0 && deliver(...delayed.splice(random.below(delayed.length), 1)[0])],
    [2, outsleepLease],
    [6, () => random.pick(world.machines).wake()],
    [2, () => anyAwake()?.restart({ isReboot: random.chance(0.5) })],
    [2, () => world.downtime(random.pick([0, SECOND_MS, 10 * MINUTE_MS]))],
    [3, () => void (remote.outage = random.chance(0.2) ? "The remote is down." : null)],
    [1, () => void (remote.blocker = random.chance(0.3) ? "A person must approve." : null)],
    [1, () => random.chance(0.15) && vanish()],
  ];

  function stop() {
    Object.assign(remote, { outage: null, blocker: null });
    for (const machine of world.machines) machine.wake();
  }
  return { steps, stop };
}
