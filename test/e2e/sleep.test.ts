import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { signalProcess } from "../../src/host/processes/identity.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { type Sluice, startSluice } from "../support/sluice.ts";
import { supervisorPids } from "../support/supervisors.ts";

const LIMIT_MS = 6_000;
const LIMIT_MINUTES = LIMIT_MS / 60_000;

/** What a closed lid does on macOS: every process stops, and the clocks go on. */
async function closeLid(sluice: Sluice): Promise<void> {
  const workerd = Number(sluice.sandbox.sh(`pgrep -P ${sluice.server.pid} workerd`));
  const pids = [
    sluice.host.pid,
    workerd,
    ...supervisorPids(sluice.home),
    ...sluice.sandbox.processes(),
  ];
  for (const pid of pids) signalProcess(pid, "SIGSTOP");
  await sleep(LIMIT_MS + 2_000);
  for (const pid of pids) signalProcess(pid, "SIGCONT");
}

/** A command that counts its runs, and prints nothing until the test lets it end. */
function heldCommand(sandbox) {
  const { root } = sandbox;
  return {
    command: `echo run >> '${root}/runs'; ${waitForFile(`${root}/go`)}; sleep 0.5`,
    runs: () => sandbox.sh("cat runs").split("\n").length,
    release: () => sandbox.write("go", ""),
  };
}

describe("a machine that sleeps for longer than the limit", () => {
  test.each([
    ["an agent", { stall_minutes: LIMIT_MINUTES, launch_timeout_minutes: LIMIT_MINUTES }],
    ["a check", { check_timeout_minutes: LIMIT_MINUTES }],
  ])("in the middle of %s goes on, and spends no retry", async (step, limits) => {
    const sandbox = createSandbox();
    const held = heldCommand(sandbox);
    const isCheck = step === "a check";
    const work = isCheck ? "touch a" : `${held.command}; touch a`;
    const sluice = await startSluice({ sandbox, profiles: { work } });
    const repo = await sluice.addProject({ check: isCheck ? held.command : "true", ...limits });
    const task = await sluice.start("work");
    await until(held.runs);

    await closeLid(sluice);
    held.release();
    await sluice.merged(task);

    const { launches } = await sluice.details(task);
    const { events } = await sluice.call("list_events", { limit: 200 });
    expect(launches.map(({ outcome }) => outcome)).toEqual(["completed"]);
    expect(events.filter(({ type }) => type.endsWith("_failed"))).toEqual([]);
    expect([held.runs(), repo.files()]).toEqual([1, ["README.md", "a"]]);
  });
});
