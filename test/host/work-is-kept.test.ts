import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { NO_PREPARATION, startHostAlone } from "../support/host.ts";
import { until, waitForFile } from "../support/sandbox.ts";
import { newId } from "../support/stand-in-workspace.ts";

/** Its one profile runs the last line of the prompt. */
async function setUp(source = {}) {
  const host = await startHostAlone({ profiles: { sh: 'eval "$(tail -n 1)"' } }, source);
  const { repository, task, workspace } = host;
  return {
    host,
    run: (prompt: string, place = {}) => host.launch("sh", { prompt, place }),
    clean: (changes = {}) =>
      workspace.perform({
        kind: "clean",
        repository,
        task: task.id,
        merged_head: null,
        branches: [],
        ...changes,
      }),
    folder: host.worktree(task),
  };
}

test("what an agent leaves is committed, under a default identity if none is set", async () => {
  const { host, run } = await setUp();
  const { outcome, worktree } = await run("echo new > new.txt; echo more >> README.md");
  expect(outcome).toBe("completed");
  expect(worktree).toMatchObject({
    has_changes: true,
    uncommitted: null,
    merge_base: host.repo.tip(),
  });
  expect(host.mirror(`log -1 --format='%an: %s' --name-only ${worktree.head}`)).toBe(
    "Sluice: Do the work\n\nREADME.md\nnew.txt",
  );
});

test("commits carry the identity of the user's own checkout", async () => {
  const { host, run } = await setUp({ remote: false });
  host.repo.sh("git config user.name 'Zoë #1'; git config user.email zoe@example.com");
  const { worktree } = await run("touch a");
  expect(host.mirror(`log -1 --format='%an %ae' ${worktree.head}`)).toBe("Zoë #1 zoe@example.com");
});

test("an agent that undoes its own work has no changes", async () => {
  const { run } = await setUp();
  const { worktree } = await run("touch a; git add a; git commit -qm a; rm a");
  expect(worktree.has_changes).toBe(false);
});

test("a running agent survives its host being killed, and its files are committed", async () => {
  const { host, folder } = await setUp();
  const go = join(host.sandbox.root, "go");
  const prompt = `echo x >> README.md; echo y >> new.txt; echo one; ${waitForFile(go)}; echo two`;
  const launch = host.workspace.assign(host.launchSpec("sh", { prompt }));
  await until(() => host.workspace.transcripts.has(launch));
  expect(existsSync(join(folder, "new.txt"))).toBe(true);

  await host.restart();
  host.sandbox.write(go, "");
  const { outcome, worktree } = await host.workspace.result(launch);
  expect(outcome).toBe("completed");
  expect(host.mirror(`show ${worktree.head}:README.md ${worktree.head}:new.txt`)).toBe(
    "# Shop\nx\ny",
  );
  expect(host.workspace.transcripts.get(launch).map(({ text }) => text)).toEqual([
    "one\n",
    "two\n",
  ]);
});

test("a commit that cannot be signed keeps the worktree and shows the cause", async () => {
  const { host, run, folder } = await setUp();
  host.sandbox.sh(
    "git config --global commit.gpgSign true; git config --global gpg.program no-signer",
  );
  expect(await run("echo kept > a.txt")).toMatchObject({ outcome: "completed", worktree: null });
  const { place } = host.launchSpec("sh");
  await expect(
    host.workspace.perform({ kind: "collect", place, needs_checkpoint: false }),
  ).rejects.toThrow(/signing key.*no-signer/s);
  expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("kept\n");
  expect(host.mirror(`show refs/sluice/tasks/${host.task.id}:a.txt`)).toBe("kept");
});

test("the message of a hook that the setup installed comes back for the agent", async () => {
  const { run } = await setUp();
  const hook = "#!/bin/sh\\n! grep TODO a.txt || { echo No TODOs please; exit 1; }";
  const setup = `printf '${hook}' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`;
  const place = { preparation: { ...NO_PREPARATION, setup } };

  const refused = await run("echo TODO > a.txt", place);
  expect(refused.worktree.uncommitted).toEqual({ cause: "hook", output: "TODO\nNo TODOs please" });
  const mended = await run("echo done > a.txt", place);
  expect(mended.worktree).toMatchObject({ uncommitted: null, has_changes: true });
});

test.each([
  ["a detached HEAD", "git checkout -q --detach; touch a; git add a; git commit -qm a"],
  ["a branch of its own", "git checkout -qb mine; touch a; git add a; git commit -qm a"],
  ["a branch of its own, uncommitted", "git checkout -qb mine; touch a"],
  [
    "its branch before looking at an old commit",
    "touch a; git add a; git commit -qm a; git checkout -q HEAD~",
  ],
  ["a locked index", "touch a .git/index.lock"],
])("work on %s is submitted, and a ref reaches it after cleanup", async (_, script) => {
  const { host, run, clean, folder } = await setUp();
  const { worktree } = await run(script);
  expect(host.mirror(`ls-tree --name-only ${worktree.head}`)).toBe("README.md\na");

  expect(await clean()).toMatchObject({ kept: null });
  expect(existsSync(folder)).toBe(false);
  expect(host.mirror(`for-each-ref --contains ${worktree.head}`)).toContain(host.task.id);
});

