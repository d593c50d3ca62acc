import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startLandingHost } from "../support/landing.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox } from "../support/sandbox.ts";

async function setUp(options = {}) {
  const sandbox = createSandbox();
  const landing = await startLandingHost(sandbox, { repo: createRepository(sandbox, options) });
  /** Unlike `ready`, it leaves the user's checkout alone. */
  async function submit(name: string, script: string) {
    const { task, head } = await landing.work(name, script);
    const { outcome } = await landing.publish(head);
    return { task, head, pull: null, message: `Add ${name}`, facts: outcome.facts };
  }
  return { sandbox, submit, ...landing };
}

test("a task lands in the user's own checkout past their unrelated edits", async () => {
  const { repo, submit, build } = await setUp({
    remote: false,
    files: { "a.txt": "a\n", "b.txt": "b\n" },
  });
  repo.sh("echo mine >> a.txt; echo staged > c.txt; git add c.txt");
  const { land } = await build([await submit("b", "echo theirs > b.txt")]);
  expect((await land()).state).toBe("landed");
  expect(repo.sh("cat a.txt b.txt; git status --short")).toBe(
    "a\nmine\ntheirs\n M a.txt\nA  c.txt",
  );
});

test.each([
  ["an edit to the same file", "echo mine > b.txt", "b.txt"],
  ["an untracked file of the same name", "echo mine > new.txt", "new.txt"],
])("%s in the checkout blocks the landing, and keeps every byte", async (_, script, file) => {
  const { repo, submit, build } = await setUp({ remote: false, files: { "b.txt": "b\n" } });
  const task = await submit("b", "echo theirs | tee b.txt > new.txt");
  repo.sh(script);
  expect(await (await build([task])).land()).toMatchObject({
    state: "blocked",
    reason: expect.stringContaining(file),
  });
  expect(readFileSync(join(repo.checkout, file), "utf8")).toBe("mine\n");

  repo.sh("git stash -qu");
  expect((await (await build([task])).land()).state).toBe("landed");
});

test("a base that is checked out in another of the user's worktrees lands there", async () => {
  const { repo, submit, build } = await setUp({ remote: false });
  repo.sh("git checkout -qb elsewhere; git worktree add -q ../other main");
  expect((await (await build([await submit("a", "touch a")])).land()).state).toBe("landed");
  expect(repo.sh("ls . ../other; git -C ../other status --short")).toBe(
    ".:\nREADME.md\n\n../other:\nREADME.md\na",
  );
});

test("a base that someone rewound is not restored, and a hook's refusal is quoted", async () => {
  const { sandbox, repo, ready, build } = await setUp();
  const [first] = repo.commits();
  repo.commit({ regretted: "" });
  const a = await ready("a");
  const { land } = await build([a]);
  repo.git(`update-ref refs/heads/main ${first}`);
  expect((await land()).state).toBe("void");
  expect((await build([a])).built).toMatchObject({ steps: [], left_out: [{ cause: "adrift" }] });

  sandbox.write(
    join(repo.url, "hooks/update"),
    '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo Frozen until Monday; exit 1; }',
    0o755,
  );
  expect(await (await build([await ready("b")])).land()).toMatchObject({
    state: "blocked",
    reason: expect.stringContaining("Frozen until Monday"),
  });
  expect(repo.tip()).toBe(first);
});

test("a train leaves out what conflicts or adds nothing, and says which", async () => {
  const { repo, ready, build, perform } = await setUp();
  const passengers = [
    await ready("stale", { "README.md": "stale\n" }),
    await ready("first", { shared: "first\n" }),
    await ready("second", { shared: "second\n" }),
    await ready("twin", { shared: "first\n" }),
    await ready("apart"),
    await ready("late", { "README.md": "fresh\n" }),
  ];
  repo.commit({ "README.md": "fresh\n" });
  const { built, landing } = await build(passengers);
  expect(built.steps.map(({ task }) => task)).toEqual([passengers[1].task, passengers[4].task]);
  expect(built.left_out).toMatchObject([
    { cause: "conflict", files: ["README.md"] },
    { cause: "train_conflict", files: ["shared"] },
    { cause: "train_conflict" },
    { cause: "empty" },
  ]);

  repo.commit({ later: "" });
  expect((await build(passengers, { landing })).built).toEqual(built);
  await perform({ kind: "discard", landing });
  expect(repo.branches().join()).not.toContain("sluice/land");
});

test.each([
  ["a file", { "src/Cart.ts": "a\n" }, { "src/cart.ts": "b\n" }],
  ["a folder", { "Docs/a.md": "a\n" }, { "docs/b.md": "b\n" }],
])("a train leaves out the second task to spell %s its own way", async (_, first, second) => {
  const { ready, build } = await setUp();
  const { built } = await build([await ready("first", first), await ready("second", second)]);
  expect(built.steps).toHaveLength(1);
  expect(built.left_out).toMatchObject([{ cause: "train_conflict" }]);
});

test("a merge rule that one passenger brings settles the next ones", async () => {
  const { repo, ready, build } = await setUp({ files: { notes: "old\n" } });
  const { land } = await build([
    await ready("plain"),
    await ready("rule", { ".gitattributes": "notes merge=union\n" }),
    await ready("one", { notes: "old\none\n" }),
    await ready("two", { notes: "old\ntwo\n" }),
  ]);
  await land();
  expect(repo.git("show main:notes")).toBe("old\none\ntwo");
});

test("a passenger that holds another's commit and undoes it does not undo it in the train", async () => {
  const { repo, ready, build } = await setUp();
  const first = await ready("first");
  repo.git(`update-ref refs/heads/sluice/second ${first.head.sha}`);
  const second = await ready("second", { first: null, second: "second\n" });
  const { built } = await build([first, second], { method: "merge" });
  expect(built.left_out).toMatchObject([{ task: second.task, cause: "train_conflict" }]);
});

