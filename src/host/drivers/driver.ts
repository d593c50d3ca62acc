import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { readFileSync } from "node:fs";
import type { LaunchOutcome } from "../../contract/jobs/index.ts";
import type { Usage } from "../../contract/usage.ts";
import type { Exit, Order } from "../supervisor/order.ts";
import type { Entry } from "../supervisor/spool.ts";
import { shorten } from "../wording/text.ts";

/** The name under which an engine knows Sluice's MCP server. */
export const MCP_NAME = "sluice";

export type Ending = Pick<Exit, "outcome" | "error">;

/** A driver fills this in as it learns, so that a turn that is cut short still reports it. */
export type Report = Pick<Exit, "reply" | "usage" | "unpriced" | "meter" | "windows" | "steered">;

export type Permission = { isAllowed: true } | { isAllowed: false; reason: string };

export interface Agent {
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<number | null>;
  /** How it exited, with the end of what it wrote to stderr. */
  describeExit(): string;
  /** A driver that holds output back sets this, and it is called however the turn ends. */
  flush?: () => void;
  /** Before a turn is cut short, this stops the model and learns what the last call used. */
  interrupt?: () => Promise<unknown>;
}

/** What the supervisor offers a driver. */
export interface Turn {
  readonly order: Order;
  readonly report: Report;
  start(argv: readonly string[], options?: { isWrapped?: boolean }): Agent;
  emit(entry: Entry): void;
  /** All that this launch has used so far. */
  setUsage(usage: Usage): void;
  /** The cost of some of it cannot be known. Under a cost bound, the turn ends at its next step. */
  lacksPrice(reason: string): void;
  /** The engine's own id for the session, as soon as it is known. */
  setSession(ref: string): void;
  /** For engines that can be steered. Add a message to `report.steered` once it has arrived. */
  onMessage(handler: (message: { id: number; text: string }) => void): void;
  askPermission(tool: string, detail: string): Promise<Permission>;
}

/** Drives one engine through one turn. The supervisor keeps the time and ends the processes. */
export type Driver = (turn: Turn) => Promise<Ending>;

export const COMPLETED: Ending = { outcome: "completed", error: null };

/** The engine's program, or the profile's `command` in its place, with these arguments. */
export function programOf(order: Order, args: readonly string[]): string[] {
  if (order.command === undefined) return [order.engine, ...args];
  return ["sh", "-c", `exec ${order.command} "$@"`, order.engine, ...args];
}

export function mcpUrlOf({ server }: Order): string {
  return `${server.url}/mcp/${server.workspace}`;
}

/** A resumed session already holds the context. */
export function inputOf(order: Order): string {
  return joinParts(order.session_ref === null ? order.context : "", order.prompt);
}

/** The attached images as base64, for engines that take them inline. */
export function imagesOf({ images = [] }: Order): { type: string; data: string }[] {
  return images.map(({ path, type }) => ({ type, data: readFileSync(path, "base64") }));
}

export function joinParts(...parts: readonly string[]): string {
  return parts.filter((part) => part !== "").join("\n\n");
}

/** Keeps what a newer engine says, and Sluice does not know, where a person can see it. */
export function noteUnknown(turn: Turn, event: unknown): void {
  turn.emit({
    kind: "notice",
    text: `An event that Sluice does not know: ${shorten(describeInput(event), 2_000)}`,
  });
}

export function describeInput(input: unknown): string {
  return typeof input === "string" ? input : (JSON.stringify(input) ?? "");
}

/** A fresh session has room again, unless this one was fresh and had none from the start. */
export function outcomeOfFullContext({ order, report }: Turn): LaunchOutcome {
  return order.session_ref === null && report.usage.output_tokens === 0 ? "failed" : "unresumable";
}

/** For a program that exited in the middle of things. One that is too old would fail every task. */
export function describeDeath(agent: Agent, hasBegun: boolean): Ending {
  const error = agent.describeExit();
  if (hasBegun) return { outcome: "failed", error };
  const isTooOld = /unknown option|unrecognized subcommand|unexpected argument/i.test(error);
  return isTooOld
    ? { outcome: "logged_out", error: `The program is too old. Update it. ${error}` }
    : { outcome: "not_started", error };
}
