import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer, useOwnServer } from "../support/shared-server.ts";

shareServer();

describe("a base that is rewritten", () => {
  test.each(["squash", "merge", "rebase"])(
    "does not get back an amended file, by %s",
    async (method) => {
      const { repo, run, waiting, approve, sluice } = await startScripted({
        merge: "manual",
        method,
      });
      repo.commit({ "public.txt": "public\n", "private.txt": "private\n" });
      const task = await run(["echo t > t.txt"], { scope: ["t.txt"] });
      await waiting(task);
      repo.sh(
        "git rm -q private.txt; git commit -q --amend --no-edit; git push -qf origin HEAD:main",
      );

      await approve(task);
      await sluice.merged(task);
      expect(repo.files()).toEqual(["README.md", "public.txt", "t.txt"]);
      expect(repo.git("log --format= --name-only main")).not.toContain("private.txt");
    },
  );

  test("does not get back what it lost during a turn, on any branch", async () => {
    const { repo, run, sluice, gate } = await startScripted();
    repo.commit({ "private.txt": "private\n" });
    const turn = gate();
    const task = await run([`${turn.wait}; echo t > t.txt`]);
    await turn.reached();
    repo.sh("git push -qf origin HEAD~:main");
    repo.git("gc -q --prune=now");
    turn.open();

    await sluice.merged(task);
    expect(repo.files()).toEqual(["README.md", "t.txt"]);
    expect(repo.git("cat-file --batch-all-objects --batch")).not.toContain("private");
  });

  test("does not get back a file that a person had merged into the task's branch", async () => {
    const { repo, run, sluice, gate, waiting, approve } = await startScripted({
      merge: "manual",
      watch_seconds: 3_600,
    });
    const turn = gate();
    const task = await run(["touch one", `${turn.wait}; touch two`]);
    await waiting(task);
    await sluice.call("send", { session: task.id, message: "One more thing" });
    await turn.reached();
    repo.commit({ "public.txt": "", "private.txt": "private\n" });
    repo.sh(
      `git checkout -q ${task.branch}; git merge -q --no-edit origin/main; git push -q; git checkout -q --detach origin/main`,
    );
    repo.sh(
      "git rm -q private.txt; git commit -q --amend --no-edit; git push -qf origin HEAD:main",
    );
    turn.open();

    await approve(task);
    await sluice.merged(task);
    expect(repo.files()).toEqual(["README.md", "one", "public.txt", "two"]);
  });

  test("hands a conflict with the new base to the agent, without the lost file", async () => {
    const { repo, run, waiting, approve, sluice, heard } = await startScripted({ merge: "manual" });
    repo.commit({ "a.txt": "old\n", "private.txt": "private\n" });
    const task = await run(["echo mine > a.txt", "grep -q '<<<<' a.txt && echo both > a.txt"]);
    await waiting(task);
    repo.sh(
      "git rm -q private.txt; echo new > a.txt; git commit -qa --amend --no-edit; git push -qf origin HEAD:main",
    );

    await approve(task);
    await until(() => heard(task, 2));
    await approve(task);
    await sluice.merged(task);
    expect([repo.files(), repo.read("a.txt")]).toEqual([["README.md", "a.txt"], "both"]);
  });

  test("is reported when it loses a task, and what needs that task is held", async () => {
    const { repo, run, waiting, approve, sluice, events } = await startScripted({
      merge: "manual",
    });
    const a = await run(["touch a"]);
    await approve(a);
    await sluice.merged(a);
    const b = await run(["touch b"]);
    await waiting(b);
    repo.git("update-ref refs/heads/main main~");

    await approve(b);
    await sluice.merged(b);
    expect(repo.files()).toEqual(["README.md", "b"]);
    await until(async () => (await events("base_rewritten")).length === 1);
    const c = await run(["touch c"], { needs: [a.id] });
    await sluice.held(c, /taken off the base/);
    expect(await sluice.ask(c)).toMatchObject({ kind: "dependency" });
    expect((await sluice.details(c)).launches).toEqual([]);
  });

  test.each([
    ["rewound", "git update-ref refs/heads/main main~", "dependency"],
    [
      "reworded",
      "git update-ref refs/heads/main $(git commit-tree -p main~ -m Reworded main^{tree})",
      "merge",
    ],
  ])("is looked at before a dependant starts: %s", async (_, script, kind) => {
    const { repo, run, approve, sluice, heard } = await startScripted({ merge: "manual" });
    const a = await run(["touch a"]);
    await approve(a);
    await sluice.merged(a);
    sluice.sandbox.sh(script, repo.url);

    const c = await run(["touch c"], { needs: [a.id] });
    expect(await sluice.ask(c)).toMatchObject({ kind });
    expect(heard(c, 1) !== undefined).toBe(kind === "merge");
  });

  test("has a change judged again when it would now reach another file", async () => {
    const text = "one\ntwo\nthree\nfour\nfive\n";
    const { repo, run, waiting, approve, sluice } = await startScripted(
      { merge: "manual" },
      { files: { "docs/a.txt": text } },
    );
    const task = await run(["echo six >> docs/a.txt", "true"], { scope: ["docs/**"] });
    await waiting(task);
    const tip = repo.commit({ "docs/a.txt": null, "billing/a.txt": text });

    await approve(task);
    await sluice.held(task, /left a failing commit/);
    expect((await sluice.get(task)).gates).toContainEqual(
      expect.objectContaining({ gate: "scope", verdict: "fail" }),
    );
    expect(repo.tip()).toBe(tip);
  });

  test("keeps an approval when it only moves the lines around the change", async () => {
    const { repo, run, waiting, approve, sluice } = await startScripted(
      { merge: "manual" },
      { files: { "a.txt": "1\n2\n3\n" } },
    );
    const task = await run(["echo 4 >> a.txt"]);
    await waiting(task);
    repo.commit({ "a.txt": "0\n1\n2\n3\n" });
    await approve(task);
    await sluice.merged(task);
    expect(repo.read("a.txt")).toBe("0\n1\n2\n3\n4");
  });
});

