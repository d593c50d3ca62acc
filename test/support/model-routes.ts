import { randomUUID } from "node:crypto";
import type { ServerResponse } from "node:http";

/** One reply of the scripted model, whichever engine asks. */
export type Step =
  | { say: string }
  | { shell: string; tokens?: typeof TOKENS_PER_REPLY }
  /** Creates a file with the engine's own editing tool. */
  | { write: string; content: string }
  | { mcp: string; input: object }
  /** Any tool, by the engine's own name for it. */
  | { tool: string; namespace?: string; input: object }
  | { limitedUntil: number }
  | { status: number; message?: string };

export const TOKENS_PER_REPLY = { input: 1_000, output: 50 };

const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll("-", "")}`;

function stream(response: ServerResponse, events: { type: string; [field: string]: unknown }[]) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(
    events.map((one) => `event: ${one.type}\ndata: ${JSON.stringify(one)}\n\n`).join(""),
  );
}

function refuse(response: ServerResponse, status: number, error: object, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ type: "error", error: { message: "Scripted.", ...error } }));
}

/** `POST /v1/messages`, as Claude Code calls it. */
export function answerClaude(response: ServerResponse, step: Step, { model, isFree }): void {
  const tokens = isFree ? { input: 0, output: 0 } : (step.tokens ?? TOKENS_PER_REPLY);
  if ("status" in step) {
    const type = step.status === 401 ? "authentication_error" : "api_error";
    return refuse(response, step.status, { type, ...(step.message && { message: step.message }) });
  }
  if ("limitedUntil" in step) {
    const reset = String(Math.floor(step.limitedUntil / 1_000));
    return refuse(
      response,
      429,
      { type: "rate_limit_error" },
      {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": reset,
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-5h-utilization": "1",
        "anthropic-ratelimit-unified-5h-reset": reset,
      },
    );
  }
  const call = "say" in step ? undefined : claudeCall(step);
  const content_block = call
    ? { type: "tool_use", id: newId("toolu"), name: call.tool, input: {} }
    : { type: "text", text: "" };
  const delta =
    "say" in step
      ? { type: "text_delta", text: step.say }
      : { type: "input_json_delta", partial_json: JSON.stringify(call?.input) };
  const usage = { input_tokens: tokens.input, output_tokens: 0 };
  const message = {
    id: newId("msg"),
    type: "message",
    role: "assistant",
    model,
    content: [],
    usage,
  };
  stream(response, [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: call ? "tool_use" : "end_turn" },
      usage: { output_tokens: tokens.output },
    },
    { type: "message_stop" },
  ]);
}

type Call = Exclude<Step, { say: string } | { status: number } | { limitedUntil: number }>;

function claudeCall(step: Call) {
  if ("shell" in step) return { tool: "Bash", input: { command: step.shell } };
  if ("mcp" in step) return { tool: `mcp__sluice__${step.mcp}`, input: step.input };
  if ("tool" in step) return step;
  return { tool: "Write", input: { file_path: step.write, content: step.content } };
}

/** `POST /v1/responses`, as Codex calls it. */
export function answerCodex(response: ServerResponse, step: Step): void {
  if ("status" in step)
    return refuse(response, step.status, {
      type: "scripted",
      ...(step.message && { message: step.message }),
    });
  if ("limitedUntil" in step) {
    const resets_at = Math.floor(step.limitedUntil / 1_000);
    return refuse(
      response,
      429,
      { type: "usage_limit_reached", plan_type: "plus", resets_at },
      {
        "x-codex-primary-used-percent": "100",
        "x-codex-primary-window-minutes": "300",
        "x-codex-primary-reset-at": String(resets_at),
      },
    );
  }
  const id = newId("resp");
  const { input: input_tokens, output: output_tokens } = TOKENS_PER_REPLY;
  const usage = { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens };
  const item =
    "say" in step
      ? {
          type: "message",
          role: "assistant",
          id: newId("msg"),
          content: [{ type: "output_text", text: step.say }],
        }
      : { call_id: newId("call"), ...codexCall(step) };
  stream(response, [
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id, usage } },
  ]);
}

function codexCall(step: Call) {
  const call = (name: string, input: object) => ({
    type: "function_call",
    name,
    arguments: JSON.stringify(input),
  });
  if ("shell" in step) return call("exec_command", { cmd: step.shell, login: false });
  if ("mcp" in step) return { ...call(step.mcp, step.input), namespace: "mcp__sluice" };
  if ("tool" in step) return { ...call(step.tool, step.input), namespace: step.namespace };
  const lines = step.content.replace(/\n$/, "").replace(/^/gm, "+");
  const input = `*** Begin Patch\n*** Add File: ${step.write}\n${lines}\n*** End Patch\n`;
  return { type: "custom_tool_call", name: "apply_patch", input };
}
