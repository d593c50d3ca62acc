import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { identify } from "../../src/host/processes/identity.ts";
import { startHostAlone } from "../support/host.ts";
import { startModel } from "../support/model.ts";
import { createSandbox, WAIT_IN_NEW_SESSION, until } from "../support/sandbox.ts";
import { supervisorPids } from "../support/supervisors.ts";

const INIT = JSON.stringify({ type: "system", subtype: "init", session_id: "s1" });

/** Stands in for a Claude Code that misbehaves, which the real one cannot be made to do. */
function brokenClaude(script: string) {
  return {
    engine: "claude",
    command: `sh -c 'eval "$SCRIPT"'`,
    env: { SCRIPT: `echo '${INIT}'; ${script}` },
  };
}

const pidsIn = (reply: string) => reply.trim().split(/\s+/).map(Number);
const alive = (pids: number[]) => pids.filter((pid) => identify(pid));

test("a 200 KB prompt that begins with two dashes arrives whole", async () => {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const host = await startHostAlone({
    sandbox,
    profiles: {
      ...model.profiles,
      sum: "$(command -v sha256sum || echo shasum -a 256)",
      deaf: "true",
    },
  });
  const prompt = `--help ${"$(é) 'q' ".repeat(20_000)}end`;

  const { reply } = await host.launch("sum", { brief: "", context: "", prompt });
  expect(reply).toContain(createHash("sha256").update(`${prompt}\n`).digest("hex"));
  expect((await host.launch("deaf", { prompt })).outcome).toBe("completed");
  await host.launch("claude", { context: "", prompt });
  expect(model.requests[0].includes(prompt)).toBe(true);
});

test("bytes that are not UTF-8, and lines that are not JSON, do not hide the result", async () => {
  const result = JSON.stringify({ type: "result", result: "Found." });
  const host = await startHostAlone({
    profiles: {
      bytes: "head -c 300000 /dev/urandom; printf '\\377\\000 the end'",
      babble: brokenClaude(`echo '{oops'; head -c 40000000 /dev/zero; echo; echo '${result}'`),
    },
  });
  expect(await host.launch("bytes")).toMatchObject({
    outcome: "completed",
    reply: expect.stringMatching(/ the end$/),
  });
  expect(await host.launch("babble")).toMatchObject({ outcome: "completed", reply: "Found." });
});

test("nothing that an agent started outlives its launch", async () => {
  const leavers = [
    "sleep 600",
    WAIT_IN_NEW_SESSION,
    "env -i sleep 600",
    `sh -c 'trap "" TERM; sleep 600'`,
  ];
  const host = await startHostAlone({
    profiles: { litter: leavers.map((one) => `${one} & echo $!`).join("\n") },
  });
  const { outcome, reply } = await host.launch("litter");
  expect(outcome).toBe("completed");
  expect(pidsIn(reply)).toHaveLength(4);
  expect(alive(pidsIn(reply))).toEqual([]);
});

test("what it started lives on while a wakeup is pending, across a restart too", async () => {
  const host = await startHostAlone({ profiles: { server: "sleep 600 & echo $!" } });
  host.workspace.lingering = [host.task.id];
  const pids = pidsIn((await host.launch("server")).reply);
  await host.restart();
  await host.workspace.exchange(2);
  expect(alive(pids)).toEqual(pids);

  host.workspace.lingering = [];
  host.workspace.ring();
  await until(() => alive(pids).length === 0);
});

test("an agent that gives its result and never exits completes", async () => {
  const result = JSON.stringify({ type: "result", result: "Done." });
  const host = await startHostAlone({
    profiles: { stays: brokenClaude(`echo '${result}'; sleep 600`) },
  });
  expect(await host.launch("stays")).toMatchObject({
    outcome: "completed",
    reply: "Done.",
    session_ref: "s1",
  });
  expect(host.sandbox.processes()).toEqual([]);
});

test("silence is a stall, endless talk meets the time limit, and the work is kept", async () => {
  const host = await startHostAlone({
    profiles: {
      silent: brokenClaude("sleep 600"),
      talker: "touch a; while :; do echo still here; sleep 0.05; done",
    },
  });
  expect((await host.launch("silent", { stall_ms: 300 })).outcome).toBe("stalled");
  expect(await host.launch("talker", { timeout_ms: 1_000 })).toMatchObject({
    outcome: "timed_out",
    worktree: { has_changes: true },
  });
  const stuck = await host.launch("talker", {
    stall_ms: 1_000,
    place: { progress_file: "STATUS.md" },
  });
  expect(stuck.outcome).toBe("stalled");
  expect(host.sandbox.processes()).toEqual([]);
});