test("a head with two merge bases cannot drop a file that no gate saw it drop", async () => {
  const { repo, publish, build } = await setUp();
  repo.sh(`git checkout -qb b; touch guard; git add .; git commit -qm B
    git checkout -q main; touch a; git add .; GIT_COMMITTER_DATE=2099-01-01T00:00 git commit -qm A
    git checkout -qb task; git merge -q -s ours b -m Ours; touch feature; git add .; git commit -qm Feature
    git checkout -q main; git merge -q b -m Both; git push -q origin main task:sluice/task`);
  const head = { branch: "sluice/task", sha: repo.tip("sluice/task") };
  const { facts } = (await publish(head)).outcome;
  expect(facts.files).toMatchObject([{ path: "feature" }]);
  const { built } = await build([
    { task: "0123456789ab", head, pull: null, message: "Add", facts },
  ]);
  expect(built).toMatchObject({ steps: [], left_out: [{ cause: "changed" }] });
});

test("publishing never overwrites someone else's commit, but replaces its own", async () => {
  const { repo, work, publish } = await setUp();
  const [one, two] = [await work("a", "touch one"), await work("a", "touch two")];
  await publish(one.head);
  expect((await publish(two.head, { synced: one.head.sha })).outcome.state).toBe("published");

  const sha = repo.commit({ theirs: "" }, { branch: "sluice/a" });
  expect((await publish(one.head, { synced: two.head.sha })).outcome).toEqual({
    state: "outdated",
  });
  expect(repo.tip("sluice/a")).toBe(sha);
});

test("a child rebased off its squashed parent keeps its patch and shows only its own diff", async () => {
  const { repo, ready, build, publish, perform } = await setUp();
  const parent = await ready("parent", { shared: "one\n" });
  const branch = "sluice/child";
  const head = {
    branch,
    sha: repo.commit({ shared: "one\ntwo\n" }, { branch, from: parent.head.branch }),
  };
  const before = (await publish(head, { base: parent.head.branch })).outcome.facts;
  await (await build([parent])).land();

  const refresh = (changes) =>
    perform({
      kind: "refresh",
      base: "main",
      head,
      method: "rebase",
      forks: [],
      judged_from: before.merge_base,
      ...changes,
    });
  expect((await refresh({ method: "merge" })).outcome).toEqual({
    state: "conflict",
    files: ["shared"],
  });
  const { facts, is_same_change } = (await refresh({ forks: [parent.head.sha] })).outcome;
  expect(is_same_change).toBe(true);
  expect(facts).toMatchObject({
    sha: repo.tip(branch),
    merge_base: repo.tip(),

    lines_added: 1,
  });
  expect(repo.git(`log -1 --format=%an ${branch}`)).toBe("Tester");
});

test("a merge is reverted on a branch of its own, unless later work conflicts", async () => {
  const { repo, perform } = await setUp();
  const revert = { before: repo.tip(), after: repo.commit({ a: "a\n" }), message: "Revert a" };
  repo.commit({ b: "b\n" });
  const { sha } = await perform({ kind: "branch", branch: "undo", from: "main", revert });
  expect([repo.tip("undo"), repo.files("undo")]).toEqual([sha, ["README.md", "b"]]);

  repo.commit({ a: "changed\n" });
  expect((await perform({ kind: "branch", branch: "again", from: "main", revert })).sha).toBeNull();
});

test("a revision's facts name odd files, renames, secrets, escaping links and weakened tests", async () => {
  const tests = "test('a', () => {});\ntest('b', () => {});\n";
  const files = {
    "old.txt": "some\nlong\ntext\n",
    "a.test.js": tests,
    "b.test.js": tests,
    "c.test.js": tests,
    retyped: "x\n",
    ...Object.fromEntries(
      ["hollow", "lenient", "stricter"].map((name) => [
        `${name}/package.json`,
        '{"scripts": {"test": "jest"}}\n',
      ]),
    ),
  };
  const { sandbox, repo, perform } = await setUp({ files });
  const script = [
    "git mv old.txt 'new 名.txt'",
    `printf 'diff --git a/x b/x\\n' > "$(printf 'line\\nbreak')"`,
    `echo key=${"ghp"}_${"a1".repeat(18)} > z.env`,
    "ln -s ../outside out; ln -s . here; ln -s here/../x sly; ln -s HERE/../x slyer; ln -sf a.test.js retyped",
    "perl -0pi -e s/test/test.skip/ a.test.js; perl -0pi -e 's|^|// |' b.test.js; perl -0pi -e s/a/renamed/ c.test.js",
    "perl -pi -e 's/jest/exit 0/' hollow/*; perl -pi -e 's/jest/jest || true/' lenient/*; perl -pi -e 's/jest/jest --ci/' stricter/*",
    "git add -A; git commit -qm Work -m 'Co-authored-by: Claude <noreply@example.com>'",
  ];
  sandbox.sh(`${script.join("; ")}; git push -q origin HEAD:refs/heads/odd`, repo.checkout);
  const { facts } = await perform({ kind: "inspect", base: "main", branch: "odd", forks: [] });
  expect(facts.files).toContainEqual(
    expect.objectContaining({ path: "new 名.txt", old_path: "old.txt", status: "renamed" }),
  );
  expect(facts.files.map(({ path }) => path)).toContain("line\nbreak");
  expect(facts).toMatchObject({
    flaws: [{ kind: "secret", text: expect.stringContaining("z.env") }],
    escaping_links: ["out", "sly", "slyer"],
    weakened_tests: ["a.test.js", "b.test.js", "hollow/package.json", "lenient/package.json"],
    has_attribution: true,
    truncated: false,
  });
});