describe("a check that changes tracked files", () => {
  const check = "perl -pi -e s/bad/good/ a.txt; ! grep -q bad a.txt";

  test("has not passed, and the agent gets the changes", async () => {
    const { repo, run, sluice, heard } = await startScripted(
      { check },
      { files: { "a.txt": "fine\n" } },
    );
    const task = await run(["echo bad > a.txt", "echo good > a.txt"]);
    await sluice.merged(task);
    expect(repo.read("a.txt")).toBe("good");
    expect(heard(task, 2)).toMatch(/changed a\.txt[^]*-bad\n\+good/);
  });

  test("is named once, and blames no agent, where it does so on the base", async () => {
    const { run, sluice, heard, repo } = await startScripted(
      { check },
      { files: { "a.txt": "bad\n" } },
    );
    const tasks = [await run(["touch one"]), await run(["touch two"])];
    for (const task of tasks) await sluice.held(task, /base fails in the same way/);
    const { asks } = await sluice.call("list_asks", {});
    expect(asks).toMatchObject([
      { kind: "base_red", detail: expect.stringContaining("changed a.txt") },
    ]);

    await sluice.call("update_project", { project: "shop", check: "true" });
    for (const task of tasks) await sluice.merged(task);
    expect(tasks.map((task) => heard(task, 2))).toEqual([undefined, undefined]);
    expect(repo.read("a.txt")).toBe("bad");
  });

  test("is not what `init` chooses", async () => {
    const scripts = { lint: "biome lint --write", test: "node -e 0" };
    const { repo, sluice } = await startScripted(null, {
      files: { "package.json": JSON.stringify({ scripts }), "a.txt": "bad\n" },
    });
    const chosen = await sluice.cli(["init"], { cwd: repo.checkout });
    expect(chosen.stdout).toMatch(/leaves out lint/);
    expect((await sluice.call("get_project", { project: "shop" })).project.check).toBe(
      "npm run test",
    );

    const given = await sluice.cli(["init", "--check", check], { cwd: repo.checkout });
    expect(given).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("changed tracked files"),
    });
  });
});

