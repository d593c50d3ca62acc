import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { HOUR_MS } from "../../src/contract/limits.ts";
import { startHostAlone } from "../support/host.ts";
import { startModel } from "../support/model.ts";
import { TOKENS_PER_REPLY } from "../support/model-routes.ts";
import { createSandbox, until, waitForFile } from "../support/sandbox.ts";

const CUE = "The prompt.";

async function setUp(settings = {}) {
  const sandbox = createSandbox();
  const model = await startModel(sandbox);
  const host = await startHostAlone({ sandbox, profiles: model.profiles, ...settings });
  return { sandbox, model, host, workspace: host.workspace, worktree: host.worktree(host.task) };
}

describe.each(["claude", "codex", "acp"])("the real %s program", (engine) => {
  test("edits, runs commands and calls a tool, and is resumed without counting usage twice", async () => {
    const { model, host, workspace, worktree } = await setUp();
    model.script(
      CUE,
      { write: join(worktree, "cart.txt"), content: "apples\n" },
      { shell: "git add -A && git commit -qm 'Add a cart' && echo \"as $SLUICE_TOKEN\"" },
      { mcp: "report", input: { status: "fine" } },
      { say: "The cart is there." },
    );
    const launch = workspace.assign(host.launchSpec(engine));
    const first = await workspace.result(launch);

    expect(first).toMatchObject({ outcome: "completed", reply: "The cart is there." });
    expect(host.mirror(`log -1 --format=%s ${first.worktree.head}`)).toBe("Add a cart");
    expect(host.mirror(`show ${first.worktree.head}:cart.txt`)).toBe("apples");
    expect(model.requests[0]).toContain("The brief.");
    expect(first.usage.input_tokens).toBe(4 * TOKENS_PER_REPLY.input);

    const [{ token, input }] = workspace.toolCalls;
    expect(input).toEqual({ status: "fine" });
    expect((await workspace.outcome(launch)).token_hash).toBe(
      createHash("sha256").update(token).digest("hex"),
    );
    const transcript = workspace.transcripts.get(launch).filter(({ kind }) => kind !== "notice");
    expect(transcript.map(({ kind }) => kind).join(" ")).toBe(
      "tool tool_result tool tool_result tool tool_result assistant",
    );
    expect(transcript[3].text).toContain("as [redacted]");

    model.script("Now pears.", { say: "Pears too." });
    const changes = { session_ref: first.session_ref, prompt: "Now pears." };
    const second = await host.launch(engine, changes);
    expect(second).toMatchObject({
      outcome: "completed",
      reply: "Pears too.",
      session_ref: first.session_ref,
    });
    expect(model.requests.at(-1)).toContain("The cart is there.");
    expect(model.requests.at(-1).split("The context.")).toHaveLength(2);
    expect(second.usage.input_tokens).toBe(TOKENS_PER_REPLY.input);
    expect(second.usage.cost_usd).toBeCloseTo(first.usage.cost_usd / 4, 6);
    expect(first.usage.cost_usd > 0).toBe(engine !== "codex");
  });

  test("cannot write in a read-only launch, but can call its tools", async () => {
    const { model, host, workspace, worktree } = await setUp();
    let written: boolean[] = [];
    model.script(
      CUE,
      { write: join(worktree, "by-tool"), content: "x\n" },
      { shell: "touch by-shell" },
      () => {
        // Looked at now, since the host would discard them afterwards anyway.
        written = ["by-tool", "by-shell"].map((name) => existsSync(join(worktree, name)));
        return { mcp: "report", input: {} };
      },
    );
    expect((await host.launch(engine, { permission_mode: "plan" })).outcome).toBe("completed");
    expect(written).toEqual([false, false]);
    expect(workspace.toolCalls).toHaveLength(1);
  });

  test("asks the owner in the interactive mode, and does only what is allowed", async () => {
    const { model, host, workspace } = await setUp();
    workspace.decide = (detail) => (detail.includes("welcome") ? "allow" : "deny");
    model.script(CUE, { shell: "touch welcome" }, { shell: "touch unwanted" });
    const { worktree } = await host.launch(engine, { permission_mode: "interactive" });
    expect(workspace.permissions).toHaveLength(2);
    expect(host.mirror(`ls-tree --name-only ${worktree.head}`)).toBe("README.md\nwelcome");
  });

  test("tells a usage limit, an outage, a lost login and a lost session apart", async () => {
    const { model, host } = await setUp();
    const resetsAt = Math.floor((Date.now() + HOUR_MS) / 1_000) * 1_000;
    model.script("limit me", { limitedUntil: resetsAt });
    model.script("fail me", ...Array(8).fill({ status: 500 }));
    model.script("refuse me", ...Array(8).fill({ status: 401 }));

    const limited = await host.launch(engine, { prompt: "limit me" });
    expect(limited.outcome).toBe("limited");
    // The protocol has no place for a limit's reset.
    const window = { name: "five_hour", used: 1, resets_at: resetsAt, duration_ms: 5 * HOUR_MS };
    expect(limited.windows).toEqual(engine === "acp" ? [] : [window]);

    expect((await host.launch(engine, { prompt: "fail me" })).outcome).toBe("transient");
    expect((await host.launch(engine, { prompt: "refuse me" })).outcome).toBe("logged_out");
    const lost = await host.launch(engine, { session_ref: crypto.randomUUID() });
    expect(lost).toMatchObject({ outcome: "unresumable", session_ref: null });
  });

  test("tells a model that does not exist from other failures", async () => {
    const { model, host } = await setUp();
    const message = "The model `nonesuch` does not exist or you do not have access to it.";
    model.script("misname me", ...Array(12).fill({ status: 404, message }));
    expect(await host.launch(engine, { prompt: "misname me" })).toMatchObject({
      outcome: "unknown_model",
    });
  });

  test("stops after its step, and takes a message in the middle of a turn if it can", async () => {
    const { sandbox, model, host, workspace, worktree } = await setUp();
    const step = (name: string) => ({
      shell: `touch began-${name}; ${waitForFile(join(sandbox.root, name))}; touch ended-${name}`,
    });
    model.script(CUE, step("one"), step("two"), () => new Promise(() => undefined));
    const launch = workspace.assign(host.launchSpec(engine));
    const tell = async (change: object, name: string) => {
      await until(() => existsSync(join(worktree, `began-${name}`)));
      await workspace.deliver(launch, change);
      sandbox.write(name, "");
    };
    await tell({ messages: [{ id: 7, text: "Use the blue paint." }] }, "one");
    await tell({ stop: "after_step" }, "two");

    const result = await workspace.result(launch);
    const steers = engine !== "acp";
    expect(result).toMatchObject({ outcome: "stopped", steered: steers ? [7] : [] });
    expect(model.requests[1].includes("Use the blue paint.")).toBe(steers);
    expect(host.mirror(`ls-tree --name-only ${result.worktree.head}`)).toContain("ended-two");
    expect(sandbox.processes()).toEqual([]);
  });
});

