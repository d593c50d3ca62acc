import { join } from "node:path";
import { messageOf } from "../host-error.ts";
import type { Order } from "../supervisor/order.ts";
import { type CodexParams, callOf, outcomeOfError, resultOf, windowsOf } from "./codex-events.ts";
import {
  COMPLETED,
  type Ending,
  inputOf,
  MCP_NAME,
  mcpUrlOf,
  programOf,
  recordTotals,
  type Turn,
} from "./driver.ts";
import { connectRpc, type Rpc } from "./rpc.ts";

const SANDBOXES = {
  plan: "read-only",
  strict: "workspace-write",
  interactive: "workspace-write",
  bypass: "danger-full-access",
} as const;

/** Codex, through `codex app-server`: the only way it reports a usage limit as data. */
export async function driveCodex(turn: Turn): Promise<Ending> {
  const agent = turn.start(programOf(turn.order, ["app-server"]));
  let threadId: string | undefined;
  let finish: (ending: Ending) => void = () => undefined;
  const finished = new Promise<Ending>((resolve) => (finish = resolve));
  /** A request to approve a patch names only its item. */
  const calls = new Map<string, string>();

  const rpc = connectRpc<CodexParams>(agent, {
    onNotification(method, params) {
      // Subagents have threads of their own, whose ends are not this turn's.
      if (params.threadId !== undefined && params.threadId !== threadId) return;
      const call = method === "item/started" && params.item && callOf(params.item);
      if (call) calls.set(params.item?.id ?? "", call.text);
      const ending = handle(turn, method, params);
      if (ending) finish(ending);
    },
    async onRequest(method, { command, itemId = "", reason }) {
      const kind = /^item\/(commandExecution|fileChange)\/requestApproval$/.exec(method)?.[1];
      if (kind === undefined) return undefined;
      if (turn.order.permission_mode !== "interactive") return { decision: "decline" };
      const tool = kind === "fileChange" ? "apply_patch" : "shell";
      const permission = await turn.askPermission(
        tool,
        command ?? calls.get(itemId) ?? reason ?? "",
      );
      return { decision: permission.isAllowed ? "accept" : "decline" };
    },
  });

  async function converse(): Promise<Ending> {
    const thread = await openThread(rpc, turn.order);
    if (typeof thread !== "string") return thread;
    threadId = thread;
    turn.setSession(thread);

    const input = (text: string) => [{ type: "text", text }];
    const started = await rpc.request<{ turn: { id: string } }>("turn/start", {
      threadId,
      input: input(inputOf(turn.order)),
      effort: turn.order.reasoning_effort,
    });
    turn.onMessage(({ id, text }) => {
      const steer = {
        threadId,
        expectedTurnId: started.turn.id,
        clientUserMessageId: `steer-${id}`,
      };
      // If the turn has just ended, the message stays pending and starts the next launch.
      rpc.request("turn/steer", { ...steer, input: input(text) }).catch(() => undefined);
    });
    return finished;
  }

  const died = agent.exited.then(
    (): Ending => ({ outcome: threadId ? "failed" : "not_started", error: agent.describeExit() }),
  );
  return Promise.race([converse(), died]);
}

function handle(turn: Turn, method: string, params: CodexParams): Ending | undefined {
  const { report } = turn;
  const { item, tokenUsage, rateLimits, error } = params;
  const entry = item && (method === "item/started" ? callOf(item) : resultOf(item));
  if (entry) turn.emit(entry);
  if (entry?.kind === "assistant") report.reply = entry.text;

  const steered = method === "item/completed" && /^steer-(\d+)$/.exec(item?.clientId ?? "");
  if (steered) report.steered.push(Number(steered[1]));
  if (rateLimits && windowsOf(rateLimits).length > 0) report.windows = windowsOf(rateLimits);
  if (tokenUsage) {
    const { inputTokens, cachedInputTokens: cached_tokens, outputTokens } = tokenUsage.total;
    const input_tokens = inputTokens - cached_tokens;
    recordTotals(turn, { input_tokens, cached_tokens, output_tokens: outputTokens });
  }
  if (method === "error" && error) turn.emit({ kind: "notice", text: error.message });

  if (method !== "turn/completed") return undefined;
  if (params.turn?.status === "completed") return COMPLETED;
  const failure = params.turn?.error ?? { message: `Codex's turn was ${params.turn?.status}.` };
  return { outcome: outcomeOfError(failure), error: failure.message };
}

async function openThread(rpc: Rpc, order: Order): Promise<string | Ending> {
  await rpc.request("initialize", { clientInfo: { name: "sluice", version: "1" } });
  rpc.notify("initialized");
  // Naming `cwd` here would make Codex write the folder into the user's config as trusted.
  const settings = {
    model: order.model,
    developerInstructions: order.brief,
    approvalPolicy: order.permission_mode === "interactive" ? "untrusted" : "never",
    sandbox: codexSandbox(order),
    config: { ...(await withoutUserServers(rpc, order)), ...codexSettings(order) },
  };
  const resume = { threadId: order.session_ref, excludeTurns: true };
  try {
    const { thread } = await (order.session_ref === null
      ? rpc.request<{ thread: { id: string } }>("thread/start", settings)
      : rpc.request<{ thread: { id: string } }>("thread/resume", { ...settings, ...resume }));
    return thread.id;
  } catch (error) {
    const isUnknown = order.session_ref !== null && !/\bMCP\b/.test(messageOf(error));
    return { outcome: isUnknown ? "unresumable" : "not_started", error: messageOf(error) };
  }
}

export function codexSandbox(order: Order): string {
  return SANDBOXES[order.is_sandboxed ? "bypass" : order.permission_mode];
}

export function codexSettings(order: Order): Record<string, unknown> {
  return {
    "sandbox_workspace_write.network_access": true,
    "sandbox_workspace_write.writable_roots": [join(order.cwd, ".git")],
    [`mcp_servers.${MCP_NAME}.url`]: mcpUrlOf(order),
    [`mcp_servers.${MCP_NAME}.bearer_token_env_var`]: "SLUICE_TOKEN",
    [`mcp_servers.${MCP_NAME}.default_tools_approval_mode`]: "approve",
    [`mcp_servers.${MCP_NAME}.required`]: true,
  };
}

async function withoutUserServers(rpc: Rpc, order: Order): Promise<Record<string, false>> {
  if (order.user_mcp_servers && order.permission_mode !== "plan") return {};
  const { config } = await rpc.request<{ config: { mcp_servers?: object } }>("config/read", {
    cwd: order.cwd,
  });
  const names = Object.keys(config.mcp_servers ?? {}).filter((name) => name !== MCP_NAME);
  return Object.fromEntries(names.map((name) => [`mcp_servers.${name}.enabled`, false]));
}
