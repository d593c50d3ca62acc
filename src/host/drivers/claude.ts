import { words } from "../../contract/words.ts";
import { randomUUID } from "node:crypto";
import { awaitEnding } from "./claude-ending.ts";
import {
  type ClaudeEvent,
  entriesOf,
  isKnown,
  outcomeOfError,
  windowsOf,
} from "./claude-events.ts";
import { createClaudeMeter } from "./claude-meter.ts";
import { claudeOptions } from "./claude-options.ts";
import { decide } from "./claude-permissions.ts";
import {
  describeDeath,
  type Ending,
  imagesOf,
  inputOf,
  MCP_NAME,
  noteUnknown,
  outcomeOfFullContext,
  programOf,
  type Turn,
} from "./driver.ts";
import { readJsonLines } from "./lines.ts";

const STREAMING = [
  "--print",
  "--verbose",
  "--input-format=stream-json",
  "--output-format=stream-json",
  // Without the first, a resumed session would keep the brief that it began with.
  "--system-prompt-snapshot=off",
  "--permission-prompt-tool=stdio",
];

/** A message is shown a moment before its cost is counted. */
const COUNTED_WITHIN_MS = 500;

const OUT_OF_CONTEXT = ["prompt_too_long", "blocking_limit", "rapid_refill_breaker"];

/** Claude Code, through the streaming JSON that its SDK also speaks. */
export async function driveClaude(turn: Turn): Promise<Ending> {
  const { order, report } = turn;
  const agent = turn.start(programOf(order, [...STREAMING, ...claudeOptions(order)]));
  const send = (message: object) => agent.child.stdin.write(`${JSON.stringify(message)}\n`);
  const say = (content: string | object[], uuid: string = randomUUID()) =>
    send({ type: "user", uuid, message: { role: "user", content } });
  const awaited = new Map<string | undefined, (text: string) => void>();
  function control(request: object): Promise<string> {
    const request_id = randomUUID();
    send({ type: "control_request", request_id, request });
    return new Promise((resolve) => awaited.set(request_id, resolve));
  }

  const meter = createClaudeMeter(turn);
  const readCost = async () => meter.takeSummary(await control({ subtype: "get_session_cost" }));
  const readCostSoon = setTimeout(readCost, COUNTED_WITHIN_MS);
  agent.interrupt = () => control({ subtype: "interrupt" }).then(readCost);
  void control({ subtype: "initialize", appendSystemPrompt: order.brief });
  void readCost();
  say(contentOf(turn));

  const unread = new Map<string | undefined, number>();
  turn.onMessage(({ id, text }) => {
    const uuid = randomUUID();
    unread.set(uuid, id);
    say(text, uuid);
  });
  const ending = awaitEnding({ hasUnread: () => unread.size > 0, say });
  let hasBegun = false;
  let apiError: string | undefined;

  /** Gives an ending only for a failure. */
  function handle(event: ClaudeEvent): Ending | undefined {
    if (!isKnown(event)) noteUnknown(turn, event);
    if (event.subtype === "init") {
      hasBegun = true;
      begin(turn, event);
    }
    if (event.type === "assistant" || event.type === "user") {
      meter.takeMessage(event);
      void readCost();
      readCostSoon.refresh();
    }
    const isOwn = !event.parent_tool_use_id;
    for (const entry of entriesOf(event)) {
      turn.emit(entry);
      if (entry.kind === "assistant" && isOwn) report.reply = entry.text;
    }
    if (event.type === "assistant" && isOwn) apiError = event.error;
    if (event.rate_limit_info) report.windows = windowsOf(event.rate_limit_info);
    if (event.request?.subtype === "can_use_tool") void answer(turn, event).then(send);
    awaited.get(event.response?.request_id)?.(event.response?.response?.text ?? "");
    awaited.delete(event.response?.request_id);

    const receipt = event.state === "started" ? unread.get(event.command_uuid) : undefined;
    if (receipt !== undefined) {
      unread.delete(event.command_uuid);
      report.steered.push(receipt);
    }
    // It would retry a refused login for three minutes.
    if (event.subtype === "api_retry" && outcomeOfError(event.error) === "logged_out") {
      return {
        outcome: "logged_out",
        error: `Claude Code's login was refused (${words(event.error ?? "")}).`,
      };
    }
    if (event.type === "result") {
      meter.takeResult(event);
      if (event.is_error) return describeFailure(turn, event, apiError, hasBegun);
      report.reply = event.result || report.reply;
    }
    ending.take(event);
    return undefined;
  }

  const failed = new Promise<Ending>((resolve) => {
    readJsonLines<ClaudeEvent>(agent.child.stdout, (event) => {
      const failure = handle(event);
      if (failure) resolve(failure);
    });
  });
  return Promise.race([
    ending.ended,
    failed,
    agent.exited.then(() => describeDeath(agent, hasBegun)),
  ]);
}

function contentOf({ order }: Turn): string | object[] {
  const text = inputOf(order);
  const images = imagesOf(order).map(({ type, data }) => ({
    type: "image",
    source: { type: "base64", media_type: type, data },
  }));
  return images.length > 0 ? [...images, { type: "text", text }] : text;
}

function begin(turn: Turn, { session_id, mcp_servers = [] }: ClaudeEvent): void {
  if (session_id) turn.setSession(session_id);
  if (mcp_servers.some(({ name, status }) => name === MCP_NAME && status === "failed")) {
    turn.emit({ kind: "notice", text: "Claude Code could not reach Sluice's tools." });
  }
}

function describeFailure(
  turn: Turn,
  event: ClaudeEvent,
  apiError: string | undefined,
  hasBegun: boolean,
): Ending {
  const error = event.result || event.errors?.join(" ") || "Claude Code reported an error.";
  if (!hasBegun && turn.order.session_ref !== null) return { outcome: "unresumable", error };
  const outcome = outcomeOfError(apiError, event.api_error_status);
  const isFull = outcome === "unresumable" || OUT_OF_CONTEXT.includes(event.terminal_reason ?? "");
  return { outcome: isFull ? outcomeOfFullContext(turn) : outcome, error };
}

async function answer(turn: Turn, { request, request_id }: ClaudeEvent): Promise<object> {
  const permission = await decide(turn, request?.tool_name ?? "tool", request?.input);
  const response = permission.isAllowed
    ? { behavior: "allow", updatedInput: request?.input }
    : { behavior: "deny", message: permission.reason };
  return { type: "control_response", response: { subtype: "success", request_id, response } };
}
