import { SECOND_MS } from "../../contract/limits.ts";

/**
 * A command that an agent left in the background may be a build that is about to end, or a server
 * that never will. After this long the agent is told, once, and its next ending is final.
 */
export const BACKGROUND_PATIENCE_MS = 30 * SECOND_MS;

export const STILL_RUNNING =
  "From Sluice: a command that you left in the background is still running. If your work depends on it, wait for it now, in the foreground. Whatever still runs when you next end your turn may be stopped.";

export const BACKGROUND_ENDED =
  "From Sluice: the work that you left in the background has ended. Check what it did, finish the task, and end your turn.";
