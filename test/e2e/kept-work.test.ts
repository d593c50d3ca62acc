import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until } from "../support/sandbox.ts";
import { startScripted } from "../support/scripted.ts";
import { shareServer } from "../support/shared-server.ts";

shareServer();

test.each([
  ["on top of the first", "echo two > two"],
  ["that amends the first", "echo two > two; git add two; git commit -q --amend --no-edit"],
])("a push to the branch during a second turn %s lands with that turn", async (_, work) => {
  const { repo, run, waiting, approve, sluice, gate } = await startScripted({ merge: "manual" });
  const turn = gate();
  const task = await run(["echo one > one", `${turn.wait}; ${work}`, "true"]);
  await waiting(task);
  await sluice.call("send", { session: task.id, message: "One more thing" });
  await turn.reached();
  repo.commit({ theirs: "theirs\n" }, { branch: task.branch });
  turn.open();

  await approve(task);
  await sluice.merged(task);
  expect(repo.files()).toEqual(["README.md", "one", "theirs", "two"]);
});

test("a person's commit that the agent resets away is kept", async () => {
  const { repo, run, waiting, approve, sluice, kept } = await startScripted({ merge: "manual" });
  const task = await run(["touch one", "git reset -q --hard HEAD~; touch two"]);
  await waiting(task);
  repo.commit({ theirs: "theirs\n" }, { branch: task.branch });
  await sluice.call("send", { session: task.id, message: "Tidy up" });
  await approve(task);
  await sluice.merged(task);
  expect(await kept(task, "theirs")).toBe("theirs");
});

describe("edits in the worktree of a task that waits", () => {
  async function editThenApprove(edit: string) {
    const scripted = await startScripted({ merge: "manual" });
    const { sluice, run, waiting, approve, repo } = scripted;
    const task = await run(["echo agent > a"]);
    await waiting(task);
    sluice.sandbox.sh(edit, sluice.worktree(task));
    await approve(task);
    const ask = await waiting(task, "edits");
    expect([ask.detail, repo.files()]).toEqual([
      expect.stringContaining("Edited: b"),
      ["README.md"],
    ]);
    return { ...scripted, task, ask };
  }

  test.each(["echo person > b", "echo person > b; git add b; git commit -qm Mine"])(
    "can be added: %s",
    async (edit) => {
      const { sluice, task, approve, repo, heard } = await editThenApprove(edit);
      await approve(task, "edits");
      await approve(task);
      await sluice.merged(task);
      expect([repo.read("a"), repo.read("b"), heard(task, 2)]).toEqual([
        "agent",
        "person",
        undefined,
      ]);
    },
  );

  test("can be left out, and are then kept", async () => {
    const { sluice, task, ask, repo, kept } = await editThenApprove("echo person > b");
    await sluice.call("answer_ask", { ask: ask.id, answer: "decline" });
    await sluice.merged(task);
    expect(repo.files()).toEqual(["README.md", "a"]);
    expect(await kept(task, "b")).toBe("person");
  });

  test("are shown by `sluice approve`", async () => {
    const { sluice, run, waiting } = await startScripted({ merge: "manual" });
    const task = await run(["touch a"]);
    await waiting(task);
    sluice.sandbox.sh("touch b", sluice.worktree(task));
    expect((await sluice.cli(["approve"])).stdout).toContain("has edits");
  });

  test("are kept when the agent's next turn undoes them", async () => {
    const { sluice, run, waiting, kept } = await startScripted({ merge: "manual" });
    const task = await run(["echo agent > a", "git checkout -q .; touch b"]);
    await waiting(task);
    sluice.sandbox.sh("echo person > a", sluice.worktree(task));
    await sluice.call("send", { session: task.id, message: "Add b" });
    expect(await kept(task, "a")).toBe("person");
  });
});

