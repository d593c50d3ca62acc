import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Usage } from "../../contract/jobs/index.ts";
import type { Exit, Order } from "../supervisor/order.ts";
import type { Entry } from "../supervisor/spool.ts";

/** The name under which an engine knows Sluice's MCP server. */
export const MCP_NAME = "sluice";

export type Ending = Pick<Exit, "outcome" | "error">;

/** A driver fills this in as it learns, so that a turn that is cut short still reports it. */
export type Report = Pick<Exit, "reply" | "usage" | "meter" | "windows" | "steered">;

export type Permission = { isAllowed: true } | { isAllowed: false; reason: string };

export interface Agent {
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<number | null>;
  /** How it exited, with the end of what it wrote to stderr. */
  describeExit(): string;
  /** A driver that holds output back sets this, and it is called however the turn ends. */
  flush?: () => void;
}

/** What the supervisor offers a driver. */
export interface Turn {
  readonly order: Order;
  readonly report: Report;
  start(argv: readonly string[], options?: { isWrapped?: boolean }): Agent;
  emit(entry: Entry): void;
  /** The engine's own id for the conversation, as soon as it is known. */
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

export function joinParts(...parts: readonly string[]): string {
  return parts.filter((part) => part !== "").join("\n\n");
}

/** Records figures that the engine counts over the whole session, as this launch's share. */
export function recordTotals({ order, report }: Turn, totals: Partial<Usage>): void {
  const share = (name: keyof Usage) => {
    const total = totals[name];
    if (total === undefined) return report.usage[name];
    // A total that went down was started afresh.
    return total >= order.meter[name] ? total - order.meter[name] : total;
  };
  report.meter = { ...report.meter, ...totals };
  report.usage = {
    input_tokens: share("input_tokens"),
    output_tokens: share("output_tokens"),
    cached_tokens: share("cached_tokens"),
    cost_usd: share("cost_usd"),
  };
}

export function describeInput(input: unknown): string {
  return typeof input === "string" ? input : (JSON.stringify(input) ?? "");
}
