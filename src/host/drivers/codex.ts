import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../contract/words.ts";
import { preparePackageCaches } from "../environment/package-caches.ts";
import { loadPricer } from "../prices/index.ts";
import type { Image, Order } from "../supervisor/order.ts";
import { awaitEnding } from "./codex-ending.ts";
import {
  type CodexParams,
  callOf,
  isKnown,
  outcomeOfError,
  resultOf,
  windowsOf,
} from "./codex-events.ts";
import { createCodexMeter } from "./codex-meter.ts";
import {
  describeDeath,
  type Ending,
  inputOf,
  MCP_NAME,
  mcpUrlOf,
  noteUnknown,
  outcomeOfFullContext,
  programOf,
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
  const meter = createCodexMeter(turn, await loadPricer(turn.order.prices));
  let threadId: string | undefined;
  /** The turn that is under way in each thread. */
  const turns = new Map<string | undefined, string | undefined>();
  let onRest: () => void = () => undefined;
  /** A request to approve a patch names only its item. */
  const calls = new Map<string, string>();
  const input = (text: string) => [{ type: "text", text }];
  const startTurn = (text: string, images: readonly Image[] = []) =>
    rpc.request<{ turn: { id: string } }>("turn/start", {
      threadId,
      input: [...images.map(({ path }) => ({ type: "localImage", path })), ...input(text)],
      effort: turn.order.reasoning_effort,
    });
  const ending = awaitEnding(
    (text) =>
      void startTurn(text).catch((error: unknown) =>
        ending.fail({ outcome: "failed", error: messageOf(error) }),
      ),
  );

  const rpc: Rpc = connectRpc<CodexParams>(agent, {
    onNotification(method, params) {
      const isOwn = params.threadId === threadId;
      const call = method === "item/started" && params.item && callOf(params.item);
      if (call) calls.set(params.item?.id ?? "", call.text);
      if (method === "turn/started") turns.set(params.threadId, params.turn?.id);
      if (method === "turn/completed" && turns.delete(params.threadId) && turns.size === 0)
        onRest();
      meter.take(params);
      const failure = handle(turn, method, params, isOwn);
      if (failure) ending.fail(failure);
      ending.take(method, params, isOwn);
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
  agent.interrupt = () =>
    new Promise<void>((resolve) => {
      onRest = resolve;
      if (turns.size === 0) resolve();
      for (const [thread, turnId] of turns)
        rpc.request("turn/interrupt", { threadId: thread, turnId }).catch(() => resolve());
    });

  async function converse(): Promise<Ending> {
    const opened = await openThread(rpc, turn.order);
    if ("outcome" in opened) return opened;
    threadId = opened.thread.id;
    meter.setModel(threadId, opened.model);
    const { unpriced } = turn.report;
    if (unpriced !== null && turn.order.budget_usd !== null)
      return { outcome: "unpriced", error: unpriced };
    turn.setSession(threadId);

    const first = await startTurn(inputOf(turn.order), turn.order.images);
    turn.onMessage(({ id, text }) => {
      const steer = {
        threadId,
        expectedTurnId: turns.get(threadId) ?? first.turn.id,
        clientUserMessageId: `steer-${id}`,
      };
      // If the turn has just ended, the message stays pending and starts the next launch.
      rpc.request("turn/steer", { ...steer, input: input(text) }).catch(() => undefined);
    });
    return ending.ended;
  }
  return Promise.race([
    converse(),
    agent.exited.then(() => describeDeath(agent, threadId !== undefined)),
  ]);
}

/** Gives an ending only for a failure. A subagent's is its parent's to deal with. */
function handle(
  turn: Turn,
  method: string,
  params: CodexParams,
  isOwn: boolean,
): Ending | undefined {
  const { report } = turn;
  const { item, rateLimits, error } = params;
  if (!isKnown(method, params)) noteUnknown(turn, { method, params });
  const entry = item && (method === "item/started" ? callOf(item) : resultOf(item));
  if (entry) turn.emit(entry);
  if (entry?.kind === "assistant" && isOwn) report.reply = entry.text;

  const steered = method === "item/completed" && /^steer-(\d+)$/.exec(item?.clientId ?? "");
  if (steered) report.steered.push(Number(steered[1]));
  if (rateLimits && windowsOf(rateLimits).length > 0) report.windows = windowsOf(rateLimits);

  if (method === "error" && error) turn.emit({ kind: "notice", text: error.message });

  if (method !== "turn/completed" || !isOwn || params.turn?.status === "completed")
    return undefined;
  const failure = params.turn?.error ?? { message: `Codex's turn was ${params.turn?.status}.` };
  const outcome = outcomeOfError(failure);
  return {
    outcome: outcome === "unresumable" ? outcomeOfFullContext(turn) : outcome,
    error: failure.message,
  };
}

interface Opened {
  readonly thread: { readonly id: string };
  readonly model: string;
}

async function openThread(rpc: Rpc, order: Order): Promise<Opened | Ending> {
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
    return await (order.session_ref === null
      ? rpc.request<Opened>("thread/start", settings)
      : rpc.request<Opened>("thread/resume", { ...settings, ...resume }));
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
    "sandbox_workspace_write.writable_roots": writableRoots(order),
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

/** Codex guards these folders of a worktree, and all of the home, unless they are named. */
function writableRoots(order: Order): string[] {
  const guarded = [".git", ".codex", ".agents"]
    .map((name) => join(order.cwd, name))
    .filter(existsSync);
  const { HOME } = order.env;
  return HOME && codexSandbox(order) === "workspace-write"
    ? [...guarded, ...preparePackageCaches(HOME)]
    : guarded;
}
