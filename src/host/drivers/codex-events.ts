import type { LaunchOutcome, UsageWindow } from "../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../contract/limits.ts";
import type { Usage } from "../../contract/usage.ts";
import type { Entry } from "../supervisor/spool.ts";
import { describeInput } from "./driver.ts";

const WINDOW_NAMES: Record<number, string> = { 300: "five_hour", 10080: "seven_day" };

interface Item {
  readonly type: string;
  readonly id: string;
  readonly clientId?: string | null;
  readonly status?: string;
  /** For news of a subagent. */
  readonly kind?: string;
  readonly agentThreadId?: string;
  readonly model?: string | null;
  readonly query?: string;
  readonly text?: string;
  readonly command?: string;
  readonly aggregatedOutput?: string | null;
  readonly changes?: readonly { readonly path: string; readonly diff?: string }[];
  readonly server?: string;
  readonly tool?: string;
  readonly arguments?: unknown;
  readonly result?: { readonly content?: readonly { readonly text?: string }[] } | null;
  readonly error?: { readonly message: string } | null;
}

interface Window {
  readonly usedPercent: number;
  readonly windowDurationMins: number | null;
  readonly resetsAt: number | null;
}

interface Tokens {
  readonly inputTokens: number;
  readonly cachedInputTokens: number;
  readonly outputTokens: number;
}

const KNOWN_METHOD =
  /^((thread|turn|item|hook|account|mcpServer|model|modelProvider|serverRequest|remoteControl|skills|project|app|rawResponse|rawResponseItem)\/|(error|warning|configWarning|deprecationNotice)$)/;
const KNOWN_ITEM =
  /^(userMessage|hookPrompt|agentMessage|functionCallOutput|plan|reasoning|commandExecution|fileChange|mcpToolCall|dynamicToolCall|collabAgentToolCall|subAgentActivity|webSearch|imageView|sleep|contextCompaction)$/;

export interface CodexError {
  readonly message: string;
  readonly codexErrorInfo?: string | Record<string, { httpStatusCode?: number | null }> | null;
}

/** The fields of `codex app-server`'s notifications and requests that Sluice reads. */
export interface CodexParams {
  readonly threadId?: string;
  readonly item?: Item;
  readonly turn?: {
    readonly id: string;
    readonly status: string;
    readonly error?: CodexError | null;
  };
  readonly error?: CodexError;
  readonly rateLimits?: { readonly primary?: Window | null; readonly secondary?: Window | null };
  readonly tokenUsage?: { readonly total: Tokens; readonly last: Tokens };
  readonly itemId?: string;
  readonly command?: string;
  readonly reason?: string | null;
}

export function isKnown(method: string, { item }: CodexParams): boolean {
  return method === "item/completed"
    ? KNOWN_ITEM.test(item?.type ?? "")
    : KNOWN_METHOD.test(method);
}

export function usageOf({ inputTokens, cachedInputTokens, outputTokens }: Tokens): Usage {
  return {
    input_tokens: Math.max(0, inputTokens - cachedInputTokens),
    cached_tokens: cachedInputTokens,
    output_tokens: outputTokens,
    cost_usd: 0,
  };
}

export function callOf(item: Item): Entry | undefined {
  const call = (tool: string, text = ""): Entry => ({ kind: "tool", call: item.id, tool, text });
  switch (item.type) {
    case "commandExecution":
      return call("shell", item.command);
    case "fileChange":
      return call("apply_patch", item.changes?.map(({ path }) => path).join("\n"));
    case "webSearch":
      return call("web_search", item.query);
    case "mcpToolCall":
      return call(`mcp__${item.server}__${item.tool}`, describeInput(item.arguments));
    default:
      return undefined;
  }
}

export function resultOf(item: Item): Entry | undefined {
  if (item.type === "agentMessage") return { kind: "assistant", text: item.text ?? "" };
  if (callOf(item) === undefined) return undefined;
  const text =
    item.error?.message ??
    item.aggregatedOutput ??
    item.result?.content?.map((block) => block.text).join("\n") ??
    item.changes?.map((change) => change.diff).join("\n") ??
    "";
  return {
    kind: "tool_result",
    call: item.id,
    text,
    is_error: (item.status ?? "completed") !== "completed",
  };
}

export function windowsOf({ primary, secondary }: NonNullable<CodexParams["rateLimits"]>) {
  return Object.entries({ primary, secondary }).flatMap(([name, window]): UsageWindow[] => {
    if (!window) return [];
    const { usedPercent, windowDurationMins: minutes, resetsAt } = window;
    return [
      {
        name: WINDOW_NAMES[minutes ?? 0] ?? name,
        used: usedPercent / 100,
        resets_at: resetsAt ? resetsAt * 1_000 : null,
        duration_ms: minutes ? minutes * MINUTE_MS : null,
      },
    ];
  });
}

/** Codex has no label for this, and passes on the provider's own sentence. */
const UNKNOWN_MODEL =
  /model_not_found|\bmodel \S+ does not exist|['`] model is not supported when using/i;

export function outcomeOfError({ codexErrorInfo: info, message }: CodexError): LaunchOutcome {
  if (UNKNOWN_MODEL.test(message)) return "unknown_model";
  if (typeof info === "string") {
    if (/^(usageLimit|rateLimit|\w+SpendLimit)Exceeded$/.test(info)) return "limited";
    if (info === "contextWindowExceeded") return "unresumable";
    if (info === "unauthorized") return "logged_out";
    return /^(serverOverloaded|internalServerError|\w+Unavailable)$/.test(info)
      ? "transient"
      : "failed";
  }
  const [detail] = Object.values(info ?? {});
  if (detail === undefined) return "failed";
  // With no status, the connection itself failed.
  const status = detail.httpStatusCode ?? 503;
  if (status === 429) return "limited";
  if (status === 401) return "logged_out";
  return status >= 500 ? "transient" : "failed";
}
