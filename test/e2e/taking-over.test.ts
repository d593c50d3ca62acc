import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CONFINED, LACKS_SANDBOX } from "../support/confined.ts";
import { createRepository } from "../support/repository.ts";
import { NODE, SLUICE, until } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer, useOwnServer } from "../support/shared-server.ts";
import { startSluice } from "../support/sluice.ts";

shareServer();

const MANUAL = { merge: "manual" };

test("hand edits go through the gates with no turn, and the agent hears of them later", async () => {
  const { sluice, run, waiting, approve, heard, repo } = await startScripted(MANUAL);
  const task = await run(["echo agent > cart.js", "true"]);
  const first = await waiting(task);
  const { stdout } = await sluice.cli(["path", task.id]);
  expect(stdout).toBe(`${sluice.worktree(task)}\n`);
  sluice.sandbox.write(join(stdout.trim(), "cart.js"), "person\n");
  expect((await sluice.cli(["submit", task.id])).code).toBe(0);
  await until(async () => (await waiting(task)).sha !== first.sha);
  expect(heard(task, 2)).toBeUndefined();

  await sluice.call("send", { session: task.id, message: "Anything more?" });
  expect(await until(() => heard(task, 2))).toContain(
    'A person has edited these files since your last turn: ["cart.js"]',
  );
  await approve(task);
  await sluice.merged(task);
  expect(repo.read("cart.js")).toBe("person");
  await until(() => !existsSync(sluice.worktree(task)));
  expect((await sluice.cli(["path", task.id])).stderr).toContain("sluice show");
});

test("opening a worktree runs nothing that its agent planted in git", async () => {
  const { sluice, run, waiting } = await startScripted(MANUAL);
  const task = await run(["touch a"]);
  await waiting(task);
  const [folder, mark] = [sluice.worktree(task), join(sluice.sandbox.root, "ran")];
  const script = sluice.sandbox.write("planted", `#!/bin/sh\ntouch ${mark}\n`);
  const plant = `git config core.fsmonitor ${script}; git config filter.x.clean ${script}; echo '* filter=x' >> .git/info/attributes; cp ${script} .git/hooks/pre-commit`;
  sluice.sandbox.sh(
    `chmod +x ${script}; git init -q inner; (cd inner; git commit -q --allow-empty -m a); git add inner; ${plant}; cd inner; ${plant}`,
    folder,
  );
  const use = `echo more >> a; git status; git commit -qam Edit; cd inner; git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m b`;
  sluice.sandbox.sh(use, folder);
  sluice.sandbox.sh(`rm ${mark}`);

  expect(await sluice.cli(["shell", task.id], { input: use })).toMatchObject({ code: 0 });
  expect([existsSync(mark), sluice.sandbox.sh("git log -2 --format=%s", folder)]).toEqual([
    false,
    "Edit\nEdit",
  ]);
});

test("a worktree is not opened if git would still find a program to run in it", async () => {
  const { sluice, run, waiting } = await startScripted(MANUAL);
  const task = await run(["touch a"]);
  await waiting(task);
  const folder = sluice.worktree(task);
  const plants = {
    docs: "git init -q --bare docs; git config -f docs/config core.fsmonitor ./planted",
    notes: "git init -q --bare notes; mkdir -p notes/hooks; touch notes/hooks/post-update",
    ".git/rebase-merge":
      "mkdir .git/rebase-merge; echo exec true > .git/rebase-merge/git-rebase-todo",
    ".git/modules": "mkdir .git/modules; ln -s ../../.. .git/modules/vendor",
  };
  for (const [place, plant] of Object.entries(plants)) {
    sluice.sandbox.sh(plant, folder);
    const { stderr } = await sluice.cli(["path", task.id]);
    expect.soft(stderr).toContain(`not safe to open: ${place}`);
    sluice.sandbox.sh(`rm -r ${place}`, folder);
  }
  sluice.sandbox.sh("git init -q --bare sample", folder);
  expect((await sluice.cli(["path", task.id])).code).toBe(0);
});

