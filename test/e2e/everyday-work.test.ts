import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startModel } from "../support/model.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, until } from "../support/sandbox.ts";
import { shareServer } from "../support/shared-server.ts";
import { startSluice } from "../support/sluice.ts";

shareServer();

test("tasks with any name, or the same default name, get distinct branches and all land", async () => {
  const sluice = await startSluice({ profiles: { work: 'echo "$SLUICE_TASK" > "port-$PORT-$$"' } });
  const repo = await sluice.addProject({}, { base: "trunk", remote: false });
  const names = [
    "add user auth",
    "修复 登录",
    "🔥",
    "a..b",
    "x.lock",
    "-f",
    "$(id) 'q'",
    undefined,
    undefined,
  ];
  const tasks = [];
  for (const name of names) tasks.push(await sluice.start("work", { name }));
  for (const task of tasks) expect((await sluice.merged(task)).base).toBe("trunk");

  expect(new Set(tasks.map(({ branch }) => branch)).size).toBe(names.length);
  expect(repo.sh("cat port-*").split("\n").sort()).toEqual(tasks.map(({ name }) => name).sort());
  await until(() => repo.branches().join() === "trunk");
  await until(() => readdirSync(join(sluice.home, "work/tasks")).length === 0);
});

test("an edit in the user's checkout holds a landing with its name, until it is out of the way", async () => {
  const sluice = await startSluice({ profiles: { work: "echo theirs > README.md" } });
  const repo = await sluice.addProject({ watch_seconds: 0.2 }, { remote: false });
  repo.sh("echo mine > README.md");
  const task = await sluice.start("work");
  await sluice.held(task, /README\.md/);
  expect(repo.sh("cat README.md; git stash -q")).toBe("mine");
  await sluice.call("sign_off", { task: task.id });
  await sluice.merged(task);
});

test("a repository with no commit holds its tasks, with the advice to make one", async () => {
  const sluice = await startSluice({ profiles: { work: "touch a" } });
  sluice.sandbox.sh("git init -q empty");
  await sluice.call("add_project", { name: "shop", repo: join(sluice.sandbox.root, "empty") });
  expect(await sluice.held(await sluice.start("work"), /first commit/)).toContain(
    "Make a first commit",
  );
});

test("a hook's refusal is the agent's next message", async () => {
  const hook = "#!/bin/sh\\n! grep -q TODO a.txt || { echo Leave no TODO; exit 1; }";
  const setup = `printf '${hook}' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`;
  const work = "if grep -q 'Leave no TODO'; then echo done; else echo TODO; fi > a.txt";
  const sluice = await startSluice({ profiles: { work } });
  const repo = await sluice.addProject({ setup });
  await sluice.merged(await sluice.start("work"));
  expect(repo.read("a.txt")).toBe("done");
});

const LOSE_SIGNER =
  "git config --global commit.gpgSign true; git config --global gpg.program no-signer";

test("a missing signer holds a start, before any turn is spent", async () => {
  const sluice = await startSluice({ profiles: { work: "touch a" } });
  const repo = createRepository(sluice.sandbox);
  sluice.sandbox.sh(LOSE_SIGNER);
  await sluice.addProject({}, repo);
  const task = await sluice.start("work");
  await sluice.held(task, /no-signer/);
  expect((await sluice.get(task)).started_at).toBeNull();
});

test("a signer that goes missing during a turn is shown, and the worktree is kept", async () => {
  const sluice = await startSluice({ profiles: { work: `touch a; ${LOSE_SIGNER}` } });
  await sluice.addProject();
  const task = await sluice.start("work");
  await sluice.held(task, /no-signer/);
  expect(existsSync(join(sluice.worktree(task), "a"))).toBe(true);
});

test("a ready task survives a pause and a cleanup, and lands afterwards", async () => {
  const sluice = await startSluice({ profiles: { work: "touch a" } });
  const repo = await sluice.addProject({ merge: "manual" });
  const task = await sluice.start("work");
  await sluice.ask(task);
  await sluice.call("pause_workspace", {});
  await sluice.call("arm", { task: task.id });
  await sluice.held(task, /paused/);
  expect(JSON.parse((await sluice.cli(["gc", "--json"])).stdout).removed).toEqual([]);

  await sluice.call("resume_workspace", {});
  await sluice.merged(task);
  expect(repo.files()).toContain("a");
});

test("a paused task whose worktree was deleted goes on from its last work", async () => {
  const work = "if [ -e first ]; then pwd > second; else touch first; sleep 600; fi";
  const sluice = await startSluice({ profiles: { work } });
  const repo = await sluice.addProject();
  const task = await sluice.start("work");
  await until(() => existsSync(join(sluice.worktree(task), "first")));
  await sluice.call("pause_task", {
    task: task.id,
    for: "until_resumed",
    reason: "Lunch",
    now: true,
  });
  await sluice.waitFor(task, ({ is_running }) => !is_running);

  rmSync(sluice.worktree(task), { recursive: true });
  await sluice.call("send", { session: task.id, message: "Go on." });
  await sluice.call("resume_task", { task: task.id });
  await sluice.merged(task);
  expect(repo.read("second")).toBe(sluice.worktree(task));
});

