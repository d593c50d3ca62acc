import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SYNC_WITH_DOORBELL_MS, SYNC_WITHOUT_DOORBELL_MS } from "../src/contract/limits.ts";
import { listFolder } from "../src/host/disk/files.ts";
import { type Figure, inTurns, timed, until } from "./figure.ts";
import { median } from "./local-server.ts";
import { type Workbench, withWorkbench } from "./workbench.ts";

const ROUNDS = 21;
const AT_REST_MS = 3_000;

/** A chat's answer, `sluice status`, memory, and hibernation. */
export function measureEveryday(program: string): Promise<Figure[]> {
  return withWorkbench(program, async (bench) => {
    const { owner } = bench;
    const node = (...args: string[]) => bench.run(process.execPath, ...args);
    await bench.addProject("small", 1_000);
    await owner.call("start_task", { project: "small", prompt: "Change one file" });
    await sleep(AT_REST_MS);
    await bench.settle();
    const atRest = sum(descendantsOf(bench).map(({ megabytes }) => megabytes));

    const hibernation = await timeHibernation(bench);

    const [status = 0, bareNode] = await inTurns(
      ROUNDS,
      () => node(program, "status"),
      () => node("-e", "0"),
    );
    const chat = await timeMessages(bench);

    await bench.untilAgentRuns(() =>
      owner.call("start_session", { project: "small", prompt: "Wait", model: "sleeper" }),
    );
    await sleep(1_000);
    const supervisors = descendantsOf(bench).filter(({ command }) =>
      command.includes("supervisor.cjs"),
    );
    const launch = Math.max(...supervisors.map(({ megabytes }) => megabytes));
    await bench.settle();
    return [
      chat,
      { name: "sluice status", unit: "ms", value: status, floor: bareNode, at_most: 3 },
      {
        name: "Memory of sluice up at rest, with all its processes",
        unit: "MB",
        value: atRest,
        at_most: 250,
      },
      { name: "Memory of a launch, less its agent", unit: "MB", value: launch, at_most: 60 },
      hibernation,
    ];
  });
}

/** workerd closes an object's database when it puts the object to sleep, and SQLite its log. */
async function timeHibernation(bench: Workbench): Promise<Figure> {
  const folder = join(bench.home, "server", "data", "sluice-Workspace");
  const isAwake = () => listFolder(folder).some((name) => /^[0-9a-f]{64}\.sqlite-wal$/.test(name));
  await bench.owner.call("get_workspace", {});
  if (!isAwake()) throw new Error("A workspace that has just answered has no open database.");
  const awakeMs = await timed(() => until(() => !isAwake()));

  const [wakingMs] = await bench.untilAgentRuns(() =>
    bench.owner.call("start_task", { project: "small", prompt: "Wake up" }),
  );
  if (wakingMs > SYNC_WITHOUT_DOORBELL_MS / 2)
    throw new Error("The doorbell did not outlast the sleep.");
  await until(
    async () => (await bench.owner.call("list_tasks", { state: "open" })).tasks.length === 0,
  );
  await bench.settle();
  return {
    name: "Quiet until a workspace with a machine hibernates",
    unit: "s",
    value: awakeMs / 1_000,
    at_most: SYNC_WITH_DOORBELL_MS / 1_000,
  };
}

async function timeMessages(bench: Workbench): Promise<Figure> {
  const { owner } = bench;
  const [, { session }] = await bench.untilAgentRuns(() =>
    owner.call("start_session", { project: "small", prompt: "Hello" }),
  );
  const [messages, floors]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round += 1) {
    await bench.settle();
    floors.push(await timed(() => bench.run(process.execPath, "-e", "0")));
    const [ms] = await bench.untilAgentRuns(() =>
      owner.call("send", { session: session.id, message: "Again" }),
    );
    messages.push(ms);
  }
  await bench.settle();
  return {
    name: "A message until an idle chat's agent runs",
    unit: "ms",
    value: median(messages),
    floor: median(floors),
    at_most: 2,
  };
}

/** Resident sizes, which count memory that processes share once for each of them. */
function descendantsOf({ server }: Workbench) {
  const listing = execFileSync("ps", ["-axww", "-o", "pid=,ppid=,rss=,command="], {
    encoding: "utf8",
  });
  const all = [...listing.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+) (.*)$/gm)].map(
    ([, pid, parent, kilobytes, command = ""]) => ({
      pid: Number(pid),
      parent: Number(parent),
      megabytes: Number(kilobytes) / 1_024,
      command,
    }),
  );
  const family = all.filter(({ pid }) => pid === server.pid);
  for (const { pid } of family) family.push(...all.filter(({ parent }) => parent === pid));
  return family;
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, one) => total + one, 0);
}
