import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { terminalOf } from "../../src/host/index.ts";
import { CONFINED } from "../support/confined.ts";
import { startHostAlone } from "../support/host.ts";
import { startModel } from "../support/model.ts";
import { createSandbox, until } from "../support/sandbox.ts";

/** Starts a terminal launch, and sits at it as its owner would. */
async function attach(host, profile: string, changes = {}) {
  const launch = host.workspace.assign(host.launchSpec(profile, { view: "terminal", ...changes }));
  const { args } = await until(() => terminalOf(host.home, host.task.id));
  const tmux = (command: string) =>
    host.sandbox.sh(`tmux ${args.slice(0, 2).join(" ")} ${command}`);
  return {
    see: (text: string) => until(() => tmux("capture-pane -p").includes(text)),
    type: (keys: string) => tmux(`send-keys ${keys}`),
    result: () => host.workspace.result(launch),
  };
}

test("a terminal launch can be attached to, typed into and ended", async () => {
  const host = await startHostAlone({
    ...CONFINED,
    profiles: { asks: 'tail -n 1; printf "Name? "; read name < /dev/tty; echo "$name" > name.txt' },
  });
  const terminal = await attach(host, "asks", { stall_ms: 1 });
  await terminal.see("Name?");
  terminal.type("Ada Enter");

  const { outcome, reply, worktree } = await terminal.result();
  expect({ outcome, reply }).toEqual({ outcome: "completed", reply: "The prompt.\nName? Ada" });
  expect(host.mirror(`show ${worktree.head}:name.txt`)).toBe("Ada");
  expect(terminalOf(host.home, host.task.id)).toBeNull();
  expect(host.sandbox.processes()).toEqual([]);
});

test("the real Claude Code asks for trust once, forgets a session that it never stored, and resumes", async () => {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  sandbox.write("user/.claude.json", JSON.stringify({ hasCompletedOnboarding: true }));
  const host = await startHostAlone({ sandbox, profiles: model.profiles });
  async function leave(terminal, lastWords: string) {
    await terminal.see(lastWords);
    terminal.type("/exit");
    await terminal.see("Exit the CLI");
    terminal.type("Enter");
    return terminal.result();
  }

  const lost = await attach(host, "claude", { session_ref: crypto.randomUUID() });
  await lost.see("No, exit");
  // The question drops the keys of its first moments, so that nobody answers it by accident.
  await setTimeout(2_000);
  lost.type("Down");
  await lost.see("❯ Yes, I trust");
  lost.type("Enter");
  expect(await lost.result()).toMatchObject({ outcome: "unresumable", session_ref: null });

  const read = (body: string) => ({
    tool: "Read",
    input: { file_path: /in (\/\S+instructions\.md)/.exec(body)?.[1] },
  });
  const steps = [read, { shell: "touch a" }, { mcp: "report", input: {} }];
  model.script("instructions.md", ...steps, { say: "It is there." }, { say: "Still there." });
  const { outcome, worktree, session_ref } = await leave(
    await attach(host, "claude"),
    "It is there.",
  );
  expect([outcome, worktree.has_changes]).toEqual(["completed", true]);
  expect(model.requests[1]).toContain("The prompt.");
  expect(host.workspace.toolCalls).toHaveLength(1);

  const resumed = await leave(await attach(host, "claude", { session_ref }), "Still there.");
  expect(resumed).toMatchObject({ outcome: "completed", session_ref });
  expect(model.requests.at(-1)).toContain("It is there.");
});
