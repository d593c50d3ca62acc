import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { HOUR_MS } from "../../src/contract/limits.ts";
import { hostPaths } from "../../src/host/home/paths.ts";
import { launchFiles } from "../../src/host/supervisor/order.ts";
import { CONFINED } from "../support/confined.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { startModel } from "../support/model.ts";
import { createRepository } from "../support/repository.ts";
import { createSandbox, until } from "../support/sandbox.ts";
import { shareServer } from "../support/shared-server.ts";
import { startSluice } from "../support/sluice.ts";

shareServer();

const PROMPT = "Do the work";
const DONE = { say: "Done." };

async function setUp({ files = {}, ...host } = {}) {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const sluice = await startSluice({ sandbox, ...CONFINED, profiles: model.profiles, ...host });
  const repo = await sluice.addProject(
    {},
    createRepository(sandbox, { files: { "README.md": "", ...files } }),
  );
  const costOf = async (task) => (await sluice.get(task)).usage.cost_usd;
  return { sandbox, model, sluice, repo, costOf };
}

describe("a turn ends when the agent's work has ended", () => {
  const slowly = (ms: number, step) => () => sleep(ms).then(() => step);

  test.each(["claude", "acp"])(
    "%s: a subagent that takes 10 s has its work in the merge",
    async (engine) => {
      const { model, sluice, repo } = await setUp();
      model.script("cc_is_subagent", slowly(10_000, { shell: "touch by-subagent" }), DONE);
      const input = {
        description: "Half",
        prompt: "Do half.",
        subagent_type: "general-purpose",
        run_in_background: true,
      };
      model.script(PROMPT, { shell: "touch by-agent" }, { tool: "Agent", input }, DONE);

      await sluice.merged(await sluice.start(engine));
      expect(repo.files()).toEqual(["README.md", "by-agent", "by-subagent"]);
    },
  );

  test("codex: a subagent has its work in the merge", async () => {
    const { model, sluice, repo } = await setUp();
    const input = { task_name: "half", message: "Do half.", fork_turns: "none" };
    // A subagent's requests hold the task's name too, so its script must be the first to match.
    model.script("parent_thread_id", slowly(4_000, { shell: "touch by-subagent" }), DONE);
    model.script(
      PROMPT,
      { shell: "touch by-agent" },
      { tool: "spawn_agent", namespace: "collaboration", input },
      DONE,
      DONE,
    );

    await sluice.merged(await sluice.start("codex"));
    expect(repo.files()).toEqual(["README.md", "by-agent", "by-subagent"]);
  });

  test("claude: a build in the background is waited for, and a server is not", async () => {
    const { model, sluice, repo } = await setUp();
    const inBackground = (command: string) => ({
      tool: "Bash",
      input: { command, run_in_background: true },
    });
    model.script(PROMPT, inBackground("sleep 3; touch built"), inBackground("sleep 600"), DONE);

    await sluice.merged(await sluice.start("claude"));
    expect(repo.files()).toEqual(["README.md", "built"]);
    expect(model.requests.at(-1)).toContain("is still running");
  });
});

