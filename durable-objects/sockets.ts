import type { Changed } from "../src/contract/events.ts";
import { Refusal } from "../src/contract/refusal.ts";
import { isAmong, PERSON_ROLES } from "../src/contract/roles.ts";
import type { Token, WorkspaceCore } from "../src/workspace/index.ts";

const VIEWER = "viewer";
const GOING_AWAY = 1001;
const POLICY_VIOLATION = 1008;

/** Sockets only carry hints, so they hibernate, and losing one loses nothing. */
export function acceptSocket(
  ctx: DurableObjectState,
  { hash: tokenHash, role, claims: { machine, person } }: Token,
): Response {
  if (role !== "machine" && !isAmong(PERSON_ROLES, role))
    throw new Refusal("forbidden", "The socket is for people and machines.");
  const { 0: client, 1: server } = new WebSocketPair();
  ctx.acceptWebSocket(server, [
    `token ${tokenHash}`,
    machine === undefined ? VIEWER : `machine ${machine}`,
  ]);
  if (person !== undefined) server.serializeAttachment(tokenHash);
  return new Response(null, { status: 101, webSocket: client });
}

export function hasViewers(ctx: DurableObjectState): boolean {
  return ctx.getWebSockets(VIEWER).length > 0;
}

export function sendSignals(ctx: DurableObjectState, core: WorkspaceCore): void {
  const { rings, topics, revoked } = core.takeSignals();
  for (const hash of revoked) {
    for (const socket of ctx.getWebSockets(`token ${hash}`))
      socket.close(POLICY_VIOLATION, "The token was revoked.");
  }
  for (const machine of rings) broadcast(ctx.getWebSockets(`machine ${machine}`), "ring");
  if (topics.size === 0) return;
  for (const socket of ctx.getWebSockets(VIEWER)) {
    // Only a named person can be limited to some projects.
    const hash: string | null = socket.deserializeAttachment();
    const shown = hash === null ? [...topics] : core.visibleTopics(hash, [...topics]);
    const changed: Changed = { type: "changed", topics: shown };
    if (shown.length > 0) broadcast([socket], JSON.stringify(changed));
  }
}

function broadcast(sockets: readonly WebSocket[], message: string): void {
  for (const socket of sockets) if (socket.readyState === WebSocket.OPEN) socket.send(message);
}

/** Their owners connect again, and learn what has changed. */
export function closeSockets(ctx: DurableObjectState, reason: string): void {
  for (const socket of ctx.getWebSockets()) socket.close(GOING_AWAY, reason);
}
