import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { isInside } from "../disk/files.ts";
import type { Order } from "../supervisor/order.ts";
import { describeInput, type Permission, type Turn } from "./driver.ts";

const WRITING_TOOLS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];

/** Only what the options did not already allow comes here. */
export async function decide(turn: Turn, tool: string, input: unknown): Promise<Permission> {
  const { order } = turn;
  const mode = order.permission_mode;
  if (mode === "interactive") return turn.askPermission(tool, describeInput(input));
  if (mode === "bypass" || (mode === "strict" && isOrdinary(order, tool, input)))
    return { isAllowed: true };
  return { isAllowed: false, reason: `The permission mode "${mode}" does not allow this.` };
}

/** Any other tool comes here because a rule of the user's wants a person asked, and nobody is there. */
function isOrdinary(order: Order, tool: string, input: unknown): boolean {
  if (tool.startsWith("mcp__")) return order.user_mcp_servers;
  if (!WRITING_TOOLS.includes(tool)) return false;
  const { file_path, notebook_path }: { file_path?: unknown; notebook_path?: unknown } =
    Object(input);
  const path = file_path ?? notebook_path;
  const folders = [order.cwd, realpathSync(order.cwd), order.env.TMPDIR ?? "/tmp"];
  return (
    typeof path === "string" &&
    folders.some((folder) => isInside(resolve(folder), resolve(order.cwd, path)))
  );
}