test("an opened worktree's submodules still work, and run no planted hook", async () => {
  const { sluice, run, waiting, repo } = await startScripted(MANUAL);
  createRepository(sluice.sandbox, { name: "library", files: { "lib.txt": "shared\n" } });
  const submodule = "git -c protocol.file.allow=always submodule -q";
  repo.sh(`${submodule} add ../library.git .vendor; ${submodule} add ../library.git logs`);
  repo.commit({});
  const task = await run(["touch a"]);
  await waiting(task);
  const [folder, mark] = [sluice.worktree(task), join(sluice.sandbox.root, "ran")];
  const script = sluice.sandbox.write("planted", `#!/bin/sh\ntouch ${mark}\n`);
  sluice.sandbox.sh(
    `chmod +x ${script}; mkdir -p .git/modules/logs/hooks; cp ${script} .git/modules/logs/hooks/post-checkout; rm logs/.git logs/lib.txt`,
    folder,
  );

  const use = `set -e; ${submodule} update --init --force; git -C .vendor fetch -q; git -C .vendor config core.worktree`;
  expect.soft(await sluice.cli(["shell", task.id], { input: use })).toMatchObject({ code: 0 });
  expect(existsSync(mark)).toBe(false);
});

test("a worktree is not opened while its agent is at work", async () => {
  const { sluice, run, gate } = await startScripted(MANUAL);
  const held = gate();
  const task = await run([held.wait]);
  await held.reached();
  for (const command of ["path", "submit"]) {
    const { code, stderr } = await sluice.cli([command, task.id]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("sluice stop")]);
  }
});

test("checkout brings the branch into the user's clone, and a push from there is judged", async () => {
  const { sluice, run, waiting, approve, repo } = await startScripted({
    ...MANUAL,
    watch_seconds: 0.25,
  });
  const task = await run(["echo agent > cart.js"]);
  const first = await waiting(task);
  expect((await sluice.cli(["checkout", task.id], { cwd: repo.checkout })).code).toBe(0);
  repo.sh("echo person >> cart.js; git commit -qam More; git push -q");
  await until(async () => (await waiting(task)).sha !== first.sha);
  await approve(task);
  await sluice.merged(task);
  expect(repo.read("cart.js")).toBe("agent\nperson");
});

test("checkout runs no hook of the branch, and loses no ignored file or stray commit", async () => {
  const { sluice, run, waiting, repo } = await startScripted(MANUAL);
  const hook = "hooks/post-checkout";
  const task = await run([
    `mkdir hooks; echo touch ran > ${hook}; chmod +x ${hook}; echo agent > local.txt`,
  ]);
  await waiting(task);
  const checkOut = () => sluice.cli(["checkout", task.id], { cwd: repo.checkout });
  repo.sh("git config core.hooksPath hooks; echo local.txt >> .git/info/exclude");

  repo.sh("echo mine > local.txt");
  expect.soft([(await checkOut()).code, repo.sh("cat local.txt")]).toEqual([1, "mine"]);
  repo.sh("rm local.txt; git switch -q --detach; git commit -q --allow-empty -m Stray");
  expect.soft((await checkOut()).stderr).toContain("on no branch");
  repo.sh("git branch kept");
  expect((await checkOut()).code).toBe(0);
  expect(existsSync(join(repo.checkout, "ran"))).toBe(false);
});

