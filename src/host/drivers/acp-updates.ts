import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { LIMITS } from "../../contract/limits.ts";
import { describeInput, recordTotals, type Turn } from "./driver.ts";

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

  function take(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      message += update.content.text;
      if (message.length > LIMITS.transcript_item_chars) flush();
    }
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      takeCall(update);
    }
    if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
      recordTotals(turn, { cost_usd: update.cost.amount });
    }
  }

  return { take, describe, flush };
}

export type Updates = ReturnType<typeof createUpdates>;

function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((block) =>
    block.type === "content" && block.content.type === "text" ? [block.content.text] : [],
  );
  return texts.join("\n") || describeInput(rawOutput ?? "");
}
