import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serveOnLoopback } from "../support/loopback.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { createMachine, startSluice } from "../support/sluice.ts";

/** The workerd that serves one home: its pid, then its command line. */
function workerdOf(sluice) {
  const processes = sluice.sandbox.sh("ps -Aww -o pid=,args=").split("\n");
  return processes
    .find((line) => /^\s*\d+ \S*workerd serve/.test(line) && line.includes(sluice.home))
    ?.trim();
}

test("up keeps its secrets to their owner, links this machine once, and refuses a second start", async () => {
  const sluice = await startSluice();
  for (const name of ["credentials.json", "secrets.json"]) {
    expect(statSync(join(sluice.home, name)).mode & 0o777).toBe(0o600);
  }
  const secret = JSON.parse(readFileSync(join(sluice.home, "secrets.json"), "utf8")).local;
  expect(workerdOf(sluice)).toContain("127.0.0.1:");
  expect(workerdOf(sluice)).not.toContain(secret);

  const second = await sluice.cli(["up", "--port", "0"]);
  expect(second).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`process ${sluice.server.pid}`),
  });

  await sluice.server.kill();
  await until(() => workerdOf(sluice) === undefined);
  await sluice.startServer();
  expect(JSON.parse(readFileSync(join(sluice.home, "credentials.json"), "utf8"))).toEqual(
    sluice.credentials,
  );
  expect((await sluice.call("list_machines", {})).machines).toHaveLength(1);
});

test("a server that dies is started again, and one that changes port takes its host along", async () => {
  const sluice = await startSluice({ profiles: { edit: "echo hi > a.txt" } });
  await sluice.addProject();
  process.kill(Number.parseInt(workerdOf(sluice)), "SIGKILL");
  await until(() => sluice.server.output().includes("Starting it again"));
  await sluice.merged(await sluice.start("edit"));

  await sluice.server.kill("SIGTERM");
  sluice.configure({ profiles: { edit: "echo again > a.txt" } });
  await sluice.serve(["up", "--port", "0"]);
  const run = await sluice.cli(["run", "--watch", "--json", "Once more"]);
  expect(JSON.parse(run.stdout).task.state).toBe("merged");
});

test("a busy port and a bad host.json are each named, with the fix and no trace", async () => {
  const sandbox = createSandbox();
  const machine = createMachine(sandbox, "sluice");
  const { port } = new URL((await serveOnLoopback(() => undefined)).url);
  expect(await machine.cli(["up", "--port", port])).toMatchObject({
    code: 1,
    stderr: `error: Port ${port} is in use. Choose another with --port, or any with --port 0.\n`,
  });

  sandbox.write("sluice/host.json", '{"slots": "many"}');
  const { code, stderr } = await machine.cli(["up", "--port", "0"]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/host\.json[^]*slots/);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(existsSync(join(machine.home, "credentials.json"))).toBe(false);
});

test("Ctrl-C says that a running agent keeps working, and it does", async () => {
  const sandbox = createSandbox();
  const slow = `echo begun; ${waitForFile(`${sandbox.root}/go`)}; echo hi > a.txt`;
  const sluice = await startSluice({ sandbox, profiles: { slow } });
  await sluice.addProject();
  const task = await sluice.start("slow", { name: "patient" });
  await until(async () =>
    (await sluice.transcript(task)).some(({ text }) => text.includes("begun")),
  );

  await sluice.server.kill("SIGINT");
  expect(sluice.server.output()).toContain("1 agent will keep working (patient)");
  sandbox.write("go", "");
  await sluice.startServer();
  await sluice.merged(task);
  expect((await sluice.details(task)).launches).toHaveLength(1);
});

test("the sample merges one task, repairs one, leaves one for the owner, and can be removed", async () => {
  const sandbox = createSandbox();
  const machine = createMachine(sandbox, "a home with spaces");
  machine.configure({ profiles: { mine: "true" } });
  const up = await machine.serve(["up", "--port", "0", "--sample"]);
  await until(() => up.output().includes("sluice sample remove"));
  const json = async (...args) => JSON.parse((await machine.cli([...args, "--json"])).stdout);

  const { tasks, asks } = await json("status");
  expect(Object.fromEntries(tasks.map(({ name, state }) => [name, state]))).toEqual({
    "format-prices": "merged",
    "add-discounts": "merged",
    "add-workflow": "gating",
  });
  expect(asks).toMatchObject([{ task_name: "add-workflow" }]);
  expect((await json("show", "add-discounts")).revisions).toHaveLength(2);
  expect(readFileSync(join(machine.home, "sample/repository/discount.js"), "utf8")).toContain(
    "Math.round",
  );

  const exportPath = /export PATH=.*/.exec(up.output())[0];
  expect(sandbox.sh(`${exportPath}; sluice --version`)).toMatch(/^\d+\.\d+\.\d+/);

  expect(await json("sample", "remove")).toEqual({ removed: true });
  expect(await json("project")).toEqual({ projects: [] });
  expect(
    Object.keys(JSON.parse(readFileSync(join(machine.home, "host.json"), "utf8")).profiles),
  ).toEqual(["mine"]);
  expect(existsSync(join(machine.home, "sample"))).toBe(false);
});
