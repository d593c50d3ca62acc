import { expect, test } from "vitest";
import { createRepository } from "../support/repository.ts";
import { createSandbox, NODE, SLUICE, until, waitForFile } from "../support/sandbox.ts";
import { APPROVE, createMachine, startSluice } from "../support/sluice.ts";

const FILES = {
  "package.json": JSON.stringify({ scripts: { test: "sh check.sh" } }),
  "check.sh": "! grep -rs TODO src || { echo 'FAIL a TODO is left'; exit 1; }",
};

test("init, run and approve take a task through a red check to the base", async () => {
  const agent = `if [ "$SLUICE_ROLE" = reviewer ]; then ${APPROVE}
    elif grep -q 'a TODO is left'; then echo finished > src/a.txt; echo Repaired
    else mkdir src; echo TODO > src/a.txt; echo Drafted; fi`;
  const sluice = await startSluice({ profiles: { agent } });
  const repository = createRepository(sluice.sandbox, { files: FILES, base: "trunk" });
  const here = (...args) => sluice.cli(args, { cwd: repository.checkout });

  const init = await here("init");
  expect(init.stdout).toMatch(
    /Base +trunk\n[^]*Check +npm run test\n[^]*What Sluice will push\n +To origin/,
  );

  const run = await here("run", "--watch", "--name", "finish", "Finish", "the", "file");
  expect(run.stdout).toMatch(/Drafted[^]*✗[^]*Repaired[^]*✓ ci[^]*✓ review[^]*sluice approve/);
  expect((await here("status")).stdout).toMatch(/Needs you\n.*finish[^]*gating +finish/);
  expect(repository.files()).not.toContain("src/a.txt");

  const approve = await here("approve", "finish", "--watch");
  expect(approve).toMatchObject({ code: 0, stdout: expect.stringContaining("✓ merged") });
  expect(repository.read("src/a.txt")).toBe("finished");
  expect((await here("show", "finish")).stdout).toMatch(
    /Earlier commits\n.*✗ ci[^]*Receipt[^]*Approved by/,
  );
  expect((await here("diff", "finish")).stdout).toContain("\n+finished\n");
  expect((await here("logs", "-f", "finish")).stdout).toMatch(
    /Finish the file[^]*Drafted[^]*Repaired/,
  );
  expect((await here("doctor")).stdout).toMatch(/✓ git[^]*✓ server[^]*Project shop/);
});

test("init saves nothing when the check fails on the base, and a second init changes only what it is told", async () => {
  const sluice = await startSluice();
  const { checkout } = createRepository(sluice.sandbox, { remote: false });
  const init = (...args) => sluice.cli(["init", ...args], { cwd: checkout });

  const red = await init("--check", "echo the base is broken; false");
  expect(red).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/the base is broken\n.*Nothing was saved/),
  });
  expect((await sluice.call("list_projects", {})).projects).toEqual([]);

  await init("--check", "true", "--auto");
  await init("--setup", "echo ready");
  expect((await sluice.call("list_projects", {})).projects).toMatchObject([
    { repo: checkout, check: "true", setup: "echo ready", merge: "auto" },
  ]);
  expect((await sluice.cli(["run", "--pr", "12", "Go on"], { cwd: checkout })).stderr).toMatch(
    /#12 is not in a repository that has a forge/,
  );
});

test("an agent's text cannot drive the terminal, and JSON keeps it escaped", async () => {
  const sluice = await startSluice({
    profiles: { noisy: String.raw`printf 'a\033[2Jb\033]0;title\007c\302\233d\n'` },
  });
  await sluice.addProject();
  const task = await sluice.start("noisy", { prompt: "x\u001b[31my\u009bz\u202e" });
  await sluice.ask(task);

  for (const args of [
    ["logs", task.id],
    ["show", task.id],
    ["asks"],
    ["status"],
    ["show", "\u001b[2J"],
  ]) {
    for (const flags of [[], ["--json"]]) {
      const { stdout, stderr } = await sluice.cli([...args, ...flags]);
      expect(stdout + stderr).not.toBe("");
      for (const character of "\u001b\u0007\u009b\u202e")
        expect(stdout + stderr).not.toContain(character);
    }
  }
  const shown = await sluice.cli(["show", task.id, "--json"]);
  expect(JSON.parse(shown.stdout).prompt).toBe("x\u001b[31my\u009bz\u202e");
});

