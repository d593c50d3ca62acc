import { HostError } from "./host-error.ts";

export { HostError } from "./host-error.ts";

export interface HostOptions {
  readonly home: string;
  /** The path of dist/sluice.js. The supervisor is supervisor.js beside it. */
  readonly sluiceProgram: string;
  readonly log: (line: string) => void;
}
export interface RunningHost {
  stop(): Promise<void>;
  runningAgents(): { name: string; role: string; profile: string }[];
}
export interface StoredLink {
  readonly url: string;
  readonly workspace: string;
  readonly machine: string;
  readonly name: string;
  readonly token: string;
  readonly is_local: boolean;
}
export interface HostProfile {
  readonly name: string;
  readonly engine: "claude" | "codex" | "acp" | "command";
}
export interface HostConfig {
  readonly slots: number;
  readonly profiles: readonly HostProfile[];
  readonly isolation: "cooperative" | "isolated";
}
export interface Finding {
  readonly subject: string;
  readonly state: "ok" | "warning" | "problem";
  readonly detail: string;
  readonly fix: string | null;
}
export interface Trial {
  readonly passed: boolean;
  readonly step: "setup" | "check";
  readonly timed_out: boolean;
  readonly log: string;
  readonly duration_ms: number;
}
export interface Garbage {
  readonly removed: { path: string; bytes: number }[];
  readonly kept: { path: string; reason: string }[];
}
type Forge = { kind: "github" | "gitea"; url?: string; repo?: string; token_env?: string };

const unbuilt = (): never => {
  throw new HostError("The host is not built yet.");
};
export const startHost: (options: HostOptions) => Promise<RunningHost> = unbuilt;
export const linkMachine: (options: {
  home: string;
  url: string;
  code: string;
  name?: string;
  isLocal?: boolean;
  allowHttp?: boolean;
}) => Promise<StoredLink> = unbuilt;
export const listLinks: (home: string) => StoredLink[] = unbuilt;
export const saveLink: (home: string, link: StoredLink) => void = unbuilt;
export const loadHostConfig: (home: string) => HostConfig = unbuilt;
export const examineMachine: (home: string) => Promise<Finding[]> = unbuilt;
export const examineRepository: (options: {
  home: string;
  repo: string;
  base: string;
  forge?: Forge | null;
}) => Promise<Finding[]> = unbuilt;
export const tryOnBase: (options: {
  home: string;
  repo: string;
  base: string;
  checkout: string | null;
  copy: string[];
  setup: string | null;
  check: string | null;
  onStep?: (step: "setup" | "check") => void;
  signal?: AbortSignal;
}) => Promise<Trial> = unbuilt;
export const collectGarbage: (options: { home: string; dryRun?: boolean }) => Promise<Garbage> =
  unbuilt;
export const terminalOf: (
  home: string,
  session: string,
) => { program: string; args: string[] } | null = unbuilt;
