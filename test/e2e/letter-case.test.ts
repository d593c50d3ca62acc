import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { homeMark } from "../../src/host/jobs/context.ts";
import { hostPaths } from "../../src/host/home/paths.ts";
import type { TestRepository } from "../support/repository.ts";
import { createSandbox, until } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";

shareServer();

/** On a disk that tells cases apart, git is only told that it does not. */
async function setUp(files: Record<string, string>, policy = {}, setting = "ignorecase") {
  const scripted = await startScripted(policy, { files });
  const { sluice } = scripted;
  const mirrors = join(sluice.home, "host/mirrors");
  const mirror = await until(() => readdirSync(mirrors).find((name) => name.endsWith(".git")));
  sluice.sandbox.sh(`git config core.${setting} true`, join(mirrors, mirror));
  return scripted;
}

/** Someone on Linux commits these files, whatever this disk could hold. */
function commitFromLinux(repo: TestRepository, files: Record<string, string | null>): void {
  const git = "git -c core.ignorecase=false -c core.precomposeunicode=false";
  const updates = Object.entries(files).map(([path, text]) =>
    text === null
      ? `${git} update-index --force-remove '${path}'`
      : `${git} update-index --add --cacheinfo "100644,$(echo ${text} | git hash-object -w --stdin),${path}"`,
  );
  repo.sh(
    `export GIT_INDEX_FILE=.git/other-index; git fetch -q; git read-tree origin/main; ${updates.join("; ")}
    git push -q origin "$(git commit-tree -p origin/main -m Change $(git write-tree)):refs/heads/main"`,
  );
}

const move = (from: string, to: string) => `mv ${from} moving; mv moving ${to}`;