test("a low disk, or a missing engine, holds a start with that reason", async () => {
  const sluice = await startSluice({
    min_free_disk_mb: 1e12,
    profiles: { work: "touch $SLUICE_TASK" },
  });
  const repo = createRepository(sluice.sandbox);
  await sluice.addProject({ repo: `file://${repo.url}` }, repo);
  const task = await sluice.start("work", { name: "a" });
  await sluice.held(task, /disk/);
  sluice.configure({ min_free_disk_mb: 0 });
  await sluice.merged(task);

  const foreign = await sluice.start("codemod", { name: "b" });
  await sluice.held(foreign, /codemod/);
  await sluice.addMachine("box", { profiles: { codemod: "touch b" } });
  expect((await sluice.merged(foreign)).state).toBe("merged");
});

test("an agent that reports errors, exits 0 and changes nothing is quoted in an ask", async () => {
  const sluice = await startSluice({ profiles: { work: "echo Error: I could not build" } });
  await sluice.addProject();
  expect((await sluice.ask(await sluice.start("work"))).detail).toContain("I could not build");
});

test("an agent that keeps stalling is tried three times, and its work is kept", async () => {
  const sluice = await startSluice({
    profiles: { work: "echo try >> tries; echo begun; sleep 600" },
  });
  await sluice.addProject({ stall_minutes: 0.01 });
  const task = await sluice.waitFor(await sluice.start("work"), "failed");
  expect((await sluice.details(task)).launches.map(({ outcome }) => outcome)).toEqual(
    Array(3).fill("stalled"),
  );
  expect(
    sluice.sandbox.sh(`git -C sluice/host/mirrors/*.git show refs/sluice/tasks/${task.id}:tries`),
  ).toBe("try\ntry\ntry");
});

test("a server that an agent left runs on until its wakeup is cancelled", async () => {
  const work = `sleep 600 & sluice call schedule_wakeup '{"delay_seconds": 3600, "prompt": "Look again"}'`;
  const sluice = await startSluice({ profiles: { work } });
  await sluice.addProject();
  const task = await sluice.start("work");
  await sluice.waitFor(
    task,
    ({ is_running, holds }) => !is_running && holds.some(({ kind }) => kind === "wakeup"),
  );
  expect(sluice.sandbox.agents()).toHaveLength(1);
  await sluice.call("drop", { task: task.id, reason: "Enough" });
  await until(() => sluice.sandbox.processes().length === 0);
});

test("a logged-out agent pauses its profile with one ask, and fails none of fifty tasks", async () => {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  model.script("Do the work", ...Array(200).fill({ status: 401 }));
  const sluice = await startSluice({ sandbox, slots: 2, profiles: model.profiles });
  await sluice.addProject();
  const tasks = [];
  for (let index = 0; index < 50; index += 1) tasks.push(await sluice.start("claude"));

  for (const task of tasks) await sluice.held(task, /log(ged)? ?(in|out)/i);
  await until(
    async () => !(await sluice.call("list_tasks", {})).tasks.some(({ is_running }) => is_running),
  );
  expect((await sluice.call("list_events", { type: "profile_logged_out" })).events).toHaveLength(1);
  expect((await sluice.call("list_tasks", { state: "failed" })).tasks).toEqual([]);
});

test("a message reaches a running Claude Code, and the owner answers its permission request", async () => {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const sluice = await startSluice({ sandbox, profiles: model.profiles });
  const repo = await sluice.addProject();
  model.script("Do the work", { shell: "touch allowed" }, { say: "Done." });
  const task = await sluice.start("claude", { permission_mode: "interactive" });

  const ask = await sluice.ask(task);
  expect(ask).toMatchObject({
    kind: "permission",
    detail: expect.stringContaining("touch allowed"),
  });
  await sluice.call("send", { session: task.id, message: "Use the blue paint." });
  await sluice.call("answer_ask", { ask: ask.id, answer: "approve" });
  await sluice.merged(task);
  expect(repo.files()).toContain("allowed");
  expect(model.requests.at(-1).split("Use the blue paint.")).toHaveLength(2);
});

test("a task that someone merges outside the gates is noticed", async () => {
  const sluice = await startSluice({ profiles: { work: "touch a" } });
  const repo = await sluice.addProject({ merge: "manual", watch_seconds: 0.2 });
  const task = await sluice.start("work");
  await sluice.ask(task);
  repo.sh(
    `git fetch -q; git merge -q --squash origin/${task.branch}; git commit -qm 'By hand'; git push -q origin main`,
  );
  await sluice.merged(task);
  expect((await sluice.call("list_events", { type: "merged_outside_gates" })).events).toHaveLength(
    1,
  );
});
