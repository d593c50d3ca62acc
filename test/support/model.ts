import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { serveOnLoopback } from "./loopback.ts";
import { answerClaude, answerCodex, type Step } from "./model-routes.ts";
import { ROOT, type Sandbox } from "./sandbox.ts";

const AGENTS = join(ROOT, "test/agents/node_modules/.bin");

/** A function sees the request's body, and may take its time. */
export type Move = Step | ((body: string) => Step | Promise<Step>);

export type Model = Awaited<ReturnType<typeof startModel>>;

/**
 * Plays the model for the real Claude Code, Codex and ACP programs, which it puts on the sandbox's
 * PATH. It is their proxy too, so a program that tries to leave the machine fails the test.
 */
export async function startModel(sandbox: Sandbox) {
  const scripts: { cue: string; moves: Move[] }[] = [];
  const requests: string[] = [];
  const escapes: string[] = [];

  const { server, url } = await serveOnLoopback(async (request, response) => {
    const body = await text(request);
    const route = new URL(request.url ?? "", "http://model").pathname;
    if (route !== "/v1/messages" && route !== "/v1/responses") return response.writeHead(404).end();

    const { model, tools } = JSON.parse(body);
    // A request with no tools is the program's own, such as for a title.
    const isTurn = route === "/v1/responses" || tools?.length > 0;
    if (isTurn) requests.push(body);
    const script = scripts.find(
      ({ cue, moves }) => isTurn && moves.length > 0 && body.includes(cue),
    );
    const move = script?.moves.shift() ?? { say: "Nothing more to do." };
    const step = typeof move === "function" ? await move(body) : move;
    return route === "/v1/messages"
      ? answerClaude(response, step, { model, isFree: !isTurn })
      : answerCodex(response, step);
  });
  server.on("connect", (request, socket) => {
    escapes.push(request.url ?? "");
    socket.destroy();
  });
  onTestFinished(() => expect(escapes).toEqual([]));

  for (const name of ["claude", "codex", "claude-agent-acp"]) {
    symlinkSync(join(AGENTS, name), join(sandbox.folder("bin"), name));
  }
  sandbox.write("user/.codex/config.toml", codexConfig(url));
  const offline = { HTTPS_PROXY: url, NO_PROXY: "127.0.0.1,localhost" };
  const claudeEnv = {
    ...offline,
    ANTHROPIC_BASE_URL: url,
    // A subscription's login, since only that reports when a limit resets.
    CLAUDE_CODE_OAUTH_TOKEN: "dummy-login",
    CLAUDE_CODE_MAX_RETRIES: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_ERROR_REPORTING: "1",
  };

  return {
    url,
    /** The body of every request so far. */
    requests,
    /** For `host.json`. */
    profiles: {
      claude: { engine: "claude", env: claudeEnv },
      codex: { engine: "codex", env: { ...offline, SCRIPTED_KEY: "dummy-key" } },
      acp: { engine: "acp", command: "claude-agent-acp", env: claudeEnv },
    },
    /** Each request that holds `cue` takes the next move. Earlier scripts go first. */
    script(cue: string, ...moves: Move[]): void {
      scripts.push({ cue, moves });
    },
  };
}

function codexConfig(url: string): string {
  return `check_for_update_on_startup = false
model_provider = "scripted"

[sandbox_workspace_write]
exclude_slash_tmp = true

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
metrics_exporter = "none"

[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;
}
