import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startModel } from "../support/model.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

async function setUp(policy = {}) {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const sluice = await startSluice({ sandbox, apart: true, profiles: model.profiles });
  return { sandbox, model, sluice, repo: await sluice.addProject(policy) };
}

test("an auto-loop grooms, is refused an unproven item, repairs it and merges, across a host restart", async () => {
  const { sandbox, model, sluice, repo } = await setUp({
    finalization_prompt: "Write the changelog",
  });
  const finish = (status: string) => (body: string) => ({
    mcp: "mark_item_done",
    input: {
      item_id: /source=\\"item (\w+)\\"/.exec(body)?.[1],
      verification: { method: "Tests", summary: "Ran them", checks: [{ name: "unit", status }] },
    },
  });
  const done = { say: "Done." };
  const item = (title: string) => `\\">\\n${title}\\n</untrusted>`;
  model.script(item("[FINAL] Changelog"), { shell: "ls > changelog" }, finish("passed"), done);
  model.script(
    item("Add totals"),
    finish("not_run"),
    { shell: "echo wrong > totals" },
    finish("failed"),
    { shell: "echo right > totals" },
    finish("passed"),
    done,
  );
  model.script(
    item("Add a cart"),
    { shell: `touch cart; ${waitForFile(join(sandbox.root, "go"))}` },
    finish("passed"),
    done,
  );
  model.script(
    "only groom",
    { mcp: "create_item", input: { title: "Add totals" } },
    { mcp: "create_item", input: { title: "[FINAL] Changelog", role: "finalization" } },
    { mcp: "mark_auto_loop_ready", input: {} },
    done,
  );
  const task = await sluice.start("claude", { auto_loop: true, items: ["Add a cart"] });

  await until(() => existsSync(join(sluice.worktree(task), "cart")));
  await sluice.host.kill();
  await sluice.startHost();
  sandbox.write("go", "");

  await sluice.merged(task);
  expect([repo.read("totals"), repo.read("changelog")]).toEqual([
    "right",
    "README.md\ncart\nchangelog\ntotals",
  ]);
  expect(await sluice.call("list_items", { task: task.id })).toMatchObject({
    items: Array(3).fill({ status: "done" }),
    auto_loop: { stopped_by: "completed", iterations: 3 },
  });
  const afterTotals = model.requests.findLast((body) => body.includes(item("Add totals")));
  expect(afterTotals.match(/Not done: /g)).toHaveLength(2);
});

test("a handoff from Claude Code to Codex keeps everything, and a failed one restores the source", async () => {
  const { model, sluice, repo } = await setUp();
  const handoff = async () => (await sluice.call("get_handoff", { task: task.id })).handoff;
  const rest = { mcp: "schedule_wakeup", input: { delay_seconds: 3_600, prompt: "Go on" } };
  model.script("Build the cart", { shell: "echo half > cart" }, rest, { say: "Halfway." });
  const task = await sluice.start("claude", {
    prompt: "Build the cart",
    items: ["Round the cents"],
  });
  const { session } = await sluice.waitFor(task, ({ is_running, head }) => head && !is_running);

  // Asked for its report, the old session gives none.
  await sluice.call("start_handoff", { task: task.id, model: "codex" });
  await until(async () => (await handoff()).state === "failed");
  expect((await sluice.get(task)).session).toBe(session);

  const report = { mcp: "submit_session_handoff", input: { report: "Floats were a dead end." } };
  model.script("take this task over", { shell: "echo whole >> cart" }, { say: "Finished." });
  model.script("Another session takes over", report, { say: "Handed in." });
  await sluice.call("start_handoff", { task: task.id, model: "codex" });
  await sluice.merged(task);

  expect([(await handoff()).state, repo.read("cart")]).toEqual(["completed", "half\nwhole"]);
  const toCodex = model.requests.find((body) => "input" in JSON.parse(body));
  for (const kept of ["Build the cart", "Floats were a dead end.", "Round the cents"])
    expect(toCodex).toContain(kept);
});

test.for(["claude", "codex", "acp"])(
  "a read-only %s changes no file, item or memory, and still reports a bar",
  async (engine) => {
    const { model, sluice } = await setUp();
    const folder = () => sluice.worktree(task);
    let written: boolean[] = [];
    model.script(
      "Look around",
      () => ({ write: join(folder(), "by-tool"), content: "x\n" }),
      { shell: "touch by-shell" },
      { mcp: "create_item", input: { title: "Smuggled" } },
      {
        mcp: "save_memory",
        input: { scope_id: "any", generation: 0, key: "k", title: "Smuggled", body: "Smuggled" },
      },
      () => {
        written = ["by-tool", "by-shell"].map((name) => existsSync(join(folder(), name)));
        return { mcp: "create_progress_bar", input: { activity_key: "look", label: "Looking" } };
      },
    );
    const task = await sluice.start(engine, { prompt: "Look around", permission_mode: "plan" });
    await until(async () => (await sluice.details(task)).launches[0]?.outcome === "completed");

    expect(written).toEqual([false, false]);
    expect((await sluice.call("list_items", { task: task.id })).items).toEqual([]);
    expect(
      JSON.stringify(await sluice.call("search_memories", { query: "Smuggled" })),
    ).not.toContain("Smuggled");
    expect(JSON.stringify(await sluice.call("list_progress_bars", { session: task.id }))).toContain(
      "Looking",
    );
  },
);
