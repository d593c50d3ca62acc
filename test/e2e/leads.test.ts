import { expect, test } from "vitest";
import { startModel } from "../support/model.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";
import { startSluice } from "../support/sluice.ts";

test("Claude Code as Tech lead starts two tasks, arms one, asks about the other, and both merge", async () => {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const work = `${waitForFile("../../../../go")}; touch "$SLUICE_TASK"`;
  const sluice = await startSluice({ sandbox, profiles: { ...model.profiles, work } });
  const repo = await sluice.addProject({ merge: "manual", model: "work" });
  const { lead } = await sluice.call("create_lead", { kind: "tech", model: "claude" });

  const start = (name: string) => ({
    mcp: "start_task",
    input: {
      project: "shop",
      name,
      prompt: `Build the ${name}`,
      plan: false,
      plan_reason: "It is small",
    },
  });
  const question = { title: "May refunds go live?", detail: "They move money.", kind: "money" };
  model.script("Build a cart and refunds", start("cart"), start("refunds"), {
    say: "Both are started.",
  });
  await sluice.call("send", { session: lead.id, message: "Build a cart and refunds." });
  const isIdle = async () =>
    !(await sluice.call("get_session", { session: lead.id })).session.is_running;
  await until(async () => model.requests.length === 3 && (await isIdle()));

  const events = 'source=\\"events\\"';
  model.script(
    "is approved",
    { mcp: "arm", input: { task: "refunds" } },
    { say: "Refunds are armed." },
  );
  model.script(
    events,
    { mcp: "arm", input: { task: "cart" } },
    { mcp: "ask_owner", input: question },
    { say: "I asked." },
  );
  sandbox.write("go", "");
  const { tasks } = await sluice.call("list_tasks", {});
  await sluice.merged(tasks.find(({ name }) => name === "cart"));

  const asks = await until(async () => {
    const open = (await sluice.call("list_asks", {})).asks;
    return open.length > 0 && open;
  });
  expect(asks).toMatchObject([{ kind: "money", title: question.title }]);
  expect(repo.files()).toEqual(["README.md", "cart"]);
  await sluice.call("answer_ask", { ask: asks[0].id, answer: "approve" });
  for (const task of tasks) await sluice.merged(task);
  expect(repo.files()).toEqual(["README.md", "cart", "refunds"]);

  // A resumed session gets the brief of today, which names its tasks.
  const briefOf = (body: string) => JSON.stringify(JSON.parse(body).system);
  expect(briefOf(model.requests[0])).not.toContain("refunds");
  expect(briefOf(model.requests[3])).toContain("refunds");
  expect(model.requests[3]).toContain("Both are started.");
});
