import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { linkMachine, loadHostConfig } from "../../src/host/index.ts";
import { startHostAlone } from "../support/host.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { newId, startStandInWorkspace } from "../support/stand-in-workspace.ts";

const COUNTED = 'echo run >> "$TMPDIR/runs"; touch a';
const runsIn = (host) => readFileSync(join(host.sandbox.env.TMPDIR, "runs"), "utf8");

test("a result waits out a cut link and a restart, and the agent runs once", async () => {
  const host = await startHostAlone({
    profiles: { slow: `${COUNTED}; ${waitForFile("go")}; echo finished` },
  });
  const launch = host.workspace.assign(host.launchSpec("slow"));
  await until(() => existsSync(join(host.worktree(host.task), "a")));

  host.workspace.loses = "request";
  host.sandbox.write(join(host.worktree(host.task), "go"), "");
  await until(() => host.mirror("for-each-ref").includes(host.task.id));
  await host.restart();
  host.workspace.loses = undefined;

  expect(await host.workspace.result(launch)).toMatchObject({
    outcome: "completed",
    reply: "finished\n",
  });
  expect(host.workspace.transcripts.get(launch)).toHaveLength(1);
  expect(runsIn(host)).toBe("run\n");
  await until(() => readdirSync(join(host.home, "host/journal")).length === 0);
});

test("a job whose assignment is lost, and then its acknowledgement, runs once", async () => {
  const host = await startHostAlone({ profiles: { slow: `${COUNTED}; ${waitForFile("go")}` } });
  const { workspace } = host;
  workspace.loses = "reply";
  const launch = workspace.assign(host.launchSpec("slow"));
  await workspace.exchange(2);
  workspace.loses = undefined;
  await until(() => existsSync(join(host.worktree(host.task), "a")));

  workspace.loses = "reply";
  host.sandbox.write(join(host.worktree(host.task), "go"), "");
  await workspace.result(launch);
  await workspace.exchange(1);
  expect(workspace.syncs.at(-1).jobs).toMatchObject([
    { id: launch, result: { outcome: "completed" } },
  ]);

  workspace.loses = undefined;
  await workspace.exchange(2);
  expect(workspace.syncs.at(-1).jobs).toEqual([]);
  expect(runsIn(host)).toBe("run\n");
});

test("the host keeps syncing while a git command hangs, and ends it when the job is withdrawn", async () => {
  const host = await startHostAlone();
  const hung = join(host.sandbox.root, "hung");
  host.sandbox.write(
    join(host.repo.url, "hooks/pre-receive"),
    `#!/bin/sh\ntouch ${hung}; sleep 600`,
    0o755,
  );
  const job = host.workspace.assign({
    kind: "branch",
    repository: host.repository,
    branch: "b",
    from: "main",
    revert: null,
  });
  await until(() => existsSync(hung));

  await host.workspace.exchange(3);
  expect(host.workspace.syncs.at(-1).jobs).toEqual([{ id: job, attempt: 1 }]);
  host.workspace.withdraw(job);
  await until(() => host.sandbox.processes().length === 0);
});

test("a superseded launch is stopped, and its work goes only to its own checkpoint", async () => {
  const host = await startHostAlone({ profiles: { slow: "touch a; sleep 600" } });
  const launch = host.workspace.assign(
    host.launchSpec("slow", { place: { checkpoint: "sluice/wip/t/1" } }),
  );
  await until(() => existsSync(join(host.worktree(host.task), "a")));
  host.workspace.withdraw(launch);

  await until(() => host.repo.files("sluice/wip/t/1").includes("a"));
  expect(host.repo.branches()).toEqual(["main", "sluice/wip/t/1"]);
  expect(host.workspace.syncs.flatMap(({ jobs }) => jobs).filter(({ result }) => result)).toEqual(
    [],
  );
});

test("two workspaces share one machine's slots, and a new link needs no restart", async () => {
  const alone = `mkdir "$TMPDIR/slot" && touch a && ${waitForFile("../go")} && rmdir "$TMPDIR/slot"`;
  const host = await startHostAlone({ slots: 1, profiles: { alone } });
  const first = host.workspace.assign(host.launchSpec("alone"));
  await until(() => existsSync(join(host.worktree(host.task), "a")));

  const other = await startStandInWorkspace(host.home);
  const second = other.assign(host.launchSpec("alone", { place: { task: newId() } }));
  await other.exchange(3);
  expect(other.syncs.at(-1).machine.slots).toBe(0);
  expect(readdirSync(join(host.home, "work/tasks"))).toEqual([host.task.id]);

  host.sandbox.write(join(host.home, "work/tasks/go"), "");
  expect((await host.workspace.result(first)).outcome).toBe("completed");
  expect((await other.result(second)).outcome).toBe("completed");
});

test("a second host, and a broken edit of host.json, leave the first one serving", async () => {
  const host = await startHostAlone({ profiles: { quick: "true" } });
  const second = await host.cli(["host"]);
  expect(second.code).toBe(1);
  expect(second.stderr).toContain(`as process ${host.process.pid}`);

  host.sandbox.write(join(host.home, "host.json"), "{ oops");
  await until(() => host.process.output().includes("host.json is not valid"));
  expect((await host.launch("quick")).outcome).toBe("completed");
});

test("stopping the host leaves an agent at work, and says so", async () => {
  const host = await startHostAlone({ profiles: { slow: `touch a; ${waitForFile("go")}` } });
  const launch = host.workspace.assign(host.launchSpec("slow"));
  await until(() => existsSync(join(host.worktree(host.task), "a")));
  const stopped = host.process;
  await host.restart("SIGINT");
  expect(stopped.output()).toContain("1 agent will keep working");

  host.sandbox.write(join(host.worktree(host.task), "go"), "");
  expect((await host.workspace.result(launch)).outcome).toBe("completed");
});

test.each([
  ['{"slots": "4"}', "slots"],
  ['{"slot": 4}', '"slot"'],
  ["[]", "must be an object"],
  ['{"profiles": {"a": {"engine": "gpt"}}}', "profiles.a.engine"],
  ['{"profiles": {"a": {"engine": "command"}}}', 'needs a "command"'],
  ['{"profiles": {"a": {"engine": "claude", "fallback": "b"}}}', 'fallback names "b"'],
  ['{"profiles": {"a": {"engine": "claude", "env": "KEY"}}}', "list of variables"],
  ['{"wrapper": "docker run"}', "a list of a program"],
  ['{"default_profile": "b"}', 'default_profile names "b"'],
])("host.json holding %s is refused with the cause", (content, cause) => {
  const sandbox = createSandbox();
  sandbox.write("host.json", content);
  expect(() => loadHostConfig(sandbox.root)).toThrow(cause);
});

test("host.json may come from any editor", () => {
  const sandbox = createSandbox();
  sandbox.write("host.json", '\uFEFF{\r\n\t"slots": 2\r\n}\r\n');
  expect(loadHostConfig(sandbox.root).slots).toBe(2);
});

test.each([
  ["http://sluice.invalid", "plain HTTP"],
  ["sluice.invalid", "starts with https://"],
  ["http://127.0.0.1", "not a link code"],
])("linking to %s with a bad code is refused before anything is sent", async (url, cause) => {
  await expect(linkMachine({ home: createSandbox().root, url, code: "x" })).rejects.toThrow(cause);
});
