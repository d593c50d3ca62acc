import { randomUUID } from "node:crypto";
import { type ClaudeEvent, entriesOf, outcomeOfError, windowsOf } from "./claude-events.ts";
import { claudeOptions } from "./claude-options.ts";
import {
  COMPLETED,
  describeInput,
  type Ending,
  inputOf,
  MCP_NAME,
  type Permission,
  programOf,
  recordTotals,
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

/** Claude Code, through the streaming JSON that its SDK also speaks. */
export async function driveClaude(turn: Turn): Promise<Ending> {
  const { order, report } = turn;
  const agent = turn.start(programOf(order, [...STREAMING, ...claudeOptions(order)]));
  const send = (message: object) => agent.child.stdin.write(`${JSON.stringify(message)}\n`);
  const say = (content: string, uuid: string) =>
    send({ type: "user", uuid, message: { role: "user", content } });

  const request = { subtype: "initialize", appendSystemPrompt: order.brief };
  send({ type: "control_request", request_id: randomUUID(), request });
  say(inputOf(order), randomUUID());

  const unread = new Map<string, number>();
  turn.onMessage(({ id, text }) => {
    const uuid = randomUUID();
    unread.set(uuid, id);
    say(text, uuid);
  });

  let hasBegun = false;
  let apiError: string | undefined;
  function handle(event: ClaudeEvent): Ending | undefined {
    if (event.subtype === "init") {
      hasBegun = true;
      begin(turn, event);
    }
    for (const entry of entriesOf(event)) {
      turn.emit(entry);
      if (entry.kind === "assistant") report.reply = entry.text;
    }
    if (event.type === "assistant") apiError = event.error;
    if (event.rate_limit_info) report.windows = windowsOf(event.rate_limit_info);
    if (event.request?.subtype === "can_use_tool") void answer(turn, event).then(send);

    const receipt = event.state === "started" ? unread.get(event.command_uuid ?? "") : undefined;
    if (receipt !== undefined) {
      unread.delete(event.command_uuid ?? "");
      report.steered.push(receipt);
    }
    // It would retry a refused login for three minutes.
    if (event.subtype === "api_retry" && event.error === "authentication_failed") {
      return { outcome: "logged_out", error: "Claude Code's login was refused." };
    }
    if (event.type !== "result") return undefined;

    recordUsage(turn, event);
    if (event.is_error) return describeFailure(event, apiError, !hasBegun && !!order.session_ref);
    report.reply = event.result || report.reply;
    // A message that came too late for this turn starts another, with a result of its own.
    return unread.size === 0 ? COMPLETED : undefined;
  }

  const ended = new Promise<Ending>((resolve) => {
    readJsonLines<ClaudeEvent>(agent.child.stdout, (event) => {
      const ending = handle(event);
      if (ending) resolve(ending);
    });
  });
  const died = agent.exited.then(
    (): Ending => ({ outcome: hasBegun ? "failed" : "not_started", error: agent.describeExit() }),
  );
  return Promise.race([ended, died]);
}

function begin(turn: Turn, { session_id, mcp_servers = [] }: ClaudeEvent): void {
  if (session_id) turn.setSession(session_id);
  if (mcp_servers.some(({ name, status }) => name === MCP_NAME && status === "failed")) {
    turn.emit({ kind: "notice", text: "Claude Code could not reach Sluice's tools." });
  }
}

/** Tokens are counted for each result, but the cost over the whole session. */
function recordUsage(turn: Turn, { usage = {}, total_cost_usd }: ClaudeEvent): void {
  const sum = turn.report.usage;
  turn.report.usage = {
    ...sum,
    input_tokens:
      sum.input_tokens + (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0),
    output_tokens: sum.output_tokens + (usage.output_tokens ?? 0),
    cached_tokens: sum.cached_tokens + (usage.cache_read_input_tokens ?? 0),
  };
  if (total_cost_usd) recordTotals(turn, { cost_usd: total_cost_usd });
}

function describeFailure(event: ClaudeEvent, apiError: string | undefined, wasResuming: boolean) {
  const error = event.result || event.errors?.join(" ") || "Claude Code reported an error.";
  const outcome = wasResuming ? "unresumable" : outcomeOfError(apiError, event.api_error_status);
  return { outcome, error };
}

async function answer(turn: Turn, { request, request_id }: ClaudeEvent): Promise<object> {
  const permission = await decide(turn, request?.tool_name ?? "tool", request?.input);
  const response = permission.isAllowed
    ? { behavior: "allow", updatedInput: request?.input }
    : { behavior: "deny", message: permission.reason };
  return { type: "control_response", response: { subtype: "success", request_id, response } };
}

/** Only what the options did not already allow comes here. */
async function decide(turn: Turn, tool: string, input: unknown): Promise<Permission> {
  const mode = turn.order.permission_mode;
  if (mode === "interactive") return turn.askPermission(tool, describeInput(input));
  const isUsersOwn = mode === "strict" && turn.order.user_mcp_servers && tool.startsWith("mcp__");
  if (mode === "bypass" || isUsersOwn) return { isAllowed: true };
  return { isAllowed: false, reason: `The permission mode "${mode}" does not allow this.` };
}