describe("money is counted as it is spent", () => {
  test.each(["claude", "acp"])(
    "%s: an endless turn stops near a $2 budget, keeps its work, and is counted once",
    async (engine) => {
      const { model, sluice, repo, costOf } = await setUp();
      await sluice.call("update_settings", { task_budget_usd: 2 });
      const dear = { shell: "echo x >> work", tokens: { input: 0, output: 25_000 } };
      const each = 0.25;
      let isEndless = true;
      model.script(PROMPT, ...Array(40).fill(() => (isEndless ? dear : DONE)));
      const task = await sluice.start(engine);

      const ask = await sluice.ask(task);
      const calls = model.requests.length;
      const stoppedAt = await costOf(task);
      expect(ask.kind).toBe("budget");
      expect(calls).toBeLessThanOrEqual(2 / each + 3);
      expect(stoppedAt).toBeGreaterThanOrEqual(2);
      expect(stoppedAt).toBeLessThanOrEqual(calls * each);

      isEndless = false;
      await sluice.call("answer_ask", { ask: ask.id, answer: "approve" });
      await sluice.merged(task);
      expect(repo.read("work").split("\n").length).toBeGreaterThanOrEqual(7);
      expect(await costOf(task)).toBeCloseTo(stoppedAt + 0.0025, 4);
    },
  );

  test.each(["claude", "codex/our-model"])(
    "%s: a turn whose supervisor is killed keeps its cost",
    async (engine) => {
      const { model, sluice, costOf } = await setUp({
        prices: { "our-model": { input: 250, output: 0 } },
      });
      const tokens = { input: 1, output: 25_000 };
      let release;
      const released = new Promise((resolve) => (release = resolve));
      model.script(PROMPT, { shell: "touch a", tokens }, () => released.then(() => DONE), DONE);
      const task = await sluice.start(engine);
      await sluice.waitFor(task, ({ usage }) => usage.cost_usd > 0.2);

      const { launches } = hostPaths(sluice.home);
      const { claim } = launchFiles(join(launches, readdirSync(launches)[0]));
      process.kill(JSON.parse(readFileSync(claim, "utf8")).pid, "SIGKILL");
      await until(async () => (await sluice.details(task)).launches.length === 2);
      release();
      await sluice.merged(task);
      const [, killed] = (await sluice.details(task)).launches;
      expect([killed.outcome, killed.usage.cost_usd]).toEqual([
        "interrupted",
        expect.closeTo(0.25, 2),
      ]);
      expect(await costOf(task)).toBeCloseTo(0.25 + (engine === "claude" ? 0.0025 : 0.25), 2);
    },
  );

  test("a cheap ACP agent is paused once under a bound, and then finishes", async () => {
    const { model, sluice, repo } = await setUp();
    await sluice.call("update_settings", { task_budget_usd: 0.5 });
    const cheap = { shell: "echo x >> work", tokens: { input: 1, output: 1 } };
    model.script(PROMPT, ...Array(10).fill(cheap), DONE);
    const task = await sluice.start("acp");
    await sluice.merged(task);
    expect((await sluice.details(task)).launches.map(({ outcome }) => outcome)).toEqual([
      "completed",
      "stopped",
    ]);
    expect(repo.read("work").split("\n").length).toBeGreaterThanOrEqual(8);
  });

  test("an ACP agent that meets a usage limit under a bound can still be priced", async () => {
    const { model, sluice } = await setUp();
    await sluice.call("update_settings", { task_budget_usd: 2 });
    model.script(PROMPT, { limitedUntil: Date.now() + HOUR_MS });
    await sluice.held(await sluice.start("acp"), /^quota/);
    expect((await sluice.start("acp")).holds.map(({ kind }) => kind)).not.toContain("unpriced");
  });

  test("a stopped ACP turn is never shown as free", async () => {
    const { model, sluice } = await setUp();
    model.script(PROMPT, { shell: "touch a" }, { shell: "touch waiting; sleep 600" });
    const task = await sluice.start("acp");
    await until(() => existsSync(join(sluice.worktree(task), "waiting")));
    await sluice.call("pause_task", {
      task: task.id,
      for: "until_resumed",
      reason: "Lunch",
      now: true,
    });
    await sluice.waitFor(task, ({ is_running }) => !is_running);
    expect((await sluice.cli(["show", task.id])).stdout).toMatch(/\$0\.01|unknown/);
  });

  test("a night's bound stops Codex by an estimate", async () => {
    const prices = { "our-model": { input: 100, output: 0 } };
    const { model, sluice } = await setUp({ prices });
    model.script(PROMPT, ...Array(40).fill({ shell: "echo x >> work" }));
    await sluice.call("start_night", { until: Date.now() + HOUR_MS, max_cost_usd: 0.5 });
    const task = await sluice.start("codex/our-model");

    await sluice.waitFor(task, ({ usage, is_running }) => usage.cost_usd >= 0.5 && !is_running);
    const { usage } = await sluice.get(task);
    expect(model.requests.length).toBeLessThanOrEqual(5 + 3);
    expect(usage.estimated_usd).toBe(usage.cost_usd);
    expect(existsSync(join(sluice.worktree(task), "work"))).toBe(true);
    expect((await sluice.cli(["show", task.id])).stdout).toMatch(/about \$0\.\d\d/);
  });

  test("a model with no price costs an unknown sum, and takes no bound", async () => {
    const { model, sluice } = await setUp();
    model.script(PROMPT, { shell: "touch a" }, DONE);
    const task = await sluice.start("codex/our-model");
    await sluice.merged(task);
    const { stdout } = await sluice.cli(["show", task.id]);
    expect(stdout).toContain("unknown");
    expect(stdout).not.toContain("$0.00");

    await sluice.call("update_settings", { task_budget_usd: 2 });
    await expect(sluice.start("codex/our-model")).rejects.toThrow(/no known price.*host\.json/);
  });
});

describe("the default mode allows ordinary work", () => {
  test.each([undefined, "none"])(
    "Codex installs a package, with the wrapper %s",
    async (wrapper) => {
      const { sandbox, model, sluice, repo } = await setUp({
        wrapper,
        files: { "package.json": "{}", ".gitignore": "node_modules\n" },
      });
      sandbox.write("package/package.json", '{"name": "tiny", "version": "1.0.0"}');
      const archive = Buffer.from(
        sandbox.sh(`tar -C ${sandbox.folder(".")} -cz package | base64`),
        "base64",
      );
      const { url } = await serveOnLoopback((_, response) => response.end(archive));
      model.script(
        PROMPT,
        {
          shell: `npm install --no-audit --no-update-notifier ${url}/tiny.tgz && ls node_modules > installed`,
        },
        DONE,
      );

      await sluice.merged(await sluice.start("codex"));
      expect(repo.read("installed")).toBe("tiny");
    },
  );

  test("but not what the user's own rules ask about", async () => {
    const { sandbox, model, sluice, repo } = await setUp();
    sandbox.write("user/.claude/settings.json", '{"permissions": {"ask": ["Bash(touch risky)"]}}');
    model.script(PROMPT, { shell: "touch risky" }, { shell: "touch safe" }, DONE);
    await sluice.merged(await sluice.start("claude"));
    expect(repo.files()).toEqual(["README.md", "safe"]);
  });

  test("Claude Code writes any file of its worktree, and even with no sandbox none outside", async () => {
    const { sandbox, model, sluice, repo } = await setUp({ wrapper: "none" });
    const outside = join(sandbox.folder("user"), "outside");
    let task;
    const write = (path: string) => async () => ({
      write: join(sluice.worktree(await until(() => task)), path),
      content: "{}",
    });
    model.script(
      PROMPT,
      write(".vscode/settings.json"),
      write(".claude/skills/a/SKILL.md"),
      { write: outside, content: "" },
      DONE,
    );
    task = await sluice.start("claude");

    await sluice.waitFor(task, ({ head, is_running }) => head !== null && !is_running);
    await until(() => repo.branches().includes(task.branch) || repo.commits().length > 1);
    const ref = repo.commits().length > 1 ? "main" : task.branch;
    expect(repo.files(ref)).toEqual([
      ".claude/skills/a/SKILL.md",
      ".vscode/settings.json",
      "README.md",
    ]);
    expect(existsSync(outside)).toBe(false);
  });
});
