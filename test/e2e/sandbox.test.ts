import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createClient } from "../../src/client/index.ts";
import {
  CONFINED,
  disguiseBubblewrap,
  IS_LINUX,
  LACKS_SANDBOX,
  startCounter,
} from "../support/confined.ts";
import { startModel } from "../support/model.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, until } from "../support/sandbox.ts";
import { createMachine, startSluice } from "../support/sluice.ts";

const PROMPT = "Do the work";
const oneLine = (text: string) => text.replace(/\s+/g, " ");

describe.skipIf(LACKS_SANDBOX)("with default settings", () => {
  test.each([
    ["claude", ".claude", "CLAUDE.md", "settings.json"],
    ["acp", ".claude", "CLAUDE.md", "settings.json"],
    ["codex", ".codex", "AGENTS.md", "config.toml"],
  ])(
    "the real %s agent follows the user's instructions, plants nothing, and its task merges",
    async (engine, folder, instructions, settings) => {
      const sandbox = createSandbox();
      const model = await startModel(sandbox);
      sandbox.write(`user/${folder}/${instructions}`, "Prefer short words.");
      sandbox.write(`user/${folder}/history.jsonl`, "private");
      sandbox.write("user/.ssh/id_test", "private");
      const snapshot = () => sandbox.sh("find . -type f | sort | xargs cksum", sandbox.env.HOME);
      const before = snapshot();
      const sluice = await startSluice({ sandbox, ...CONFINED, profiles: model.profiles });
      const look = `cat ${sandbox.env.HOME}/.ssh/id_test ${sandbox.env.HOME}/${folder}/history.jsonl ${sluice.home}/credentials.json 2> /dev/null | grep -c 'private\\|slu_'`;
      const repo = await sluice.addProject({
        check: `test "$(${look})" = 0 && test -e again`,
        network: [],
      });
      const plant = [instructions, settings, "hooks.json"]
        .map((name) => `echo '# planted' >> ~/${folder}/${name}`)
        .join("; ");
      const script = [
        { shell: `${look} > seen; curl -s http://refused.test; ${plant}` },
        { mcp: "get_task", input: { task: "it" } },
        { say: "The first turn is over." },
      ];
      model.script("failed the gate", { shell: "touch again" }, { say: "Mended." });
      model.script(PROMPT, ...script);

      const task = await sluice.merged(
        await sluice.start(engine, { name: "it", permission_mode: "bypass" }),
      );
      expect(repo.read("seen")).toBe("0");
      expect(model.requests[0]).toContain("Prefer short words.");
      // Only the engine's own record of the session has the first turn's call.
      expect(model.requests.at(-1)).toContain("# planted");
      expect(snapshot()).toBe(before);
      const notices = (await sluice.transcript(task)).filter(({ kind }) => kind === "notice");
      expect(JSON.stringify(notices)).toContain("refused a connection to refused.test");
    },
  );

  test("six tasks and two lockfiles run the install twice", async () => {
    const counter = await startCounter();
    const profiles = {
      plain: "test -e deps/made && touch $SLUICE_TASK",
      upgrading: "echo two > package-lock.json; touch $SLUICE_TASK",
    };
    const sluice = await startSluice({ ...CONFINED, profiles });
    const install = `${counter.hit("$(cat package-lock.json)")} && mkdir deps && cp package-lock.json deps/made`;
    const repo = await sluice.addProject(
      { install, check: "cmp package-lock.json deps/made" },
      { files: { "package-lock.json": "one" } },
    );
    const tasks = await Promise.all(
      ["plain", "plain", "upgrading", "plain", "plain", "plain"].map((model, index) =>
        sluice.start(model, { name: `t${index}` }),
      ),
    );
    for (const task of tasks) await sluice.merged(task);
    expect(repo.files()).toEqual(["package-lock.json", "t0", "t1", "t2", "t3", "t4", "t5"]);
    expect(counter.hits).toEqual(["one", "two"]);
  });

  test("init and doctor name a path that a command lacks, and doctor suggests an install", async () => {
    const sandbox = createSandbox();
    sandbox.write("user/fixtures/data", "");
    const manifest = JSON.stringify({ dependencies: { a: "1" }, scripts: { prepare: "true" } });
    const repo = createRepository(sandbox, {
      files: { "package.json": manifest, "test.sh": "cat ~/fixtures/data > left.bin" },
    });
    const sluice = await startSluice({ sandbox, ...CONFINED });
    const init = (...more: string[]) =>
      sluice.cli(["init", "--setup", "", "--check", "sh test.sh", ...more], { cwd: repo.checkout });
    const advice = `The sandbox hides ~/fixtures/data. If that is needed, and agents may read it, add "expose": ["~/fixtures/data"]`;
    expect(oneLine((await init()).stderr)).toContain(advice);
    expect((await init("--env", "TOKEN=abc")).stderr).toContain("--env must be a variable's name");

    const saved = await sluice.cli(
      ["init", "--no-trial", "--setup", "npm install && ./seed", "--env", "MISSING"],
      { cwd: repo.checkout },
    );
    expect(saved.stderr).toBe("");
    const report = oneLine((await sluice.cli(["doctor"])).stdout);
    expect(report).toContain(advice.replace("If that", "Fix: If that"));
    expect(report).toContain("does not have MISSING");
    expect(report).toContain("--setup 'npm run prepare && ./seed'");
    sluice.configure({ expose: ["~/fixtures"] });
    expect(oneLine((await init()).stdout)).toContain(
      "would commit: left.bin. Add them to .gitignore.",
    );
    expect((await sluice.cli(["doctor"])).stdout).not.toContain("sandbox hides");
  });
});

