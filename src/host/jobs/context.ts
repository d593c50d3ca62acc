import { createHash } from "node:crypto";
import { SetAside } from "../../contract/jobs/index.ts";
import { realPathOf } from "../disk/files.ts";
import type { Ports } from "../environment/ports.ts";
import type { Sandbox } from "../environment/view.ts";
import type { HostConfig } from "../home/config.ts";
import type { HostPaths } from "../home/paths.ts";

/** What a job may use of its host. */
export interface JobContext {
  readonly paths: HostPaths;
  readonly config: HostConfig;
  readonly sandbox: Sandbox;
  readonly sluiceProgram: string;
  readonly ports: Ports;
  /** Unique to this attempt of this job. */
  readonly key: string;
  /** An earlier attempt may still be at work on another machine. */
  readonly isRetry: boolean;
  /** Aborts when the job is withdrawn or the host stops. */
  readonly signal: AbortSignal;
  /** After a silence as long as a sleep, asks the workspace whether the job is still wanted. */
  confirm(): Promise<void>;
  /** What the job has put under a ref. It is reported with the job, however that ends. */
  readonly setAside: SetAside[];
  /** For work that the result need not wait for. */
  afterwards(work: Promise<unknown>): void;
}

/** Marks the processes of one job; with no key, it matches those of all this host's jobs. */
export function jobMark(paths: HostPaths, key?: string): string {
  return `${homeMark(paths)}/job/${key === undefined ? "" : `${key}/`}`;
}

/** Marks a launch's agent and what it starts. These outlive the host, unlike a job's. */
export function agentMark(paths: HostPaths, key: string): string {
  return `${homeMark(paths)}/agent/${key}/`;
}

/** The same however the home is spelled, so that the next host finds what this one started. */
export function homeMark(paths: HostPaths): string {
  return createHash("sha256").update(realPathOf(paths.home)).digest("hex").slice(0, 12);
}

/** What it takes to run a command in an environment. */
export type HostContext = Pick<JobContext, "paths" | "config" | "sandbox" | "sluiceProgram">;