test("--from HEAD takes unpushed and uncommitted work, and leaves the checkout as it was", async () => {
  const sluice = await startSluice({ profiles: { work: "cat committed staged loose > seen" } });
  const repo = await sluice.addProject({});
  await sluice.call("update_project", { project: "shop", checkout: repo.checkout });
  repo.sh(
    "echo 1 > committed; git add -A; git commit -qm Mine; echo 2 > staged; git add staged; echo 3 > loose",
  );
  const look = () => repo.sh("git status --porcelain; git for-each-ref; git stash list");
  const before = look();
  const start = async (...more: string[]) =>
    JSON.parse(
      (await sluice.cli(["run", "Go", "-m", "work", "--json", ...more], { cwd: repo.checkout }))
        .stdout,
    );

  await sluice.merged((await start("--from", "HEAD")).task);
  expect([repo.read("seen"), repo.read("loose"), look()]).toEqual(["1\n2\n3", "3", before]);
  expect((await start()).notes).toEqual([
    expect.stringContaining("without your 1 unpushed commit and 2 changed files"),
  ]);
});

test("--from HEAD takes an edit that was made in the second in which its file was staged", async () => {
  const sluice = await startSluice({ profiles: { work: "touch a" } });
  const repo = await sluice.addProject({});
  await sluice.call("update_project", { project: "shop", checkout: repo.checkout });
  const date = "touch -t 202001010000";
  repo.sh(
    `git config core.trustctime false; echo 1 > quick; ${date} quick; git add quick; echo 2 > quick; ${date} quick .git/index`,
  );
  const { stdout } = await sluice.cli(["run", "Go", "-m", "work", "--from", "HEAD", "--json"], {
    cwd: repo.checkout,
  });
  await sluice.merged(JSON.parse(stdout).task);
  expect(repo.read("quick")).toBe("2");
});

test("Git LFS files in that work reach the agent and the remote", async () => {
  const sluice = await startSluice({ profiles: { work: "cat *.bin > seen" } });
  const repo = await sluice.addProject({});
  await sluice.call("update_project", {
    project: "shop",
    checkout: repo.checkout,
  });
  repo.sh(
    `git remote set-url origin file://${repo.url}; git lfs install --local; git lfs track '*.bin'; echo 1 > a.bin; git add .; git commit -qm Track; echo 2 > b.bin`,
  );
  const { stdout } = await sluice.cli(["run", "Go", "-m", "work", "--from", "HEAD", "--json"], {
    cwd: repo.checkout,
  });
  await sluice.merged(JSON.parse(stdout).task);
  expect([repo.read("seen"), repo.read("b.bin")]).toEqual([
    "1\n2",
    expect.stringContaining("oid sha256:"),
  ]);
  const clone = `git clone -q file://${repo.url} fresh; cd fresh; git lfs install --local >&2; git lfs pull; cat *.bin`;
  expect(sluice.sandbox.sh(clone)).toBe("1\n2");
});

test("a secret in that work is not pushed", async () => {
  const sluice = await startSluice({ profiles: { work: "touch a" } });
  const repo = await sluice.addProject({});
  await sluice.call("update_project", { project: "shop", checkout: repo.checkout });
  repo.sh(`echo 'token = "ghp_${"a1".repeat(18)}"' > settings`);
  const { stdout } = await sluice.cli(["run", "Go", "-m", "work", "--from", "HEAD", "--json"], {
    cwd: repo.checkout,
  });
  expect((await sluice.ask(JSON.parse(stdout).task)).kind).toBe("push");
  expect(repo.branches()).toEqual(["main"]);
});

test.skipIf(LACKS_SANDBOX)(
  "a preview serves the task's commit from its sandbox, until it is stopped",
  async () => {
    const server =
      'require("http").createServer((_, out) => out.end(require("fs").readFileSync("page"))).listen(process.env.PORT, "127.0.0.1")';
    const sluice = await startSluice({ ...CONFINED, profiles: { work: "echo hello > page" } });
    await sluice.addProject(
      { ...MANUAL, preview: "node server.cjs" },
      { files: { "server.cjs": server } },
    );
    const task = await sluice.start("work");
    await sluice.ask(task);
    const { url } = JSON.parse((await sluice.cli(["preview", task.id, "--json"])).stdout);
    const visit = () => fetch(`http://127.0.0.1:${new URL(url).port}`).then((page) => page.text());
    expect([new URL(url).hostname, await visit()]).toEqual([`${task.id}.localhost`, "hello\n"]);
    await sluice.cli(["preview", task.id, "--stop"]);
    await expect(visit()).rejects.toThrow("fetch failed");

    await sluice.call("update_project", {
      project: "shop",
      preview: "echo no such script; exit 1",
    });
    expect((await sluice.cli(["preview", task.id])).stderr).toContain("no such script");
  },
);