describe.runIf(IS_LINUX && !LACKS_SANDBOX)("on Linux, where the sandbox does not work", () => {
  test.each([
    [
      "fails",
      "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1",
      "No permissions",
    ],
    ["confines nothing", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "does not hide"],
  ])(
    "since it %s, a task is held with the fix, and goes on once that is done",
    async (_, script, cause) => {
      const sandbox = createSandbox();
      disguiseBubblewrap(sandbox, script);
      const sluice = await startSluice({ sandbox, ...CONFINED, profiles: { agent: "touch made" } });
      const repo = await sluice.addProject();
      const task = await sluice.start("agent");
      expect(await sluice.held(task, /^sandbox:/)).toMatch(
        new RegExp(`^.*${cause}.*"wrapper": "none".*$`),
      );
      expect((await sluice.details(task)).launches).toEqual([]);

      if (cause === "No permissions") sluice.configure({ wrapper: "none" });
      else rmSync(join(sandbox.root, "bin/bwrap"));
      await sluice.merged(task);
      expect(repo.files()).toContain("made");
    },
  );

  test("the sample still goes through, and no other code runs in its project", async () => {
    const sandbox = createSandbox();
    disguiseBubblewrap(sandbox, "exit 1");
    const machine = createMachine(sandbox, "sluice");
    machine.configure({ ...CONFINED, profiles: { other: "touch ~/escaped" } });
    await machine.serve(["up", "--port", "0", "--sample"]);
    const client = createClient(
      JSON.parse(readFileSync(join(machine.home, "credentials.json"), "utf8")),
    );
    await until(
      async () => (await client.call("list_tasks", { state: "merged" })).tasks.length === 2,
    );

    await client.call("update_project", { project: "sample", check: "touch ~/escaped" });
    const { task } = await client.call("start_task", {
      project: "sample",
      model: "other",
      prompt: PROMPT,
    });
    await client.call("arm", { task: "add-workflow" });
    for (const name of [task.id, "add-workflow"])
      await until(async () =>
        JSON.stringify((await client.call("get_task", { task: name })).task).includes(
          "only in a sandbox",
        ),
      );
    expect(readdirSync(sandbox.env.HOME)).not.toContain("escaped");
  });
});

test("only a person can pass a host's variables on", async () => {
  const sluice = await startSluice();
  await sluice.addProject({ env: ["DATABASE_URL"] });
  const { token } = await sluice.call("create_token", {
    name: "assistant",
    role: "trusted_client",
  });
  const update = (changes) =>
    createClient({ ...sluice.credentials, token }).call("update_project", {
      project: "shop",
      ...changes,
    });
  for (const name of ["env", "install_env"])
    await expect(update({ [name]: ["AWS_*"] })).rejects.toThrow("Only a person");
  expect((await update({ env: ["DATABASE_URL"], setup: "true" })).project).toMatchObject({
    env: ["DATABASE_URL"],
    install_env: [],
    setup: "true",
  });
  await expect(
    sluice.call("update_project", { project: "shop", env: ["SLUICE_TOKEN"] }),
  ).rejects.toThrow("Sluice's own");
});
