import { PassThrough, Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as acp from "@agentclientprotocol/sdk/unstable";
import { addUsage } from "../../contract/cost.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import type { Usage } from "../../contract/usage.ts";
import { messageOf } from "../../contract/words.ts";
import { describeMissingPrice, loadPricer } from "../prices/index.ts";
import { findTree } from "../processes/tree.ts";
import { createUpdates, keepUnknownUpdates, type Updates } from "./acp-updates.ts";
import { BACKGROUND_ENDED, BACKGROUND_PATIENCE_MS, STILL_RUNNING } from "./background.ts";
import { outcomeOfError } from "./claude-events.ts";
import {
  COMPLETED,
  type Ending,
  imagesOf,
  inputOf,
  joinParts,
  MCP_NAME,
  mcpUrlOf,
  programOf,
  type Turn,
} from "./driver.ts";

const AUTH_REQUIRED = -32000;
const LOOK_EVERY_MS = 250;
/** A hook that outlives each answer would otherwise cause prompts for ever. */
const MAX_FOLLOW_UPS = 2;
const READING = ["read", "search", "think"];
const SLUICE_TOOL = new RegExp(`^(mcp_+)?${MCP_NAME}[_./:]|\\(${MCP_NAME} MCP Server\\)$`);

/** Any agent that speaks the Agent Client Protocol. */
export async function driveAcp(turn: Turn): Promise<Ending> {
  const agent = turn.start(programOf(turn.order, []));
  const updates = createUpdates(turn);
  agent.flush = updates.flush;
  keepUnknownUpdates(turn, agent);
  const output = Readable.toWeb(agent.child.stdout.pipe(new PassThrough()));
  const stream = acp.ndJsonStream(Writable.toWeb(agent.child.stdin), output);

  let hasBegun = false;
  const conversation = acp
    .client({ name: "sluice" })
    .onRequest(acp.methods.client.session.requestPermission, ({ params }) =>
      decide(turn, updates, params),
    )
    .onNotification(acp.methods.client.session.update, ({ params }) => {
      // Loading a session replays its history.
      if (hasBegun) updates.take(params.update);
    })
    .connectWith(stream, async (connection) => {
      const session = await openSession(turn, connection);
      if ("outcome" in session) return session;
      hasBegun = true;
      const conversing = converse(turn, connection, session, updates);
      agent.interrupt = async () => {
        // An agent says what it used when it answers. Until then, the cost is unknown.
        turn.report.usage = { ...turn.report.usage, unpriced_turns: 1 };
        const cancelled = connection.notify(acp.methods.agent.session.cancel, {
          sessionId: session.id,
        });
        await Promise.allSettled([cancelled, conversing]);
        if (updates.hasCost()) turn.setUsage(turn.report.usage);
      };
      return conversing.finally(() => (agent.interrupt = undefined));
    });

  try {
    return await conversation;
  } catch (error) {
    if (error instanceof acp.RequestError) return describeRefusal(error);
    agent.child.kill();
    await agent.exited;
    const outcome = hasBegun ? "failed" : "not_started";
    return { outcome, error: `${messageOf(error)}. ${agent.describeExit()}` };
  }
}

interface Session {
  readonly id: string;
  readonly model: string | undefined;
  readonly takesImages: boolean;
}

async function openSession(turn: Turn, connection: acp.ClientContext): Promise<Session | Ending> {
  const { order } = turn;
  const { session, initialize } = acp.methods.agent;
  const { agentCapabilities: can } = await connection.request(initialize, {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  const headers = [{ name: "Authorization", value: `Bearer ${order.server.token}` }];
  const server: acp.McpServer = { type: "http", name: MCP_NAME, url: mcpUrlOf(order), headers };
  const mcpServers = can?.mcpCapabilities?.http ? [server] : [];
  const place = { cwd: order.cwd, mcpServers };

  let id = order.session_ref;
  let opened: acp.LoadSessionResponse;
  if (id === null) {
    const created: acp.NewSessionResponse = await connection.request(session.new, place);
    [id, opened] = [created.sessionId, created];
  } else {
    try {
      opened = await connection.request(session.load, { ...place, sessionId: id });
    } catch (error) {
      if (!(error instanceof acp.RequestError) || error.code === AUTH_REQUIRED) throw error;
      return { outcome: "unresumable", error: error.message };
    }
  }
  if (can?.loadSession) turn.setSession(id);

  // In the mode that asks about everything, Sluice's own answers decide what is allowed.
  const modeId = opened.modes?.availableModes.find((mode) => mode.id === "default")?.id;
  if (modeId) await connection.request(session.setMode, { sessionId: id, modeId });
  const setting = opened.configOptions?.find((option) => option.category === "model");
  const configId = setting?.id;
  if (configId && order.model !== null) {
    await connection.request(session.setConfigOption, {
      sessionId: id,
      configId,
      value: order.model,
    });
  }
  return {
    id,
    model: order.model ?? setting?.currentValue.toString(),
    takesImages: can?.promptCapabilities?.image === true,
  };
}

async function converse(
  turn: Turn,
  connection: acp.ClientContext,
  session: Session,
  updates: Updates,
): Promise<Ending> {
  const { order } = turn;
  // The protocol has no word for work in the background, so new processes stand for it.
  const listProcesses = () => findTree({ marks: [order.mark], leaders: [] });
  const own = listProcesses();
  const isBusy = () => listProcesses().some((pid) => !own.includes(pid));
  const images = (session.takesImages ? imagesOf(order) : []).map(
    ({ type, data }): acp.ContentBlock => ({ type: "image", mimeType: type, data }),
  );

  for (let text = joinParts(order.brief, inputOf(order)), followUps = 0; ; followUps += 1) {
    const { stopReason, usage } = await connection.request(acp.methods.agent.session.prompt, {
      sessionId: session.id,
      prompt: [...(followUps === 0 ? images : []), { type: "text", text }],
    });
    updates.flush();
    if (stopReason === "cancelled" && !usage?.inputTokens)
      return { outcome: "failed", error: "The agent stopped early: cancelled." };
    const tokens = {
      input_tokens: (usage?.inputTokens ?? 0) + (usage?.cachedWriteTokens ?? 0),
      output_tokens: usage?.outputTokens ?? 0,
      cached_tokens: usage?.cachedReadTokens ?? 0,
      cost_usd: 0,
    };
    const priced = updates.hasCost() ? tokens : await estimate(turn, session, tokens);
    turn.setUsage(addUsage(turn.report.usage, priced));
    if (stopReason !== "end_turn")
      return { outcome: "failed", error: `The agent stopped early: ${stopReason}.` };

    const isFinal = text === STILL_RUNNING || followUps === MAX_FOLLOW_UPS;
    if (isFinal || (await waitWhile(isBusy, SECOND_MS))) return COMPLETED;
    text = (await waitWhile(isBusy, BACKGROUND_PATIENCE_MS)) ? BACKGROUND_ENDED : STILL_RUNNING;
  }
}

/** False if it is still so after that long. */
async function waitWhile(isSo: () => boolean, ms: number): Promise<boolean> {
  for (let waitedMs = 0; isSo(); waitedMs += LOOK_EVERY_MS) {
    if (waitedMs >= ms) return false;
    await sleep(LOOK_EVERY_MS);
  }
  return true;
}

async function estimate(turn: Turn, { model }: Session, tokens: Usage): Promise<Usage> {
  const canBePriced = model !== undefined && tokens.input_tokens > 0;
  const priced = canBePriced ? (await loadPricer(turn.order.prices))(model, tokens) : undefined;
  if (priced) return priced;
  turn.lacksPrice(
    canBePriced
      ? describeMissingPrice(model)
      : "The agent reports no cost, nor a model and tokens to work it out from.",
  );
  return tokens;
}

async function decide(
  turn: Turn,
  updates: Updates,
  { toolCall, options }: acp.RequestPermissionRequest,
): Promise<acp.RequestPermissionResponse> {
  const { kind, title, input } = updates.describe(toolCall);
  const mode = turn.order.permission_mode;
  const isHarmless = READING.includes(kind) || (kind === "other" && SLUICE_TOOL.test(title));
  const isAllowed =
    isHarmless ||
    (mode === "interactive" ? (await turn.askPermission(title, input)).isAllowed : mode !== "plan");
  // A lasting answer would be written into the user's own settings.
  const option = options.find(({ kind }) => kind === (isAllowed ? "allow_once" : "reject_once"));
  return {
    outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
  };
}

function describeRefusal({ code, data, message }: acp.RequestError): Ending {
  if (code === AUTH_REQUIRED) return { outcome: "logged_out", error: message };
  const hasKind = typeof data === "object" && data !== null && "errorKind" in data;
  return { outcome: outcomeOfError(hasKind ? String(data.errorKind) : undefined), error: message };
}
