import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LEASE_MS } from "../../src/contract/limits.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { createMachine, startSluice } from "../support/sluice.ts";

/** A server whose only machines are those that join by an ephemeral code. */
async function startPool(work: string, policy = {}, sandbox = createSandbox()) {
  const sluice = await startSluice({ sandbox, apart: true });
  await sluice.host.kill("SIGTERM");
  const listed = async () =>
    (await sluice.call("list_machines", {})).machines.map(({ name }) => name);
  await sluice.call("revoke_machine", { machine: (await listed())[0] });
  const repo = createRepository(sandbox);
  await sluice.addProject({ repo: `file://${repo.url}`, ...policy }, repo);
  const made = await sluice.cli(["machine", "add", "--ephemeral"]);
  const env = Object.fromEntries(
    [...made.stdout.matchAll(/(SLUICE_\w+)=(\S+)/g)].map((found) => found.slice(1)),
  );
  const { token } = await sluice.call("create_token", { name: "scaler", role: "viewer" });

  async function waiting() {
    const { url, workspace } = sluice.credentials;
    const headers = { authorization: `Bearer ${token}` };
    const text = await (
      await fetch(`${url}/v1/workspaces/${workspace}/metrics`, { headers })
    ).text();
    return Number(/^sluice_waiting_work (\d+)$/m.exec(text)[1]);
  }
  function machine(name: string, variables = {}) {
    const made = createMachine(sandbox, name, { ...env, ...variables });
    made.configure({
      slots: 2,
      profiles: { work: { engine: "command", command: work, env: ["SLUICE_*"] } },
    });
    const start = (idle = "0") => made.serve(["host", "--exit-when-idle", idle, "--name", name]);
    return { ...made, start };
  }
  return { sluice, repo, code: env.SLUICE_LINK_CODE, listed, waiting, machine };
}

test("a task is begun, finished and merged by three hosts, of which the first is stopped mid-turn", async () => {
  const work =
    "if [ -e draft ]; then touch finished; else echo thinking; env > ../../../env; echo unsaved > draft; sleep 600; fi";
  const { sluice, repo, code, listed, waiting, machine } = await startPool(work, {
    merge: "manual",
  });
  const task = await sluice.start("work");
  expect(await waiting()).toBe(1);

  const first = machine("first");
  const host = await first.start();
  await until(() => existsSync(join(first.worktree(task), "draft")));
  await host.kill("SIGTERM");
  expect([await host.exited, await listed(), sluice.sandbox.agents()]).toEqual([0, [], []]);
  expect(repo.read("draft", `sluice/wip/${task.id}/1`)).toBe("unsaved");
  expect(JSON.stringify(await sluice.transcript(task))).toContain("thinking");
  expect(readFileSync(join(first.home, "env"), "utf8") + host.output()).not.toContain(code);

  expect([await waiting(), await (await machine("second").start()).exited]).toEqual([1, 0]);
  const { asks } = await sluice.call("list_asks", {});
  expect([asks.map(({ kind }) => kind), await waiting()]).toEqual([["merge"], 0]);

  await sluice.call("answer_ask", { ask: asks[0].id, answer: "approve" });
  // The base has moved, so the host of a scheduled job must test the merge as well as make it.
  repo.commit({ other: "" });
  const merges = await sluice.call("create_link_code", {
    ephemeral: true,
    grants: ["check", "merge"],
  });
  expect(await (await machine("third", { SLUICE_LINK_CODE: merges.code }).start()).exited).toBe(0);
  expect((await sluice.get(task)).state).toBe("merged");
  expect([repo.files(), repo.commits().length, repo.branches()]).toEqual([
    ["README.md", "draft", "finished", "other"],
    3,
    ["main"],
  ]);
  expect([await listed(), await waiting()]).toEqual([[], 0]);
});

test.each(["auto", "manual"])(
  "with merge=%s, a host pushes what it set aside, but no secret or ignored file, and says what it left",
  async (merge) => {
    const work = [
      "echo idea > note; git stash -q -u -m idea",
      `printf 'ghp_%s\\n' ${"a1B2c3".repeat(6)} > key; git stash -q -u -m key`,
      "echo hunter2 > local.json; git stash -q -a -m everything",
      "echo hunter2 > local.json; touch done",
    ];
    const { sluice, repo, machine } = await startPool(work.join("; "), { merge });
    repo.commit({ ".gitignore": "local.json\n" });
    const task = await sluice.start("work");
    const host = await machine("only").start();
    expect(await host.exited).toBe(1);

    const { kept } = await sluice.details(task);
    const [pushed, ...more] = kept.filter(({ machine }) => machine === null);
    expect([pushed.repository, more]).toEqual([`file://${repo.url}`, []]);
    expect(repo.branches().filter((name) => name.includes("/kept/"))).toEqual([pushed.ref]);
    expect(repo.git(`log -p ${pushed.ref}`)).toContain("+idea");
    expect(repo.git("log -p --all")).not.toMatch(/hunter2|ghp_/);
    expect(kept.filter(({ reason }) => /not pushed.*lost/s.test(reason))).toHaveLength(3);
    for (const left of [/: key\./, /: everything\./, /written by hand: local\.json/])
      expect(host.output()).toMatch(left);
  },
);

