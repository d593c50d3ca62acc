import { createHash } from "node:crypto";
import type { Client } from "../src/client/index.ts";
import type { JobSpec } from "../src/contract/jobs/index.ts";
import { SYNC_WITH_DOORBELL_MS } from "../src/contract/limits.ts";
import type { HeldJob } from "../src/contract/sync.ts";
import { openDoorbell } from "../src/host/sync/doorbell.ts";
import { jobKey } from "../src/host/sync/plan.ts";
import { TASK } from "./calls.ts";
import { type Figure, inParallel, timed, until } from "./figure.ts";
import { withLocalServer } from "./local-server.ts";
import {
  addPlayedProject,
  createPlayedRemote,
  lightly,
  linkPlayedMachine,
  type PlayedRemote,
} from "./played-machine.ts";

export async function measureFleet(program: string): Promise<Figure[]> {
  const floor = await withLocalServer(program, (server) => drain(server, 100, 1_000));
  const value = await withLocalServer(program, (server) => drain(server, 1_000, 10_000));
  const name = "A task of 10,000 on 1,000 machines, against 1,000 on 100";
  return [{ name, unit: "ms", value, floor, at_most: 1.5 }];
}

/** The time per task, from a full queue until all are merged. */
async function drain(server: Client, machines: number, tasks: number): Promise<number> {
  const owner = lightly(server);
  const remote = createPlayedRemote();
  const first = await linkPlayedMachine(owner, "first", 0);
  await addPlayedProject(owner, first, remote);
  await owner.call("revoke_machine", { machine: "first" });
  await owner.call("pause_workspace", {});
  await inParallel(tasks, 16, () => owner.call("start_task", TASK));

  const fleet: Awaited<ReturnType<typeof play>>[] = [];
  await inParallel(machines, 16, async (index) =>
    fleet.push(await play(owner, remote, `machine-${index}`)),
  );
  await until(() => fleet.every(({ isIdle }) => isIdle()));
  const totalMs = await timed(async () => {
    await owner.call("resume_workspace", {});
    await until(() => remote.merges.size === tasks);
  });
  await until(
    async () => (await owner.call("list_tasks", { state: "open", limit: 1 })).tasks.length === 0,
  );
  await Promise.all(fleet.map(({ close }) => close()));

  const counts = [...remote.launches.values(), ...remote.merges.values()];
  if (counts.length !== 2 * tasks || counts.some((count) => count !== 1)) {
    throw new Error("A task was lost, or was run or merged twice.");
  }
  return totalMs / tasks;
}

/** A machine with a real doorbell, which syncs as often as a real host would. */
async function play(owner: Client, remote: PlayedRemote, name: string) {
  const { token, sync } = await linkPlayedMachine(owner, name, 1);
  let held = new Map<string, { report: HeldJob; launch?: JobSpec }>();
  let syncing: Promise<void> | undefined;
  let [isDue, isClosed] = [false, false];

  async function exchange(): Promise<void> {
    while (isDue && !isClosed) {
      isDue = false;
      const reply = await sync([...held.values()].map(({ report }) => report));
      if (reply.is_stale) continue;
      const next: typeof held = new Map();
      for (const { id, attempt, spec } of reply.jobs) {
        const known = held.get(jobKey({ id, attempt }));
        // A launch takes two syncs: the first carries its token, and only then does its agent run.
        const job = known?.launch
          ? { report: { ...known.report, result: remote.perform(known.launch) } }
          : (known ?? begin({ id, attempt }, spec));
        next.set(jobKey({ id, attempt }), job);
        isDue ||= job !== known;
      }
      held = next;
    }
  }
  function begin(job: HeldJob, spec: JobSpec | undefined) {
    if (spec?.kind !== "launch")
      return { report: { ...job, result: spec && remote.perform(spec) } };
    return {
      report: { ...job, token_hash: createHash("sha256").update(job.id).digest("hex") },
      launch: spec,
    };
  }
  function ring(): void {
    isDue = true;
    syncing ??= exchange().finally(() => (syncing = undefined));
  }

  const { url, workspace } = owner.options;
  const doorbell = openDoorbell(
    { url, workspace, token, name, machine: name, is_local: false },
    ring,
  );
  const poll = setInterval(ring, SYNC_WITH_DOORBELL_MS);
  return {
    isIdle: () => doorbell.isUp() && syncing === undefined,
    close: async () => {
      isClosed = true;
      clearInterval(poll);
      doorbell.close();
      await syncing;
    },
  };
}