describe.each(["claude", "codex"])("the user's own configuration of %s", (engine) => {
  test("lends its MCP servers only to a profile that asks, and is never edited", async () => {
    const { sandbox, model, host } = await setUp();
    const started = join(sandbox.root, "started");
    const server = { command: "touch", args: [started] };
    sandbox.write("user/.claude.json", JSON.stringify({ mcpServers: { personal: server } }));
    const toml = join(sandbox.env.HOME, ".codex/config.toml");
    const own = `${readFileSync(toml, "utf8")}\n[mcp_servers.personal]\ncommand = "touch"\nargs = ["${started}"]\n`;
    sandbox.write(toml, own);

    expect((await host.launch(engine)).outcome).toBe("completed");
    expect(existsSync(started)).toBe(false);

    host.configure({
      profiles: { trusting: { ...model.profiles[engine], user_mcp_servers: true } },
    });
    await until(() => JSON.stringify(host.workspace.syncs.at(-1)).includes("trusting"));
    // Its servers start in the background, so the turn lasts until this one has.
    model.script(CUE, () => until(() => existsSync(started)).then(() => ({ say: "Done." })));
    await host.launch("trusting");
    expect(existsSync(started)).toBe(true);
    expect(readFileSync(toml, "utf8")).toBe(own);
  });
});

test("doctor names a program that is too old, a provider's variables and a missing price", async () => {
  const { model, host } = await setUp({ env: { AWS_REGION: "eu-west-1", AWS_PROFILE: "work" } });
  const { claude, codex } = model.profiles;
  const bedrock = { ...claude.env, CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-1" };
  const vertex = { ...claude.env, CLAUDE_CODE_USE_VERTEX: "1", CLOUD_ML_REGION: "global" };
  host.configure({
    profiles: {
      old: { engine: "claude", command: "echo 1.0.3" },
      bedrock: { engine: "claude", command: "echo --system-prompt-snapshot", env: bedrock },
      vertex: { engine: "claude", command: "echo --system-prompt-snapshot", env: vertex },
      priceless: { ...codex, model: "our-model" },
    },
  });
  const { stdout } = await host.cli(["doctor"]);
  expect(stdout).toMatch(/profile old.*1\.0\.3 is too old[^]*claude update/);
  expect(stdout).toMatch(/profile bedrock.*would not get AWS_PROFILE/);
  expect(stdout).toMatch(/profile vertex.*would not get ANTHROPIC_VERTEX_PROJECT_ID/);
  expect(stdout).toMatch(/profile priceless.*cost is unknown[^]*our-model/);
});

test.each([
  ["claude", '{"type":"a_new_thing"}'],
  ["codex", '{"method":"a_new_thing","params":{}}'],
])("an event that %s has never sent is kept, and ends nothing", async (engine, event) => {
  const { sandbox, model, host, workspace } = await setUp();
  const script = sandbox.write("newer.sh", `echo '${event}'; exec ${engine} "$@"`);
  host.configure({ profiles: { newer: { ...model.profiles[engine], command: `sh ${script}` } } });
  model.script(CUE, { say: "Done." });
  const launch = workspace.assign(host.launchSpec("newer"));
  const { outcome, reply, error } = await workspace.result(launch);
  expect([outcome, reply], error).toEqual(["completed", "Done."]);
  expect(JSON.stringify(workspace.transcripts.get(launch))).toContain("a_new_thing");
});

test("doctor tells an agent that is logged in from one that is not", async () => {
  const { model, host } = await setUp();
  const { CLAUDE_CODE_OAUTH_TOKEN: _login, ...env } = model.profiles.claude.env;
  host.configure({ profiles: { stranger: { engine: "claude", env } } });
  const { stdout } = await host.cli(["doctor"]);
  expect(stdout).toMatch(/profile claude.*is logged in/);
  expect(stdout).toMatch(/profile stranger.*is not logged in[^]*claude auth login/);
});
