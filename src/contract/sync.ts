import * as z from "zod";
import { Id, Sha256 } from "./ids.ts";
import { JobResult, JobSpec, Problem } from "./jobs/index.ts";
import { SetAside } from "./jobs/repository.ts";
import { LIMITS } from "./limits.ts";
import { Usage } from "./usage.ts";

/** A host and its server speak the same protocol, or the host is refused. */
export const PROTOCOL = 5;

const SAME_PROTOCOL =
  "must be the server's: this host runs another version of Sluice. Install the server's version on this machine, and restart `sluice host`";

export const Grant = z.enum(["work", "review", "check", "merge"]);
export type Grant = z.infer<typeof Grant>;

const Name = z.string().min(1).max(LIMITS.name_chars);

export const Profile = z.object({
  name: Name,
  engine: z.string().max(40),
  /** Profiles with one account share a usage limit, across machines too. */
  account: Name,
  /** The profile that takes a task over at a usage limit. */
  fallback: Name.nullable(),
  /** A message can reach it in the middle of a turn. */
  steers: z.boolean(),
  /** The account's limit, as any of this host's workspaces met it. */
  limited_until: z.number().nullable(),
});
export type Profile = z.infer<typeof Profile>;

/** What a machine is and offers. It changes rarely, and is stored only when it does. */
export const MachineReport = z.object({
  version: z.string().max(40),
  os: z.string().max(40),
  labels: z.array(Name).max(LIMITS.list_entries),
  /** The first is the default. */
  profiles: z.array(Profile).max(LIMITS.list_entries),
  /** The launches that this workspace may run here: all slots, less those of other workspaces. */
  slots: z.number().int().min(0).max(LIMITS.jobs_per_sync),
  /** How many checks it can run at once before they slow each other down. */
  check_slots: z.number().int().min(0).default(1),
  isolation: z.enum(["cooperative", "isolated"]),
  /** Changes whenever a model that had no price might have one. */
  pricing: z.string().max(100).optional(),
  /** Why new tasks should wait: load or memory. Urgent and forced starts go anyway. */
  loaded: Problem.nullable(),
  /** Why no new task may start at all. */
  low_disk: Problem.nullable(),
  /** Why no agent and no check may run, but the sample's. */
  no_sandbox: Problem.optional(),
});
export type MachineReport = z.infer<typeof MachineReport>;

/** A job that the host holds. With neither `result` nor `error` it is waiting or running. */
export const HeldJob = z.object({
  id: Id,
  attempt: z.number().int(),
  /** The hash of a launch's token. The agent starts only after a sync has carried it. */
  token_hash: Sha256.optional(),
  /** What a running launch has used so far. */
  usage: Usage.optional(),
  result: JobResult.optional(),
  /** The job could not be done, through no fault of the commit: it is offered again later. */
  error: z.object({ message: Problem, retry_after_ms: z.number().min(0).optional() }).optional(),
  set_aside: z.array(SetAside).max(LIMITS.findings).optional(),
});
export type HeldJob = z.infer<typeof HeldJob>;

export const SyncRequest = z.object({
  protocol: z.literal(PROTOCOL, SAME_PROTOCOL),
  /** Rises with every sync of this link, across restarts. A late sync is ignored. */
  sequence: z.number().int().min(0),
  machine: MachineReport,
  /** The load average per core, for display. */
  load: z.number(),
  jobs: z.array(HeldJob).max(LIMITS.jobs_per_sync),
});
export type SyncRequest = z.infer<typeof SyncRequest>;

export const Assignment = z.object({
  id: Id,
  attempt: z.number().int(),
  /** Sent only while the host does not report holding this attempt. */
  spec: JobSpec.optional(),
  /** End the launch and report it `stopped`: at once, or when its current tool call returns. */
  stop: z.enum(["now", "after_step"]).optional(),
  /** Nothing is sure to need this check, so it runs only in room that no other wants. */
  is_spare: z.boolean().optional(),
  /** Replaces the launch's own `budget_usd`. */
  budget_usd: z.number().nullable().optional(),
  /** Messages for the running agent. They repeat in every reply; deliver each once. */
  messages: z.array(z.object({ id: z.number(), text: z.string() })).optional(),
});
export type Assignment = z.infer<typeof Assignment>;

export const SyncReply = z.object({
  /** The sync was late and changed nothing: ignore `jobs`, and sync again past `sequence`. */
  is_stale: z.boolean(),
  sequence: z.number().int(),
  /** Everything the host should hold. It stops what is missing here, and forgets its results. */
  jobs: z.array(Assignment),
  /** Sessions with a pending wakeup: the processes that their launches left may live on. */
  lingering: z.array(Id),
  /** How much longer a night runs. The host keeps its machine awake meanwhile. */
  night_left_ms: z.number().default(0),
});
export type SyncReply = z.infer<typeof SyncReply>;