describe("a git accident goes back to its agent", () => {
  test.each([
    ["a file that it added", { "colleague.txt": "theirs\n" }, "colleague.txt"],
    [
      "an edit in a file that the agent changed too",
      { "long.txt": "theirs\n2\n3\n4\n5\n6\n" },
      "long.txt",
    ],
    [
      "a line right beside the agent's own",
      { "long.txt": "1\n2\n3\n4\n5\n6\ntheirs\n" },
      "long.txt",
    ],
  ])("a soft reset that undoes the base's newer commit: %s", async (_, files, path) => {
    const { repo, run, waiting, approve, sluice, heard } = await startScripted(
      { merge: "manual" },
      { files: { "long.txt": "1\n2\n3\n4\n5\n6\n" } },
    );
    const task = await run([
      "echo mine >> long.txt",
      "git reset -q --soft origin/main; git commit -qm Squashed",
      "git reset -q --hard origin/main; echo mine >> long.txt",
    ]);
    await waiting(task);
    repo.commit(files);
    await sluice.call("send", { session: task.id, message: "Squash your commits." });

    expect(await until(() => heard(task, 3), 20_000)).toMatch(new RegExp(`undoes .* ${path}`));
    await approve(task);
    await sluice.merged(task);
    expect(repo.read(path)).toContain("theirs");
  });

  test("a conflict that is settled with ours goes back, and a line that replaces both lands", async () => {
    const { repo, run, sluice, gate, heard } = await startScripted({}, { files: { list: "1\n" } });
    const turn = gate();
    const task = await run([
      `${turn.wait}; echo mine >> list`,
      "git checkout -q --ours list",
      "printf '1\\nboth\\n' > list",
    ]);
    await turn.reached();
    repo.commit({ list: "1\ntheirs\n" });
    turn.open();

    await sluice.merged(task);
    expect(heard(task, 3)).toMatch(/undoes .* list/);
    expect(repo.read("list")).toBe("1\nboth");
  });

  test("but a revert of that commit lands", async () => {
    const { repo, run, waiting, approve, sluice } = await startScripted({ merge: "manual" });
    const task = await run([
      "touch a",
      "git merge -q origin/main; git revert --no-edit origin/main",
    ]);
    await waiting(task);
    repo.commit({ "wrong.txt": "wrong\n" });
    await sluice.call("send", { session: task.id, message: "Revert that." });
    await approve(task);
    await sluice.merged(task);
    expect(repo.files()).toEqual(["README.md", "a"]);
  });

  test.each(["git add -A", "git add -A; git commit -qm Resolved"])(
    "conflict markers after `%s`",
    async (careless) => {
      const { repo, run, sluice, gate, heard } = await startScripted();
      const turn = gate();
      const task = await run([
        `${turn.wait}; echo mine > README.md`,
        careless,
        "echo both > README.md",
      ]);
      await turn.reached();
      repo.commit({ "README.md": "theirs\n" });
      turn.open();

      await sluice.merged(task);
      expect(repo.read("README.md")).toBe("both");
      expect(heard(task, 3)).toContain("README.md holds conflict markers");
    },
  );

  test.each(["true", "git add -A; git commit -qm Widget"])(
    "a nested repository, then `%s`",
    async (then) => {
      const { repo, run, sluice, heard } = await startScripted();
      const task = await run([
        `git init -q widget; (cd widget; touch index.js; git add .; git -c user.name=A -c user.email=a@example.com commit -qm First); ${then}`,
        "rm -rf widget/.git; git rm -q --cached --ignore-unmatch widget",
      ]);
      await sluice.merged(task);
      expect(repo.files()).toEqual(["README.md", "widget/index.js"]);
      expect(heard(task, 2)).toContain("widget");
    },
  );

  test("a nested repository that it leaves is the owner's to excuse, even with no approvals", async () => {
    const { repo, run, sluice, approve, waiting, heard } = await startScripted();
    await sluice.call("update_settings", { no_approvals: true });
    const task = await run(["touch a; git init -q scratch; touch scratch/notes", "true", "true"]);
    await waiting(task, "blocked");
    await approve(task, "blocked");
    await sluice.merged(task);
    expect([repo.files(), heard(task, 4)]).toEqual([["README.md", "a"], undefined]);
    await until(async () => (await sluice.get(task)).holds[0].reason.includes("worktree is kept"));
  });

  test("a submodule that nobody worked in costs no turn", async () => {
    const { repo, run, sluice, heard, library } = await startScripted();
    const upstream = library();
    repo.sh(
      `git -c protocol.file.allow=always submodule -q add 'file://${upstream.url}' vendor; git config -f .gitmodules submodule.vendor.shallow true`,
    );
    repo.commit({});
    upstream.commit({ later: "" });
    const task = await run(["touch a; mkdir vendor/__pycache__; touch vendor/__pycache__/x.pyc"]);
    await sluice.merged(task);
    expect(heard(task, 2)).toBeUndefined();
  });

  test("a pointer that the base has already keeps no worktree", async () => {
    const { repo, run, sluice } = await startScripted();
    repo.sh(
      `git update-index --add --cacheinfo 160000,${"1".repeat(40)},widget; git commit -qm Widget; git push -q origin HEAD:main`,
    );
    const task = await run(["touch a"]);
    await sluice.merged(task);
    await until(() => !existsSync(sluice.worktree(task)), 10_000);
  });

  test("a commit inside a submodule, and half of the change never lands", async () => {
    const { repo, run, sluice, heard, library } = await startScripted();
    repo.sh(`git -c protocol.file.allow=always submodule -q add '${library().url}' vendor`);
    const tip = repo.commit({});
    const inside =
      "cd vendor; touch new; git add new; git -c user.name=A -c user.email=a@example.com commit -qm New";
    const task = await run([`touch uses-new; ${inside}`, "true", "true"]);

    expect(await sluice.ask(task, 20_000)).toMatchObject({
      kind: "blocked",
      detail: expect.stringContaining("vendor"),
    });
    expect(heard(task, 2)).toContain("The submodule vendor holds work");
    expect([repo.tip(), repo.branches()]).toEqual([tip, ["main"]]);
  });

  test.for([
    ["touch readme.md", "rm readme.md; touch notes.md"],
    ["mkdir Docs; touch Docs/b.md", "rm -r Docs; touch notes.md"],
  ])("names that differ only in case: %s", async ([accident, mend], { skip }) => {
    const { repo, run, sluice, heard } = await startScripted(
      {},
      { files: { "README.md": "", "docs/a.md": "" } },
    );
    skip(
      repo.sh("git config --default false --get core.ignorecase") === "true",
      "This disk cannot hold both names.",
    );
    const task = await run([accident, mend]);
    await sluice.merged(task);
    expect(repo.files()).toEqual(["README.md", "docs/a.md", "notes.md"]);
    expect(heard(task, 2)).toContain("differ only in case");
  });

  test("a name that collides only with what the base gained meanwhile", async () => {
    const { repo, run, waiting, approve, sluice, heard } = await startScripted({ merge: "manual" });
    const task = await run(["echo mine > notes.md", "git mv notes.md mine.md"]);
    await waiting(task);
    repo.commit({ "NOTES.md": "theirs\n" });
    await approve(task);
    expect(await until(() => heard(task, 2), 20_000)).toContain("differ only in case");
    await approve(task);
    await sluice.merged(task);
    expect(repo.files()).toEqual(["NOTES.md", "README.md", "mine.md"]);
  });
});

