import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { NO_PREPARATION, startHostAlone } from "../support/host.ts";
import { startModel } from "../support/model.ts";
import { createSandbox, ROOT, until } from "../support/sandbox.ts";
import { newId } from "../support/stand-in-workspace.ts";

const probe = "--unshare-pid --ro-bind / / --proc /proc true".split(" ");
const hasBubblewrap = spawnSync("bwrap", probe).status === 0;

async function setUp(settings = {}, sandbox = createSandbox()) {
  const host = await startHostAlone({
    sandbox,
    profiles: { sh: 'eval "$(tail -n 1)"' },
    ...settings,
  });
  const neighbour = { id: newId() };
  await host.launch("sh", { prompt: "touch theirs", place: { task: neighbour.id } });
  const files = {
    key: sandbox.write("user/.ssh/id_test", "a test's key"),
    state: join(host.home, "host.json"),
    worktree: join(host.worktree(neighbour), "theirs"),
    remote: join(host.repo.url, "HEAD"),
    process: `/proc/${host.process.pid}/cmdline`,
  };
  const looks = Object.entries(files).map(
    ([name, path]) => `! test -r ${path} || printf '${name} '`,
  );
  return { host, lookAround: `${looks.join("; ")}; echo and nothing else` };
}

test("at the cooperative level an agent can read all that the user can", async () => {
  const { host, lookAround } = await setUp();
  const { reply } = await host.launch("sh", { prompt: lookAround });
  expect(reply).toMatch(/^key state worktree remote /);
});

test("a wrapper of the user's own gets the folder, and doctor notices that it hides nothing", async () => {
  const { host } = await setUp({ wrapper: ["env", "WRAPPED={folder}"] });
  expect((await host.launch("sh", { prompt: "echo $WRAPPED" })).reply.trim()).toBe(
    host.worktree(host.task),
  );
  expect((await host.cli(["doctor"])).stdout).toContain("does not hide the host's state");
});

describe.skipIf(!hasBubblewrap)("on Linux, in bubblewrap, where this machine allows it", () => {
  test("an agent, its hooks, the setup and the check see only their own folder", async () => {
    const { host, lookAround } = await setUp({ wrapper: "bubblewrap" });
    expect(host.workspace.syncs[0].machine.isolation).toBe("isolated");
    expect((await host.cli(["doctor"])).stdout).toContain("hides the host's state");

    const preparation = { ...NO_PREPARATION, setup: `(${lookAround}) > by-setup` };
    const hook = `printf '%s\\n' '#!/bin/sh' "(${lookAround}) > by-hook; git add by-hook" > .git/hooks/pre-commit`;
    const prompt = `(${lookAround}) > by-agent; git add -f by-setup; ${hook}; chmod +x .git/hooks/pre-commit; sluice --version`;
    const { outcome, worktree } = await host.launch("sh", { prompt, place: { preparation } });
    expect(outcome).toBe("completed");
    for (const file of ["by-setup", "by-agent", "by-hook"]) {
      expect(host.mirror(`show ${worktree.head}:${file}`)).toBe("and nothing else");
    }

    const { log } = await host.workspace.perform({
      kind: "check",
      repository: host.repository,
      preparation: NO_PREPARATION,
      base: { sha: host.repo.tip(), branch: "main" },
      commit: { sha: worktree.head, branch: "main" },
      command: `${lookAround}; test -w "$(cat .git/objects/info/alternates)" || echo read-only mirror`,
      timeout_ms: 60_000,
      is_urgent: false,
    });
    expect(log).toBe("and nothing else\nread-only mirror\n");
  });

  test("a read-only command cannot write, and a stopped one leaves no process", async () => {
    const { host } = await setUp({ wrapper: "bubblewrap" });
    const refused = await host.launch("sh", { prompt: "touch a", permission_mode: "plan" });
    expect(refused.error).toContain("Read-only file system");

    const prompt = "env -i setsid sleep 600 & touch a; sleep 600";
    const launch = host.workspace.assign(host.launchSpec("sh", { prompt }));
    await until(() => existsSync(join(host.worktree(host.task), "a")));
    await host.workspace.deliver(launch, { stop: "now" });
    expect((await host.workspace.result(launch)).outcome).toBe("stopped");
    expect(host.sandbox.processes()).toEqual([]);
  });

  test.each(["claude", "codex"])("the real %s program works and resumes", async (engine) => {
    const sandbox = createSandbox();
    const model = await startModel(sandbox);
    const profiles = { ...model.profiles, sh: "true" };
    const expose = [join(ROOT, "test/agents")];
    const { host, lookAround } = await setUp({ wrapper: "bubblewrap", expose, profiles }, sandbox);
    sandbox.folder("user/.claude");
    model.script("The prompt.", { shell: `(${lookAround}) > seen` }, { mcp: "report", input: {} });

    const { worktree, session_ref } = await host.launch(engine);
    expect(host.mirror(`show ${worktree.head}:seen`)).toBe("and nothing else");
    expect(host.workspace.toolCalls).toHaveLength(1);
    expect((await host.launch(engine, { session_ref })).outcome).toBe("completed");
  });
});
