import { statfsSync } from "node:fs";
import { freemem, totalmem } from "node:os";
import type { MachineReport } from "../../contract/sync.ts";
import { type HostConfig, type HostProfile, isRunnable } from "../home/config.ts";
import type { HostPaths } from "../home/paths.ts";
import type { JobContext } from "../jobs/context.ts";
import { platform } from "../platform/index.ts";
import { digestOf } from "../wording/text.ts";
import { loadPerCore } from "./load.ts";

const LEAST_FREE_MEMORY = 0.1;

export function accountOf(profile: HostProfile): string {
  const isLogin = profile.engine === "claude" || profile.engine === "codex";
  return profile.account ?? (isLogin ? profile.engine : profile.name);
}

/** The reasons hold no changing figure, since the workspace stores every report that differs. */
export function describeMachine(
  {
    paths,
    config,
    sandbox,
    version,
  }: Pick<JobContext, "paths" | "config" | "sandbox"> & { version: string },
  { slots, limitedUntil }: { slots: number; limitedUntil: ReadonlyMap<string, number> },
): MachineReport {
  const profiles = config.profiles.filter(isRunnable).map((profile) => {
    const until = limitedUntil.get(accountOf(profile)) ?? 0;
    return {
      name: profile.name,
      engine: profile.engine,
      account: accountOf(profile),
      fallback: profile.fallback ?? null,
      steers: profile.engine === "claude" || profile.engine === "codex",
      limited_until: until > Date.now() ? until : null,
    };
  });
  return {
    version,
    os: process.platform,
    labels: config.labels,
    profiles,

    slots,
    check_slots: config.check_slots,
    isolation: config.isolation,
    pricing: digestOf([version, config.prices, config.profiles.map(({ model }) => model)]),
    loaded: findOverload(config),
    low_disk: findLowDisk(paths, config),
    no_sandbox: sandbox.problem ?? undefined,
  };
}

function findOverload({ max_load }: HostConfig): string | null {
  if (loadPerCore() > max_load) return `Its load is above ${max_load} per core (max_load).`;
  const isShort = platform.knowsFreeMemory && freemem() / totalmem() < LEAST_FREE_MEMORY;
  return isShort ? "Less than a tenth of its memory is free." : null;
}

export function findLowDisk(paths: HostPaths, { min_free_disk_mb }: HostConfig): string | null {
  const { bavail, bsize } = statfsSync(paths.home);
  if ((bavail * bsize) / 1e6 >= min_free_disk_mb) return null;
  return `Its disk has less than ${min_free_disk_mb} MB free. Free some space; \`sluice gc\` may help.`;
}