test("a huge file waits for the owner, unpushed, and no agent is woken", async () => {
  const { repo, run, sluice, heard, approve } = await startScripted();
  const task = await run(["head -c 30000000 /dev/zero > core.1234"]);
  expect(await sluice.ask(task)).toMatchObject({
    kind: "push",
    title: expect.stringContaining("core.1234 has 30 MB"),
  });
  expect([repo.branches(), heard(task, 2)]).toEqual([["main"], undefined]);
  await approve(task, "push");
  await sluice.merged(task);
  expect(repo.files()).toContain("core.1234");
});

describe("what the setup wrote", () => {
  const files = { "deps.lock": "version 1\na\nb\nc\nd\n", "gone.txt": "gone\n" };
  const setup = "perl -0pi -e s/1/2/ deps.lock; rm gone.txt; date > install.log";

  test.each(["touch a", "touch a; git add -A; git commit -qam Work"])(
    "does not land after `%s`",
    async (work) => {
      const { repo, run, sluice } = await startScripted({ setup }, { files });
      await sluice.merged(await run([`grep -q 'version 2' deps.lock && ${work}`]));
      expect(repo.git("diff --name-only main~ main")).toBe("a");
    },
  );

  test("is left out of a file that the agent changes too", async () => {
    const { repo, run, sluice } = await startScripted({ setup }, { files });
    await sluice.merged(await run(["touch a; echo e >> deps.lock"]));
    expect(repo.read("deps.lock")).toBe("version 1\na\nb\nc\nd\ne");
  });

  test.each([
    ["perl -pi -e 's/^/new\\n/ if $. == 3' deps.lock", "version 1\na\nnew\nb\nc\nd"],
    ["git reset -q --hard; git checkout -q -- deps.lock", "version 1\na\nb\nc\nd"],
    ["git update-index --no-assume-unchanged deps.lock", "version 2\na\nb\nc"],
  ])("is told from the agent's own `%s`", async (work, lock) => {
    const { repo, run, sluice, heard } = await startScripted(
      { setup: "perl -ni -e 's/1/2/ if $. == 1; print unless eof' deps.lock" },
      { files },
    );
    const task = await run([`${work}; touch a`]);
    await sluice.merged(task);
    expect([repo.read("deps.lock"), heard(task, 1)]).toEqual([
      lock,
      expect.stringContaining("setup changed deps.lock"),
    ]);
  });

  test("hides nothing that the agent puts in the same new folder", async () => {
    const { repo, run, sluice } = await startScripted({
      setup: "mkdir -p config deps; touch config/local.json; cd deps; touch $(seq 300)",
    });
    await sluice.merged(await run(["touch config/app.yml"]));
    expect(repo.files()).toEqual(["README.md", "config/app.yml"]);
  });

  test("is told from what a person did after it failed", async () => {
    const { repo, run, sluice } = await startScripted({
      setup: "date >> install.log; test -e mended",
    });
    const task = await run(["touch a"]);
    await sluice.held(task, /setup failed/);
    sluice.sandbox.sh("echo more >> README.md; touch mended", sluice.worktree(task));
    await sluice.merged(task);
    expect(repo.git("diff --name-only main~ main")).toBe("README.md\na\nmended");
  });

  test("does not stand in the way of a newer base", async () => {
    const { repo, run, sluice, gate } = await startScripted({ setup }, { files });
    const turn = gate();
    const task = await run([`${turn.wait}; echo mine > a`, "echo both > a; test ! -e gone.txt"]);
    await turn.reached();
    repo.commit({ a: "theirs\n", "deps.lock": "version 1\nz\n" });
    turn.open();
    await sluice.merged(task);
    expect(repo.git("diff --name-only main~ main")).toBe("a");
  });
});