test("a host with a bad code says what to do, and one whose code is revoked ends its agents", async () => {
  const { sluice, listed, machine } = await startPool("sleep 600");
  const refusal = async (variables) => (await machine("bad", variables).cli(["host"])).stderr;
  expect(await refusal({ SLUICE_URL: "" })).toContain("SLUICE_URL is not");
  expect(await refusal({ SLUICE_LINK_CODE: "oops" })).toContain("does not hold a link code");

  await sluice.start("work");
  const host = await machine("pod").start();
  await until(() => sluice.sandbox.agents().length > 0);
  expect((await sluice.cli(["machine", "codes"])).stdout).toContain("ephemeral, 1 linked");
  expect((await sluice.cli(["machine", "revoke-code", "on-demand"])).stdout).toContain(
    "Unlinked: pod",
  );
  expect([await host.exited, await listed(), sluice.sandbox.agents()]).toEqual([1, [], []]);
  expect(host.output()).toContain("This machine was unlinked");
  expect(await refusal({})).toContain("wrong, used or expired");
});

test("a host that cannot push says so, and one that finds a dead link in its home joins anew", async () => {
  const { sluice, repo, listed, machine } = await startPool(
    "[ -e draft ] || { touch draft; sleep 600; }",
  );
  const task = await sluice.start("work");
  const pod = machine("pod");
  const host = await pod.start();
  await until(() => existsSync(join(pod.worktree(task), "draft")));
  const hook = sluice.sandbox.write(`${repo.url}/hooks/pre-receive`, "#!/bin/sh\nexit 1\n", 0o755);
  await host.kill("SIGTERM");
  expect([await host.exited, await listed()]).toEqual([1, []]);
  expect(host.output()).toContain(`Some work could not be pushed, and is only in ${pod.home}`);

  rmSync(hook);
  await sluice.call("drop", { task: task.id, reason: "Not needed" });
  await (await pod.start("600")).kill("SIGKILL");
  await sluice.call("revoke_machine", { machine: "pod" });
  const again = await pod.start("600");
  await until(async () => (await listed()).includes("pod"));
  await again.kill("SIGTERM");
  expect([await again.exited, await listed()]).toEqual([0, []]);
});

test("twenty tasks land once each on five hosts that come and go, two of them killed mid-turn", {
  timeout: 3 * LEASE_MS,
}, async () => {
  const sandbox = createSandbox();
  const turns = sandbox.folder("turns");
  // While a home holds the file `hold`, its agents stop in the middle of their turns.
  const hold = `if [ -e ../../../hold ]; then touch "${turns}/$(basename "$(cd ../../..; pwd)")"; ${waitForFile("never")}; fi`;
  const work = `echo begun >> "$SLUICE_TASK"; ${hold}; echo finished >> "$SLUICE_TASK"`;
  const { sluice, repo, listed, waiting, machine } = await startPool(work, {}, sandbox);
  const tasks = [];
  for (let number = 1; number <= 20; number++)
    tasks.push(await sluice.start("work", { name: `task-${number}` }));

  async function interrupt(name: string, signal: NodeJS.Signals) {
    const pod = machine(name);
    sandbox.write(join(pod.home, "hold"), "");
    const host = await pod.start();
    await until(() => readdirSync(turns).includes(name));
    await host.kill(signal);
    return host.exited;
  }
  const endings = [
    interrupt("killed-1", "SIGKILL"),
    interrupt("killed-2", "SIGKILL"),
    interrupt("stopped", "SIGINT"),
  ];
  expect(await Promise.all(endings)).toEqual([null, null, 0]);
  expect(await (await machine("fourth").start("1")).exited).toBe(0);

  // As an autoscaler would, it starts the last host only when the metric asks for one.
  await until(async () => (await listed()).length === 0, 2 * LEASE_MS, 1_000);
  expect(await waiting()).toBeGreaterThan(0);
  expect(await (await machine("fifth").start("1")).exited).toBe(0);

  const log = repo.git("log --format=%B main");
  for (const task of tasks) {
    expect((await sluice.get(task)).state).toBe("merged");
    expect(log.split(`Sluice-Task: ${task.id}`)).toHaveLength(2);
    expect(repo.read(task.name)).toMatch(/^(begun\n)+finished$/);
  }
  expect(tasks.some(({ name }) => repo.read(name) === "begun\nbegun\nfinished")).toBe(true);
  expect([repo.commits().length, repo.branches()]).toEqual([21, ["main"]]);
  expect([(await sluice.call("list_asks", {})).asks, await listed(), await waiting()]).toEqual([
    [],
    [],
    0,
  ]);
});
