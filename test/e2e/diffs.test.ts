import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { readDiffFiles } from "../../src/client/diff-files.ts";
import { NODE, SLUICE, until } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";

shareServer();

const numbered = (count: number) =>
  Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

async function start(files: Record<string, string>) {
  const world = await startScripted({ merge: "manual" }, { files });
  const { sluice } = world;
  /** Waits until a commit other than `earlier` asks to merge. */
  const submitted = (task, earlier?: string) =>
    until(async () => {
      const { sha } = await world.waiting(task);
      return sha !== earlier && sha;
    });
  const list = async (task, more = {}) =>
    (await readDiffFiles(sluice.client, { task: task.id, ...more })).files;
  const read = (task, path: string, more = {}) =>
    sluice.client.settle("get_file_diff", { task: task.id, path, ...more });
  return { ...world, submitted, list, read };
}

test("a huge file hides no other, in the API or the terminal", async () => {
  const { sluice, repo, run, submitted, list, read } = await start({ "z.txt": "old\n" });
  const task = await run([
    `wide() { seq $1 $2 | perl -pe 'print "word " x 20'; }
     wide 1 6000 > a-huge.txt; wide 1 2500 > b-large.txt; wide 1 3000 > c-large.txt
     mkdir many; for n in $(seq 1 1001); do echo same > many/$n; done; echo new > z.txt`,
  ]);
  const sha = await submitted(task);

  const files = await list(task);
  expect(new Set(files.map(({ path }) => path)).size).toBe(1_005);
  expect(files[0]).toMatchObject({ path: "a-huge.txt", lines_added: 6_000 });
  expect(files.at(-1)).toMatchObject({ path: "z.txt", lines_added: 1, lines_removed: 1 });
  expect(await read(task, "a-huge.txt")).toMatchObject({ patch: null, bytes: 628_893 });
  const whole = await sluice.client.settle("get_diff", { task: task.id });
  expect(whole).toMatchObject({ sha, truncated: true, omitted: ["a-huge.txt", "c-large.txt"] });
  expect(whole.diff).toContain("-old\n+new\n");

  const { stdout, stderr } = await sluice.cli(["diff", task.id]);
  expect(stderr).toContain("a-huge.txt (+6000 -0) is too large to show.");
  repo.sh(`git apply '${sluice.sandbox.write("change.patch", stdout)}'`);
  expect(repo.sh("grep -c word c-large.txt; cat z.txt")).toBe("3000\nnew");
  const stat = (await sluice.cli(["diff", task.id, "--stat"])).stdout;
  expect(stat).toMatch(/a-huge\.txt +\+6000 +new\n/);
  expect(stat).toContain(`1005 files changed at ${sha.slice(0, 7)}: +12502 -1`);

  await expect(read(task, "nowhere")).rejects.toThrow("has no such file");
  await expect(list(task, { since: "0000000" })).rejects.toThrow("Its newest is");
  await expect(list(task, { cursor: "x" })).rejects.toThrow("next_cursor");
});

