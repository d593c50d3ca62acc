import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { NO_USAGE } from "../../contract/cost.ts";
import { LIMITS } from "../../contract/limits.ts";
import { type Agent, describeInput, noteUnknown, type Turn } from "./driver.ts";
import { readJsonLines } from "./lines.ts";

interface Call {
  readonly kind: string;
  readonly title: string;
  readonly input: string;
  readonly isAnnounced: boolean;
}

/** Joins the protocol's small pieces of messages and tool calls into transcript entries. */
export function createUpdates(turn: Turn) {
  const calls = new Map<string, Call>();
  let message = "";
  let hasCost = false;

  function flush(): void {
    if (message.trim() !== "") {
      turn.emit({ kind: "assistant", text: message });
      turn.report.reply = message;
    }
    message = "";
  }

  /** An update holds only the fields that changed. */
  function describe(update: ToolCallUpdate): Call {
    const known = calls.get(update.toolCallId);
    const input = describeInput(update.rawInput ?? {});
    return {
      kind: update.kind ?? known?.kind ?? "other",
      title: update.title ?? known?.title ?? "tool",
      input: input === "{}" ? (known?.input ?? "") : input,
      isAnnounced: known?.isAnnounced ?? false,
    };
  }

  function takeCall(update: ToolCallUpdate): void {
    flush();
    const { toolCallId: call, status } = update;
    const now = describe(update);
    const isOver = status === "completed" || status === "failed";
    const isAnnounced = now.isAnnounced || now.input !== "" || isOver;
    if (isAnnounced && !now.isAnnounced) {
      turn.emit({ kind: "tool", call, tool: now.title, text: now.input });
    }
    calls.set(call, { ...now, isAnnounced });
    if (!isOver) return;
    calls.delete(call);
    turn.emit({ kind: "tool_result", call, text: outputOf(update), is_error: status === "failed" });
  }

  /** The agent counts over the whole session. A total that went down was started afresh. */
  function takeCost(total: number): void {
    const before = turn.order.meter.cost_usd;
    turn.report.meter = { ...NO_USAGE, cost_usd: total };
    hasCost = true;
    turn.setUsage({ ...turn.report.usage, cost_usd: total >= before ? total - before : total });
  }

  function take(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      message += update.content.text;
      if (message.length > LIMITS.transcript_item_chars) flush();
    }
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      takeCall(update);
    }
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
      takeCost(update.cost.amount);
    }
  }

  return { take, describe, flush, hasCost: () => hasCost };
}

export type Updates = ReturnType<typeof createUpdates>;

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((block) =>
    block.type === "content" && block.content.type === "text" ? [block.content.text] : [],
  );
  return texts.join("\n") || describeInput(rawOutput ?? "");
}

const KNOWN =
  /^((user|agent)_(message|thought)_chunk|tool_call|plan|(tool_call|usage|available_commands|current_mode|config_option|session_info|plan)_update)$/;

/** The SDK drops an update that it does not know, so this reads the same lines beside it. */
export function keepUnknownUpdates(turn: Turn, { child }: Agent): void {
  readJsonLines<{ params?: { update?: { sessionUpdate?: string } } }>(
    child.stdout,
    ({ params }) => {
      const kind = params?.update?.sessionUpdate;
      if (kind !== undefined && !KNOWN.test(kind)) noteUnknown(turn, params?.update);
    },
  );
}
