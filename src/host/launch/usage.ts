import { LaunchSpec } from "../../contract/jobs/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { Usage } from "../../contract/usage.ts";
import { readRecord } from "../disk/files.ts";
import type { Link } from "../sync/link.ts";
import { type Control, launchFiles, type Progress } from "../supervisor/order.ts";

/** With no bound to enforce, a figure can wait for company, as a transcript does. */
const UNBOUNDED_GAP_MS = 5 * SECOND_MS;

/** What a running launch has used so far, if anything. */
export function readUsage(folder: string): Usage | undefined {
  // An engine's odd figure must not get the whole sync refused.
  const usage = Usage.safeParse(readRecord<Progress>(launchFiles(folder).progress)?.usage).data;
  return usage && usage.input_tokens + usage.cost_usd > 0 ? usage : undefined;
}

/** Gives a function to call on any news of a launch. It has a sync carry each new figure. */
export function reportUsage(folder: string, link: Link, spec: LaunchSpec): () => void {
  let reported: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  return () => {
    const usage = JSON.stringify(readUsage(folder));
    if (usage === reported) return;
    reported = usage;
    const { budget_usd = spec.budget_usd } = readRecord<Control>(launchFiles(folder).control) ?? {};
    if (budget_usd !== null) return void link.sync();
    timer ??= setTimeout(() => {
      timer = undefined;
      void link.sync();
    }, UNBOUNDED_GAP_MS).unref();
  };
}