test("several asks are approved together, each for the commit that was shown", async () => {
  const { sluice, run, waiting, repo } = await startScripted(MANUAL);
  const tasks = [
    await run(["touch a; echo Added a. It has no test."]),
    await run(["touch b"]),
    await run(["touch c", "touch unseen"], { name: "late" }),
  ];
  const asks = [await waiting(tasks[0]), await waiting(tasks[1]), await waiting(tasks[2])];
  expect(asks[0].detail).toMatch(/^Its agent says:\n│ Added a. It has no test./);
  await sluice.cli(["asks"]);
  await sluice.call("send", { session: "late", message: "More" });
  await until(async () => (await waiting(tasks[2])).sha !== asks[2].sha);

  const { code, stdout } = await sluice.cli(["approve", "--all"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("Not approved: Merge late")]);
  for (const task of tasks.slice(0, 2)) await sluice.merged(task);
  expect(repo.files()).toEqual(["README.md", "a", "b"]);
  expect((await sluice.cli(["digest"])).stdout).toMatch(
    /2 tasks merged, 1 ask for you[^]*Merge late into main/,
  );
});

test("run with two models tries both, and the one that is chosen lands", async () => {
  const sluice = await startSluice({ profiles: { one: "touch one", two: "touch two" } });
  const repo = await sluice.addProject(MANUAL);
  const { attempts } = JSON.parse(
    (await sluice.cli(["run", "Go", "-m", "one", "-m", "two", "--json"])).stdout,
  );
  for (const task of attempts) await sluice.ask(task);
  expect((await sluice.cli(["attempts", attempts[0].id])).stdout).toMatch(
    /one · 1 file[^]*two · 1 file/,
  );
  expect((await sluice.cli(["attempts", "Go"])).stdout).toContain("Go (2)");
  await sluice.cli(["asks"]);
  expect((await sluice.cli(["approve", "--all"])).stderr).toContain("Attempts are left out");
  await sluice.cli(["choose", attempts[1].id]);
  await sluice.cli(["approve", attempts[1].id]);
  await sluice.merged(attempts[1]);
  expect(repo.files()).toEqual(["README.md", "two"]);
  const { repository, ref } = await until(async () => (await sluice.details(attempts[0])).kept[0]);
  expect(sluice.sandbox.sh(`git ls-tree --name-only ${ref}`, repository)).toContain("one");
});

test("bash completes commands, options and task names, and down stops the server", async () => {
  useOwnServer();
  const { sluice, run } = await startScripted(MANUAL);
  await run(["true"], { name: "fix $(it) now" });
  const script = (await sluice.cli(["completion", "bash"])).stdout;
  const complete = (words: string) =>
    sluice.sandbox.sh(
      `bash ${sluice.sandbox.write("try.sh", `sluice() { SLUICE_HOME=${sluice.home} ${NODE} ${SLUICE} "$@"; }\n${script}\nCOMP_WORDS=(sluice ${words}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _sluice; printf '%s\\n' "\${COMPREPLY[@]}"`)}`,
    );
  expect(["dig", "run --fr", "show fi"].map(complete)).toEqual([
    "digest",
    "--from",
    "fix\\ \\$\\(it\\)\\ now",
  ]);

  expect((await sluice.cli(["down"])).stdout).toContain("Sluice is down");
  expect((await sluice.cli(["down"])).stdout).toContain("not running");
});