test("cleanup saves side branches, a stash and later edits, and says what did not land", async () => {
  const { host, run, clean, folder } = await setUp();
  const side = "git checkout -qb side; touch s; git add s; git commit -qm side; git checkout -q -";
  const { worktree } = await run(`${side}; echo x >> README.md; git stash -qm stashed; touch a`);
  host.sandbox.write(join(folder, "later.txt"), "by hand");

  const { unlanded } = await clean({ merged_head: worktree.head });
  expect(host.mirror(`show ${unlanded}:later.txt`)).toBe("by hand");
  expect(host.mirror("log --all --format=%s")).toMatch(/^side$/m);
  expect(host.mirror("log --all --format=%s")).toMatch(/: stashed$/m);
});

test("cleanup after a merge leaves no ref, no folder and no branch", async () => {
  const { host, run, clean, folder } = await setUp({ files: { ".gitignore": "build\n" } });
  const { worktree } = await run(
    "touch a; mkdir -p build/ro; touch build/ro/x; chmod 555 build/ro",
    {
      checkpoint: "sluice/wip/a",
    },
  );
  expect(host.repo.tip("sluice/wip/a")).toBe(worktree.head);

  const branches = [{ branch: "sluice/wip/a", sha: worktree.head }];
  expect(await clean({ merged_head: worktree.head, branches })).toMatchObject({
    kept: null,
    unlanded: null,
  });
  expect(existsSync(folder)).toBe(false);
  expect(host.mirror("for-each-ref")).not.toContain(host.task.id);
  expect(host.repo.branches()).toEqual(["main"]);
});

test("each task has a stash of its own", async () => {
  const { host, run } = await setUp();
  await run("echo A > README.md; git stash -q");
  await run("echo B > README.md; git stash -q", { task: newId() });
  const { worktree } = await run("git stash pop -q");
  expect(host.mirror(`show ${worktree.head}:README.md`)).toBe("A");
});

test.each([
  ["the worktree", ""],
  ["only its repository", ".git"],
])("after someone deletes %s, it is rebuilt in the same place", async (_, part) => {
  const { run, folder } = await setUp({ files: { ".gitignore": "installed\n" } });
  const place = { preparation: { ...NO_PREPARATION, setup: "echo set up >> installed" } };
  await run("echo saved > a.txt", place);
  await run("true", place);
  rmSync(join(folder, part), { recursive: true });
  expect((await run("pwd; cat a.txt installed", place)).reply).toBe(`${folder}\nsaved\nset up\n`);
});

test("a newer base is merged in, and its conflict is the agent's until the markers are gone", async () => {
  const { host, run } = await setUp();
  await run("echo mine > README.md");
  const theirs = host.repo.commit({ "README.md": "theirs\n" });

  const ignored = await run("cat README.md", { receive_base: true });
  expect(ignored.reply).toMatch(/<<<<<<<[^]*mine[^]*theirs/);
  expect(ignored.worktree.uncommitted).toMatchObject({ cause: "conflict" });

  const resolved = await run("echo both > README.md", { receive_base: true });
  expect(resolved.worktree).toMatchObject({ uncommitted: null, merge_base: theirs });
});

test("a worktree follows a rebase of its branch, and merges it with work of its own", async () => {
  const { host, run } = await setUp();
  const first = (await run("touch a")).worktree.head;
  const branch = `sluice/${host.task.id}`;
  const head = { branch, sha: host.repo.commit({ a: "", b: "" }, { branch }) };
  expect((await run("true", { head, left_at: first, synced: first })).worktree.head).toBe(head.sha);

  await run("touch own");
  const pushed = { branch, sha: host.repo.commit({ c: "" }, { branch }) };
  expect((await run("ls", { head: pushed, left_at: head.sha, synced: head.sha })).reply).toBe(
    "README.md\na\nb\nc\nown\n",
  );
});

test("a head that exists nowhere is replaced by the base, with a notice", async () => {
  const { host } = await setUp();
  const place = { head: { sha: "1".repeat(40), branch: "sluice/gone" } };
  const launch = host.workspace.assign(host.launchSpec("sh", { prompt: "true", place }));
  expect((await host.workspace.result(launch)).worktree.head).toBe(host.repo.tip());
  expect(host.workspace.transcripts.get(launch)[0].text).toContain(
    "neither here nor at the remote",
  );
});

test("a read-only launch's changes are discarded, and earlier work is not", async () => {
  const { host, run } = await setUp();
  const { worktree } = await run("touch a");
  const prompt = "touch b; git add b; git commit -qm b; touch c; rm a";
  expect((await host.launch("sh", { prompt, permission_mode: "plan" })).worktree.head).toBe(
    worktree.head,
  );
  expect((await run("ls")).reply).toBe("README.md\na\n");
});