test("status --watch draws a script's progress, and goes on after the server restarts", async () => {
  const sandbox = createSandbox();
  const script = `sluice progress Copying 3 10; sluice progress Copying 4 10; sluice progress Copying 5 10; ${waitForFile(`${sandbox.root}/go`)}; sluice progress Copying --done; echo hi > a.txt`;
  const sluice = await startSluice({ sandbox, profiles: { script: `set -e; ${script}` } });
  await sluice.addProject();
  const watcher = sandbox.spawn([NODE, SLUICE, "status", "--watch"], {
    env: { SLUICE_HOME: sluice.home },
  });
  let seen = "";
  watcher.stdout.on("data", (chunk) => (seen += chunk));

  const task = await sluice.start("script", { name: "copier" });
  await until(() => /Copying +━+─+ [45]\/10/.test(seen));
  await sluice.server.kill();
  await sluice.startServer();
  sandbox.write("go", "");
  await until(() => /merged +copier/.test(seen));
  expect((await sluice.call("list_progress_bars", { session: task.id })).items).toMatchObject([
    { status: "succeeded" },
  ]);
});

test("call takes JSON from an argument or stdin, and a refusal is status 1", async () => {
  const sluice = await startSluice();
  await sluice.addProject();
  const input = `\uFEFF${JSON.stringify({ project: "shop", prompt: `--${"x".repeat(200_000)}`, name: "big" })}\r\n`;
  expect((await sluice.cli(["call", "start_task", "-"], { input })).code).toBe(0);
  const details = await sluice.cli(["call", "get_task_details", '{"task": "big"}']);
  expect(JSON.parse(details.stdout).prompt).toHaveLength(200_002);

  const refused = await sluice.cli(["call", "get_task", '{"task": "nothing"}']);
  expect(refused.code).toBe(1);
  expect(JSON.parse(refused.stdout).error.code).toBe("task_not_found");
});

test.for([
  [["stauts"], 2, /Did you mean status/],
  [["machine", "lsit"], 2, /Did you mean list/],
  [["chat", "--read-only"], 2, /go with --new/],
  [["logs", "x", "-n", "1.5"], 2, /--tail must be a whole number/],
  [["run"], 2, /missing required argument 'prompt'/],
  [["run", "x", "--priority", "top"], 2, /--priority must be one of urgent/],
  [["up", "--port", "70000"], 2, /--port must be a number from 0 to 65535/],
  [["call", "get_task", "{task}"], 2, /not JSON/],
  [["stop"], 2, /Name a task, or give --all/],
  [["night", "--max-cost", "5"], 2, /--until/],
  [["status"], 1, /Start one with "sluice up"/],
  [["host"], 1, /not linked/],
  [["link", "not-a-url", "code"], 1, /not a server's address/],
  [["restore", "missing.gz"], 1, /Cannot read the backup missing.gz/],
])("sluice %j is refused in a sentence", async ([args, code, message]) => {
  const result = await createMachine(createSandbox(), "sluice").cli(args);
  expect(result).toMatchObject({ code, stderr: expect.stringMatching(message) });
  expect(result.stderr).not.toMatch(/\n\s+at /);
});

test("help is found by either spelling, and wrong usage is JSON when that is asked for", async () => {
  const { cli } = createMachine(createSandbox(), "sluice");
  expect(await cli([])).toMatchObject({ code: 0, stdout: expect.stringContaining("Every day") });
  expect((await cli(["help", "task", "move"])).stdout).toContain("Usage: sluice task move");
  expect((await cli(["machine", "--help"])).stdout).toContain("revoke");
  for (const args of [
    ["run", "--json"],
    ["--json", "stauts"],
    ["task", "--json"],
  ]) {
    const { code, stdout } = await cli(args);
    expect([code, JSON.parse(stdout).error.code]).toEqual([2, "usage"]);
  }
});