test.each([
  ["local.json", "echo agent > local.json; git add -f local.json"],
  ["cache/mine.json", "echo agent > cache; git add -f cache"],
])("the user's ignored %s is never overwritten", async (path, work) => {
  const { repo, run, sluice } = await startScripted(
    {},
    { remote: false, files: { ".gitignore": "local.json\ncache/\n" } },
  );
  const file = sluice.sandbox.write(join(repo.checkout, path), "mine\n");
  const task = await run([work]);
  expect(await sluice.held(task, /ignored file/)).toContain(path);
  expect(readFileSync(file, "utf8")).toBe("mine\n");

  repo.sh(`mv ${path.split("/")[0]} ../moved`);
  await sluice.merged(task);
});

describe("a new file that git ignores", () => {
  const files = {
    ".gitignore": "lib/\nbuild/\nnode_modules\n*.log\n*.d.ts\nlocal.yml\n",
    "src/cart.ts": "",
    "src/index.js": "",
  };
  const write = "mkdir -p src/lib; echo util > src/lib/util.js; touch a";

  test("is named to the agent if it looks like source", async () => {
    const { repo, run, sluice, heard } = await startScripted({}, { files });
    const task = await run([write, "git add -f src/lib"]);
    await sluice.merged(task);
    expect(heard(task, 2)).toContain("src/lib/util.js");
    expect(repo.read("src/lib/util.js")).toBe("util");
  });

  test("outlives the worktree if the agent leaves it out", async () => {
    const { run, sluice, kept } = await startScripted({}, { files });
    const paths = ["src/lib/index.js", "src/lib/schema.json", "src/build/plan.ts", "local.yml"];
    const task = await run([
      `mkdir src/lib src/build; touch a; echo work | tee ${paths.join(" ")}`,
      "true",
    ]);
    await sluice.merged(task);
    for (const path of paths) expect(await kept(task, path)).toBe("work");
  });

  test("costs no turn if a tool made it", async () => {
    const { run, sluice, heard } = await startScripted({}, { files });
    const task = await run([
      "mkdir -p lib node_modules/x; touch a run.log env.d.ts lib/cart.js lib/index.js node_modules/x/index.js",
    ]);
    await sluice.merged(task);
    await until(() => !existsSync(sluice.worktree(task)));
    expect([heard(task, 2), (await sluice.details(task)).kept]).toEqual([undefined, []]);
  });
});

describe("finishing a task by hand", () => {
  test.each(["while its agent runs", "after Stop"])(
    "%s sends its work through the gates",
    async (when) => {
      const { repo, run, sluice, gate, approve, heard } = await startScripted({ merge: "manual" });
      const turn = gate();
      const task = await run([`echo work > a; ${turn.wait}`]);
      await turn.reached();
      if (when === "after Stop") {
        await sluice.call("stop", { session: task.id });
        await sluice.waitFor(task, ({ is_running }) => !is_running);
      }

      await sluice.call("done", { session: task.id });
      await approve(task);
      await sluice.merged(task);
      expect([repo.read("a"), heard(task, 2)]).toEqual(["work", undefined]);
    },
  );

  test("ends it if it has changed nothing", async () => {
    const { run, sluice, gate } = await startScripted();
    const turn = gate();
    const task = await run([turn.wait]);
    await turn.reached();
    await sluice.call("done", { session: task.id });
    expect(await sluice.waitFor(task, "done")).toMatchObject({ merged_sha: null });
  });
});

test("a dropped task's work, stashes, tags and side branches are each under a ref that is named", async () => {
  const { run, sluice, waiting, kept } = await startScripted({ merge: "manual" });
  const side =
    "git checkout -qb side; echo side > side; git add side; git commit -qm Side; git checkout -q -";
  const tagged =
    "git checkout -q --detach; echo tag > tag; git add tag; git commit -qm Tag; git tag -am Mine mine; git checkout -q -";
  const stash = (name: string) => `echo ${name} > ${name}; git add ${name}; git stash -q`;
  const task = await run([
    `${side}; ${tagged}; ${stash("first")}; ${stash("second")}; echo work > work`,
  ]);
  await waiting(task);
  await sluice.call("drop", { task: task.id, reason: "Not needed" });

  for (const name of ["work", "side", "tag", "first", "second"])
    expect(await kept(task, name)).toBe(name);
  await until(() => !existsSync(sluice.worktree(task)));
  expect((await sluice.cli(["show", task.id])).stdout).toContain(`refs/sluice/tasks/${task.id}`);
});
