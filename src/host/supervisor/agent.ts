import { spawn } from "node:child_process";
import type { Agent } from "../drivers/driver.ts";
import { exitOf, ignoreClosedPipe } from "../processes/run.ts";
import { TREE_VARIABLE } from "../processes/tree.ts";
import type { Order } from "./order.ts";

const STDERR_CHARS = 2_000;

/** Starts the agent as the leader of a session of its own. */
export function startAgent(order: Order, argv: readonly string[], onActivity: () => void): Agent {
  const [program = "", ...args] = argv;
  const env = { ...order.env, [TREE_VARIABLE]: order.mark };
  const child = spawn(program, args, { cwd: order.cwd, env, detached: true });
  child.stdin.on("error", ignoreClosedPipe);

  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", onActivity);
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_CHARS);
    onActivity();
  });
  return {
    child,
    exited: exitOf(child),
    describeExit() {
      const how = child.signalCode
        ? `was ended by ${child.signalCode}`
        : `exited with status ${child.exitCode}`;
      return `The agent ${how}. ${stderr.trim()}`.trim();
    },
  };
}