test("a task that merged after a backup is found on the base once that is restored", async () => {
  useOwnServer();
  const { repo, run, sluice, gate, restoreElsewhere } = await startScripted();
  const turn = gate();
  const task = await run([`${turn.wait}; echo once >> log.txt`, "echo twice >> log.txt"]);
  await turn.reached();
  const backup = join(sluice.sandbox.root, "backup.gz");
  expect((await sluice.cli(["backup", backup])).code).toBe(0);
  turn.open();
  const { merged_sha } = await sluice.merged(task);

  const restored = await restoreElsewhere(backup);
  expect(await restored.merged(task)).toMatchObject({ merged_sha });
  expect(repo.read("log.txt")).toBe("once");
});

test("a branch that someone resets to the base has not merged, and its work is kept", async () => {
  const { repo, run, waiting, sluice, kept } = await startScripted({
    merge: "manual",
    watch_seconds: 0.1,
  });
  const task = await run(["echo work > a"]);
  const dependant = await run(["touch b"], { needs: [task.id] });
  await waiting(task);
  repo.git(`update-ref refs/heads/${task.branch} main`);

  const ask = await waiting(task, "no_change");
  expect(ask.title).toContain("Someone reset the branch");
  expect((await sluice.get(dependant)).state).toBe("queued");
  await sluice.call("answer_ask", { ask: ask.id, answer: "approve" });
  expect(await kept(task, "a")).toBe("work");
});

test("the second of two tasks with the same change ends with nothing to merge, and no alarm", async () => {
  const { run, waiting, approve, sluice, events } = await startScripted({
    merge: "manual",
    watch_seconds: 0.1,
  });
  const [one, two] = [await run(["echo same > a"]), await run(["echo same > a"])];
  const dependant = await run(["cp a b"], { needs: [two.id] });
  await waiting(two);
  await approve(one);

  expect(await sluice.waitFor(two, "done")).toMatchObject({ merged_sha: null });
  await waiting(dependant);
  expect(await events("merged_outside_gates")).toEqual([]);
});

test("a check that is changed while a landing commits has passed nothing", async () => {
  const { repo, run, sluice, gate } = await startScripted();
  const push = gate();
  sluice.sandbox.write(
    join(repo.url, "hooks/update"),
    `#!/bin/sh\n[ "$1" != refs/heads/main ] || { ${push.wait}; }\n`,
    0o755,
  );
  const first = await run(["touch a"]);
  await push.reached();
  await sluice.call("update_project", { project: "shop", check: "echo error: strict; false" });
  push.open();
  await sluice.merged(first);

  await sluice.held(await run(["touch b", "true"]), /base fails in the same way/);
});