test("names, binaries, modes and links read right, and the pager gets them", async () => {
  const key = ["-----BEGIN PRIVATE", "KEY-----\nQUJDREVG\nR0hJSktM\n-----END PRIVATE KEY-----\n"];
  const { sluice, run, submitted, read } = await start({
    "run.sh": "true\n",
    "old name.txt": numbered(20),
    pointer: "text\n",
    "fixture.txt": `${key.join(" ")}one\n`,
  });
  const task = await run(
    [
      `echo hello > 価格表.txt; echo hi > "$(printf 'two\\nlines')"; printf '\\0\\1' > data.bin
       chmod +x run.sh; mv 'old name.txt' 'ny "fil".txt'; ln -sf run.sh pointer; echo two >> fixture.txt`,
    ],
    { name: "odd" },
  );
  await submitted(task);

  const stat = (await sluice.cli(["diff", "odd", "--stat"])).stdout;
  expect(
    stat
      .split("\n")
      .slice(0, -2)
      .map((line) => line.trim().replace(/ +/g, " ")),
  ).toEqual([
    "data.bin new, binary",
    "fixture.txt +1",
    'ny "fil".txt renamed from old name.txt',
    "pointer +1 -1 file became a symbolic link",
    "run.sh made executable",
    "two<U+000A>lines +1 new",
    "価格表.txt +1 new",
  ]);
  expect((await read(task, "two\nlines")).patch).toBe("@@ -0,0 +1 @@\n+hi\n");
  expect(await read(task, "data.bin")).toMatchObject({ patch: "", old_bytes: 0, bytes: 2 });
  const { old_text, patch } = await read(task, "fixture.txt");
  expect(old_text).not.toMatch(/QUJD|R0hJ/);
  expect(old_text?.split("\n").indexOf("one")).toBe(4);
  expect(patch).toContain(" one\n+two\n");

  const asTerminal = sluice.sandbox.write("terminal.cjs", "process.stdout.isTTY = true;");
  function inTerminal(pager: string, ...args: string[]) {
    const env = { SLUICE_HOME: sluice.home, GIT_PAGER: pager, TERM: "xterm", NO_COLOR: "1" };
    const argv = [NODE, "--require", asTerminal, SLUICE, "diff", "odd", ...args];
    return text(sluice.sandbox.spawn(argv, { env }).stdout);
  }
  expect(await inTerminal("sed 's/^/paged /'")).toContain("\npaged +++ b/価格表.txt\n");
  expect(await inTerminal("sed 's/^/paged /'", "--no-pager")).toContain("\n+++ b/価格表.txt\n");
  expect(await inTerminal("no-such-pager")).toContain("\n+hello\n");
});

test("what changed since an earlier commit leaves out what a rebase brought", async () => {
  const { sluice, repo, run, gate, submitted, list, read, approve } = await start({
    "shared.txt": numbered(30),
    "clash.txt": "base\n",
  });
  const hold = gate();
  const task = await run([
    "perl -pi -e 's/^line 2$/first turn/' shared.txt; echo kept > kept.txt; echo task > clash.txt",
    `${hold.wait}; git fetch -q '${repo.url}' main; git rebase -X theirs FETCH_HEAD
     perl -pi -e 's/^line 15$/second turn/' shared.txt; echo both > clash.txt`,
  ]);
  const since = await submitted(task);
  await sluice.call("send", { session: task.id, message: "Rebase, and go on" });
  await hold.reached();
  const moved = repo.commit({
    "shared.txt": numbered(30).replace("line 29", "from the base"),
    "clash.txt": "moved\n",
    "theirs.txt": "theirs\n",
  });
  hold.open();
  const sha = await submitted(task, since);
  expect(repo.git(`merge-base ${sha} main`)).toBe(moved);

  const expected = [
    { path: "clash.txt", had_conflict: true },
    { path: "shared.txt", had_conflict: false, lines_added: 1, lines_removed: 1 },
  ];
  expect(await list(task, { since })).toMatchObject(expected);
  const { patch } = await read(task, "shared.txt", { since });
  expect(patch?.match(/^[-+].*/gm)).toEqual(["-line 15", "+second turn"]);
  expect((await read(task, "clash.txt", { since })).patch).toMatch(/-moved\n.*-task\n.*\+both/s);

  await approve(task);
  await sluice.merged(task);
  expect(await list(task, { since })).toMatchObject(expected);
});

test("a piped diff applies to a file with Windows line endings, and keeps its code", async () => {
  const { sluice, repo, run, submitted } = await start({ "app.ini": "one\r\ntwo\r\n" });
  const line = "db=postgres://$USER:$PASSWORD@db";
  const task = await run([`printf '%s\\r\\n' '${line}' >> app.ini`]);
  const sha = await submitted(task);

  const { stdout } = await sluice.cli(["diff", task.id]);
  repo.sh(`git apply '${sluice.sandbox.write("change.patch", stdout)}'`);
  expect(repo.sh("git hash-object app.ini")).toBe(repo.git(`rev-parse ${sha}:app.ini`));
});