test("an error in the result, no result, or a missing program is no success", async () => {
  const error = JSON.stringify({
    type: "result",
    subtype: "success",
    is_error: true,
    result: "It broke.",
  });
  const host = await startHostAlone({
    profiles: {
      errs: brokenClaude(`echo '${error}'`),
      quits: brokenClaude("true"),
      fails: "echo no luck >&2; exit 3",
      absent: "no-such-agent",
      uninstalled: { engine: "codex" },
    },
  });
  expect(await host.launch("errs")).toMatchObject({ outcome: "failed", error: "It broke." });
  expect((await host.launch("quits")).outcome).toBe("failed");
  expect((await host.launch("fails")).error).toBe("The agent exited with status 3. no luck");
  expect((await host.launch("absent")).outcome).toBe("not_started");
  expect((await host.launch("uninstalled")).error).toContain("Install its agent");
  expect(host.workspace.syncs[0].machine.profiles.map(({ name }) => name)).not.toContain(
    "uninstalled",
  );
});

test("a limit's reset survives later output, and words about a limit are not one", async () => {
  const resetsAt = Math.floor(Date.now() / 1_000) + 3_600;
  const events = [
    {
      type: "rate_limit_event",
      rate_limit_info: { status: "rejected", resetsAt, rateLimitType: "five_hour" },
    },
    {
      type: "assistant",
      error: "rate_limit",
      message: { content: [{ type: "text", text: "x".repeat(10_000) }] },
    },
    { type: "result", is_error: true },
  ];
  const host = await startHostAlone({
    profiles: {
      limited: brokenClaude(events.map((event) => `echo '${JSON.stringify(event)}'`).join(";")),
      liar: `echo '${JSON.stringify(events[0])}'; echo usage limit reached; exit 1`,
    },
  });
  expect((await host.launch("liar")).outcome).toBe("failed");
  expect(await host.launch("limited")).toMatchObject({
    outcome: "limited",
    windows: [{ resets_at: resetsAt * 1_000 }],
  });
  const { profiles } = host.workspace.syncs.at(-1).machine;
  expect(profiles.map((profile) => profile.limited_until)).toEqual([
    resetsAt * 1_000 + 30_000,
    null,
  ]);
});

test("an agent gets only the allowed variables, and its transcript hides their secrets", async () => {
  const env = {
    ANTHROPIC_API_KEY: "billed-to-the-team",
    GH_TOKEN: "forge-token",
    SSH_AUTH_SOCK: "/agent",
    LC_TIME: "C",
  };
  const dump =
    'env > "$TMPDIR/env"; command -v sluice; echo "$ANTHROPIC_API_KEY"; git push origin HEAD:main';
  const host = await startHostAlone({
    env,
    profiles: {
      plain: dump,
      keyed: { engine: "command", command: dump, env: ["ANTHROPIC_API_KEY"] },
    },
  });
  const dumped = () => readFileSync(join(host.sandbox.env.TMPDIR, "env"), "utf8");

  const plain = await host.launch("plain");
  expect(dumped()).not.toMatch(/ANTHROPIC_API_KEY|GH_TOKEN|SSH_AUTH_SOCK|SLUICE_HOME/);
  for (const line of ["LC_TIME=C", "SLUICE_ROLE=worker", "SLUICE_TASK=the-task"])
    expect(dumped()).toContain(line);
  expect(plain.reply).toContain(join(host.home, "host/bin/sluice"));
  expect(plain.error).toContain("only-sluice-pushes");

  const keyed = await host.launch("keyed");
  expect(dumped()).toContain("ANTHROPIC_API_KEY=billed-to-the-team");
  expect(JSON.stringify([keyed, ...host.workspace.transcripts.values()])).not.toContain("billed");
});

test.each([
  ["while the host runs", false],
  ["and the host too", true],
])("a supervisor killed %s is an interruption that keeps the work", async (_, killsHost) => {
  const host = await startHostAlone({ profiles: { slow: "touch a; sleep 600" } });
  const launch = host.workspace.assign(host.launchSpec("slow"));
  await until(() => existsSync(join(host.worktree(host.task), "a")));
  if (killsHost) await host.restart();
  process.kill(supervisorPids(host.home)[0], "SIGKILL");

  expect(await host.workspace.result(launch)).toMatchObject({
    outcome: "interrupted",
    worktree: { has_changes: true },
  });
  expect(host.sandbox.processes()).toEqual([]);
});
