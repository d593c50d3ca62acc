import type { LaunchOutcome, UsageWindow } from "../../contract/jobs/index.ts";
import { DAY_MS, HOUR_MS } from "../../contract/limits.ts";
import type { Entry } from "../supervisor/spool.ts";
import { describeInput } from "./driver.ts";

const WINDOW_DURATIONS_MS: Record<string, number> = {
  five_hour: 5 * HOUR_MS,
  seven_day: 7 * DAY_MS,
};

interface Block {
  readonly type?: string;
  readonly text?: string;
  readonly id?: string;
  readonly name?: string;
  readonly input?: unknown;
  readonly tool_use_id?: string;
  readonly content?: string | readonly Block[];
  readonly is_error?: boolean;
}

interface ModelUsage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cacheReadInputTokens: number;
  readonly cacheCreationInputTokens: number;
  readonly costUSD: number;
  readonly costBasis?: string;
}

/** What Claude Code is known to send, by `type`, or for the type `system` by `subtype`. */
const KNOWN =
  /^(assistant|user|result|init|status|(control|hook|task|tool|session|background_tasks|model_refusal|command|commands|rate_limit|vcs_state)_\w+|api_retry|auth_status|compact_boundary|files_persisted|informational|keep_alive|local_command_output|memory_recall|notification|permission_denied|plugin_install|prompt_suggestion|stream_event|thinking_tokens)$/;

/** Only a person can mend these, and they stop every task of the profile alike. */
const ACCOUNT_ERRORS = [
  "authentication_failed",
  "cloud_credential_error",
  "oauth_org_not_allowed",
  "account_on_hold",
  "verification_required",
];

interface Window {
  readonly utilization?: number;
  readonly resetsAt?: number;
}

/** The fields of `--output-format stream-json` that Sluice reads. Any of them may be missing. */
export interface ClaudeEvent {
  readonly type?: string;
  readonly subtype?: string;
  readonly session_id?: string;
  readonly uuid?: string;
  readonly mcp_servers?: readonly { readonly name: string; readonly status: string }[];
  readonly message?: {
    readonly id?: string;
    readonly content?: string | readonly Block[];
    readonly usage?: Partial<
      Record<`${"input" | "output" | "cache_creation_input" | "cache_read_input"}_tokens`, number>
    >;
  };
  /** Set on all that a subagent does. */
  readonly parent_tool_use_id?: string | null;
  /** All that runs in the background now. An ambient task is Claude Code's own housekeeping. */
  readonly tasks?: readonly { readonly task_type: string; readonly ambient?: boolean }[];
  readonly response?: {
    readonly request_id?: string;
    readonly response?: { readonly text?: string };
  };
  readonly terminal_reason?: string;
  readonly error?: string;
  readonly command_uuid?: string;
  readonly state?: string;
  readonly request_id?: string;
  readonly request?: {
    readonly subtype: string;
    readonly tool_name?: string;
    readonly input?: unknown;
  };
  readonly rate_limit_info?: Window & {
    readonly status?: string;
    readonly rateLimitType?: string;
    readonly unifiedWindows?: Record<string, Window>;
  };
  readonly is_error?: boolean;
  readonly result?: string;
  readonly errors?: readonly string[];
  readonly api_error_status?: number | null;
  readonly total_cost_usd?: number;
  readonly model_usage_since_last_result?: Record<string, ModelUsage>;
}

export function isKnown({ type = "", subtype = "" }: ClaudeEvent): boolean {
  return KNOWN.test(type === "system" ? subtype : type);
}

export function entriesOf({ type, message, error }: ClaudeEvent): Entry[] {
  const blocks = typeof message?.content === "object" ? message.content : [];
  return blocks.flatMap((block): Entry[] => {
    if (block.type === "text" && type === "assistant" && block.text) {
      return [{ kind: error ? "notice" : "assistant", text: block.text }];
    }
    if (block.type === "tool_use") {
      return [{ kind: "tool", tool: block.name, call: block.id, text: describeInput(block.input) }];
    }
    if (block.type !== "tool_result") return [];
    const { content = "", tool_use_id: call, is_error } = block;
    const text = typeof content === "string" ? content : content.map(textOf).join("\n");
    return [{ kind: "tool_result", call, text, is_error }];
  });
}

export function windowsOf(info: NonNullable<ClaudeEvent["rate_limit_info"]>): UsageWindow[] {
  const windows = { ...info.unifiedWindows };
  const name = info.rateLimitType ?? "usage";
  if (info.status === "rejected") {
    windows[name] = { utilization: 1, resetsAt: info.resetsAt ?? windows[name]?.resetsAt };
  } else if (info.utilization !== undefined) windows[name] ??= info;

  return Object.entries(windows).map(([name, { utilization = 0, resetsAt }]) => ({
    name,
    used: utilization,
    resets_at: resetsAt ? resetsAt * 1_000 : null,
    duration_ms: WINDOW_DURATIONS_MS[name] ?? null,
  }));
}

/** From the engine's own label for an API error, never from words that a model could say. */
export function outcomeOfError(label: string | undefined, status?: number | null): LaunchOutcome {
  if (label === "prompt_too_long") return "unresumable";
  if (label === "rate_limit" || label === "billing_error" || status === 429) return "limited";
  if (ACCOUNT_ERRORS.includes(label ?? "") || status === 401) return "logged_out";
  if (label === "model_not_found") return "unknown_model";
  const isDown = label === "server_error" || label === "overloaded" || (status ?? 0) >= 500;
  return isDown ? "transient" : "failed";
}

function textOf(block: Block): string {
  return block.text ?? `[${block.type}]`;
}
