import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { platform } from "../../src/host/platform/index.ts";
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

describe("the machine is kept awake", () => {
  const isAwake = ({ sandbox }: Sluice) => existsSync(join(sandbox.root, "awake"));
  const startNight = (sluice: Sluice, bounds = {}) =>
    sluice.call("start_night", { until: Date.now() + 3_600_000, ...bounds });

  test("from a night's start until it is ended, the option is off, or the host dies", async () => {
    const sluice = await startSluice({ apart: true });
    expect(isAwake(sluice)).toBe(false);
    for (const end of [
      () => sluice.call("end_night", {}),
      async () => sluice.configure({ keep_awake: false }),
      () => sluice.host.kill("SIGKILL"),
    ]) {
      sluice.configure({ keep_awake: true });
      await startNight(sluice);
      await until(() => isAwake(sluice), 10_000);
      await end();
      await until(() => !isAwake(sluice), 10_000);
    }
  });

  test("until a night's end, even if its server is gone by then", async () => {
    const sluice = await startSluice({ apart: true });
    await startNight(sluice, { until: Date.now() + 4_000 });
    await until(() => isAwake(sluice));
    await sluice.server.kill();
    await until(() => !isAwake(sluice), 30_000);
  });

  test("while an agent works, and no longer", async () => {
    const sluice = await startSluice({ profiles: { work: `${waitForFile("../go")}; touch a` } });
    await sluice.addProject();
    expect(isAwake(sluice)).toBe(false);
    const task = await sluice.start("work");
    await until(() => isAwake(sluice));
    sluice.sandbox.write(join(sluice.worktree(task), "../go"), "");
    await sluice.merged(task);
    await until(() => !isAwake(sluice), 30_000);
  });

  test.each([
    ["refuses", "#!/bin/sh\necho Access denied >&2; exit 1", /said "Access denied"/],
    ["is missing", null, /is not installed/],
  ])("or else that is said once, if the program %s", async (_, script, cause) => {
    const sandbox = createSandbox();
    const [program] = platform.keepAwake;
    if (script) sandbox.write(`bin/${program}`, script);
    else sandbox.sh(`rm bin/${program}; ln -s $(which git sh touch) bin`);
    const env = script ? {} : { PATH: sandbox.folder("bin") };
    const sluice = await startSluice({ sandbox, env, profiles: { work: "touch a" } });
    await sluice.addProject();
    await startNight(sluice);
    await sluice.merged(await sluice.start("work"));
    expect(sluice.host.output().match(/cannot keep this machine awake.*/g)).toEqual([
      expect.stringMatching(cause),
    ]);
  });
});
