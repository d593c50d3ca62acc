import { join } from "node:path";
import type { LaunchResult, LaunchSpec } from "../../contract/jobs/index.ts";
import type { Assignment } from "../../contract/sync.ts";
import type { Usage } from "../../contract/usage.ts";
import type { ImageType } from "../../contract/views/attachments.ts";
import type { Variables } from "../environment/variables.ts";
import type { HostConfig, HostProfile } from "../home/config.ts";
import type { Login } from "../logins/share.ts";
import type { ProcessIdentity } from "../processes/identity.ts";

/** A supervisor outlives upgrades of its host, so these shapes only ever gain optional fields. */
export const SUPERVISOR_VERSION = 1;

/** Tells a supervisor to read its control file. */
export const CONTROL_SIGNAL = "SIGUSR2";

export interface Image {
  readonly path: string;
  readonly type: ImageType;
}

/** All that a supervisor needs. It holds secrets, so it travels by stdin. */
export interface Order
  extends Omit<LaunchSpec, "kind" | "place" | "profile">,
    Pick<HostProfile, "engine" | "command" | "user_mcp_servers"> {
  /** The launch's own folder in the host's state. */
  readonly folder: string;
  readonly cwd: string;
  readonly wrapper: readonly string[];
  readonly logins?: readonly Login[];
  /** The wrapper is Sluice's own sandbox, inside which an engine cannot build another. */
  readonly is_sandboxed: boolean;
  readonly env: Variables;
  readonly mark: string;
  readonly server: { readonly url: string; readonly workspace: string; readonly token: string };
  readonly tmux_socket: string;
  readonly progress_file: string | null;
  /** The session's running totals as the engine last reported them. */
  readonly meter: Usage;
  /** What a step of this agent may be assumed to cost, if an earlier turn has shown it. */
  readonly step_usd?: number;
  readonly prices: HostConfig["prices"];
  /** The attached images that go to the model with the prompt. */
  readonly images?: readonly Image[];
  readonly notices: readonly string[];
  /** Values that the transcript must not show. */
  readonly masked: readonly string[];
}

export interface Claim extends ProcessIdentity {
  readonly version: number;
}

/** What the host needs should the supervisor die. */
export interface Progress {
  readonly agent?: ProcessIdentity;
  readonly session_ref: string | null;
  /** The host reports this as the turn goes on. */
  readonly usage?: Usage;
  readonly meter?: Usage;
}

export type Control = Pick<Assignment, "stop" | "messages" | "budget_usd">;

export type Exit = Omit<LaunchResult, "kind" | "worktree"> & { meter: Usage; step_usd?: number };

export function launchFiles(folder: string) {
  return {
    claim: join(folder, "supervisor.json"),
    progress: join(folder, "progress.json"),
    control: join(folder, "control.json"),
    spool: join(folder, "spool.jsonl"),
    exit: join(folder, "exit.json"),
    /** Why the supervisor crashed, if it did. */
    log: join(folder, "supervisor.log"),
    /** The one part that a wrapped agent can read. */
    shared: join(folder, "shared"),
  };
}