describe("where case is ignored", () => {
  test.each([
    ["a file", move("src/cart.js", "src/Cart.js"), ["src/Cart.js", "src/tax.js"]],
    [
      "a folder",
      `${move("src", "Src")}; touch Src/new.js`,
      ["Src/cart.js", "Src/new.js", "Src/tax.js"],
    ],
    [
      "a file, after a commit that missed it",
      `${move("src/cart.js", "src/Cart.js")}; git commit -q --allow-empty -m Rename`,
      ["src/Cart.js", "src/tax.js"],
    ],
  ])("renaming %s only in case lands", async (_, script, expected) => {
    const { repo, run, sluice } = await setUp({ "src/cart.js": "cart\n", "src/tax.js": "tax\n" });
    await sluice.merged(await run([script]));
    expect([repo.files(), repo.read(expected[0])]).toEqual([expected, "cart"]);
  });

  test.each([
    ["mv", move("app", "App")],
    ["git mv", "git mv app moving; git mv moving App"],
  ])("what the setup changed stays out when %s respells its folder", async (_, rename) => {
    const { repo, run, sluice, waiting, approve } = await setUp(
      { "app/config": "shared\n1\n2\n3\n4\n", "app/main.js": "main\n" },
      { merge: "manual", setup: "perl -pi -e s/shared/local/ app/config" },
    );
    const task = await run([rename, "echo 5 >> App/config"]);
    await waiting(task);
    const pushed = async () => repo.read("App/config", (await sluice.get(task)).branch);
    expect(await pushed()).toBe("shared\n1\n2\n3\n4");

    await sluice.call("send", { session: task.id, message: "Add a line" });
    await until(async () => (await pushed()).endsWith("5"), 20_000);
    await approve(task);
    await sluice.merged(task);
    expect(repo.files()).toEqual(["App/config", "App/main.js"]);
    expect(repo.read("App/config")).toBe("shared\n1\n2\n3\n4\n5");
  });

  test("a base with two files of one name holds the task, which goes on once one is gone", async () => {
    const { repo, run, sluice, events } = await setUp({ "notes.md": "mine\n" });
    commitFromLinux(repo, { "NOTES.md": "theirs" });
    const task = await run(["touch a"]);
    await sluice.held(task, /NOTES\.md and notes\.md .* one file .* case-sensitive volume/);

    commitFromLinux(repo, { "NOTES.md": null });
    await sluice.merged(task);
    expect([repo.files(), repo.read("notes.md")]).toEqual([["a", "notes.md"], "mine"]);
    expect(await events("launch_failed")).toEqual([]);
  });

  test("folders of one name, and equal files of one name, stay as they are", async () => {
    const { repo, run, sluice } = await setUp({ "docs/a.md": "a\n", "same.md": "same\n" });
    commitFromLinux(repo, { "Docs/b.md": "b", "SAME.md": "same" });
    await sluice.merged(await run(["echo more >> docs/a.md"]));
    expect(repo.files()).toEqual(["Docs/b.md", "SAME.md", "docs/a.md", "same.md"]);
    expect(repo.read("docs/a.md")).toBe("a\nmore");
  });

  test("a file that the base gains does not overwrite the agent's", async () => {
    const { repo, run, sluice, waiting, approve, heard } = await setUp(
      { "README.md": "" },
      { merge: "manual" },
    );
    const task = await run(["echo mine > notes.md", "git mv notes.md mine.md"]);
    await waiting(task);
    commitFromLinux(repo, { "NOTES.md": "theirs" });
    await approve(task);
    expect(await until(() => heard(task, 2))).toContain("one would overwrite the other");
    await approve(task);
    await sluice.merged(task);
    expect([repo.read("mine.md"), repo.read("NOTES.md")]).toEqual(["mine", "theirs"]);
  });

  test("a folder that the base renames is not renamed back", async () => {
    const { repo, run, sluice, waiting, approve, heard } = await setUp(
      { ".gitignore": "*.log\n", "src/a.js": "a\n", both: "old\n" },
      { merge: "manual" },
    );
    // The ignored file keeps the folder's old name. A disk that tells cases apart needs the link.
    const showUnderOldName = "[ -e src/a.js ] || ln Src/a.js src/a.js";
    const task = await run([
      "touch src/kept.log; echo mine > both",
      `${showUnderOldName}; echo ours > both`,
    ]);
    await waiting(task);
    commitFromLinux(repo, { "src/a.js": null, "Src/a.js": "a", both: "theirs" });
    await until(() => heard(task, 2));
    await until(async () => repo.read("both", (await sluice.get(task)).branch) === "ours");
    await approve(task);
    await sluice.merged(task);
    expect(repo.files()).toEqual([".gitignore", "Src/a.js", "both"]);
  });
});

test.each([
  ["git found that out about the disk", () => setUp({ "README.md": "" }, {}, "precomposeunicode")],
  [
    "the account asks for it",
    () => {
      const sandbox = createSandbox();
      sandbox.write("user/.gitconfig", "[core]\n  precomposeUnicode = yes\n");
      return startScripted({}, { files: { "README.md": "" } }, { sandbox });
    },
  ],
])("accents that are encoded apart are not composed, though %s", async (_, start) => {
  const { repo, run, sluice } = await start();
  commitFromLinux(repo, { "cafe\u0301.md": "menu" });
  await sluice.merged(await run(["git config core.precomposeunicode > setting"]));
  expect(repo.files()).toEqual(["README.md", "cafe\u0301.md", "setting"]);
  expect(repo.read("setting")).toBe("false");
});

test("a checkout that a project names through a link is still that project's", async () => {
  const { repo, sluice, library } = await startScripted(null);
  await sluice.addProject({}, library());
  sluice.sandbox.sh("ln -s repositories linked");
  await sluice.addProject({ checkout: join(sluice.sandbox.root, "linked/shop") }, repo);
  const { stdout } = await sluice.cli(["run", "--json", "Do the work"], { cwd: repo.checkout });
  expect(JSON.parse(stdout).task.project).toBe("shop");
});

test("a host finds its processes when its home is named through a link", () => {
  const sandbox = createSandbox();
  const mark = homeMark(hostPaths(sandbox.folder("home")));
  sandbox.sh("ln -s home link");
  expect(homeMark(hostPaths(join(sandbox.root, "link")))).toBe(mark);
});
