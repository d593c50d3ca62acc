import { availableParallelism } from "node:os";
import * as z from "zod";
import { Name } from "../../contract/fields.ts";
import { plainIssue } from "../../contract/issues.ts";
import { LIMITS } from "../../contract/limits.ts";
import { SAMPLE_PROFILE } from "../../contract/sample.ts";
import { messageOf } from "../../contract/words.ts";
import { readText } from "../disk/files.ts";
import { findProgram } from "../processes/find-program.ts";
import { HostError } from "../wording/host-error.ts";
import { hostPaths } from "./paths.ts";

const ProfileName = Name.regex(/^[^/\s]+$/, "must hold no slash and no space");
const Variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable");

const ProfileEntry = z.strictObject({
  engine: z.enum(["claude", "codex", "acp", "command"]),
  command: z.string().trim().min(1).optional(),
  env: z
    .union([z.array(z.string().regex(/^[A-Za-z_]\w*\*?$/)), z.record(Variable, z.string())], {
      error: "must be a list of variables' names, or an object of names and text values",
    })
    .default([]),
  model: z.string().min(1).optional(),
  account: Name.optional(),
  fallback: ProfileName.optional(),
  user_mcp_servers: z.boolean().default(false),
  login: z.array(z.string().min(1)).default([]),
});

/** Dollars for a million tokens. */
const Price = z.strictObject({
  input: z.number().min(0),
  cached_input: z.number().min(0).optional(),
  output: z.number().min(0),
});

const ConfigFile = z.strictObject({
  slots: z.int().min(0).max(LIMITS.jobs_per_sync).optional(),
  max_load: z.number().positive().default(1.5),
  min_free_disk_mb: z.number().min(0).default(1_000),
  max_cache_mb: z.number().min(0).default(20_000),
  keep_awake: z.boolean().default(true),
  labels: z.array(Name).max(LIMITS.list_entries).default([]),
  repositories: z.array(z.string().min(1)).optional(),
  wrapper: z
    .union([z.literal(["none", "bubblewrap"]), z.array(z.string()).min(1)], {
      error: 'must be "none", "bubblewrap", or a list of a program and its arguments',
    })
    .optional(),
  expose: z.array(z.string().min(1)).default([]),
  prices: z.record(z.string(), Price).default({}),
  default_profile: ProfileName.optional(),
  profiles: z.record(ProfileName, ProfileEntry).default({}),
});

export type Engine = z.infer<typeof ProfileEntry>["engine"];
export type HostProfile = z.infer<typeof ProfileEntry> & { readonly name: string };
export type HostConfig = Omit<z.infer<typeof ConfigFile>, "profiles"> & {
  readonly slots: number;
  /** The most checks that may be running when a spare one starts. */
  readonly check_slots: number;
  /** The first is the default. */
  readonly profiles: readonly HostProfile[];
  readonly isolation: "cooperative" | "isolated";
};

/** Reads `host.json`, which is optional, and adds the agents that are installed. */
export function loadHostConfig(home: string): HostConfig {
  const path = hostPaths(home).config;
  const invalid = (problem: string) =>
    new HostError(
      `${path} is not valid: ${problem}. Correct it, or remove it to use the defaults.`,
    );

  let json: unknown;
  try {
    json = JSON.parse(readText(path)?.trim() || "{}");
  } catch (error) {
    throw invalid(messageOf(error));
  }
  const parsed = ConfigFile.safeParse(json, { error: plainIssue });
  if (!parsed.success) throw invalid(parsed.error.issues.map(describeIssue).join("; "));

  const file = parsed.data;
  const rank = ({ name }: HostProfile) =>
    Number(name === SAMPLE_PROFILE) - 2 * Number(name === file.default_profile);
  const profiles = Object.entries({ ...installedAgents(), ...file.profiles })
    .map(([name, entry]) => ({ ...entry, name }))
    .toSorted((a, b) => rank(a) - rank(b));
  const problem = findProblem(profiles, file.default_profile);
  if (problem) throw invalid(problem);
  const slots = file.slots ?? defaultSlots();
  // Agents mostly wait for their model, so by default there are more slots than cores.
  const check_slots = file.slots ?? Math.min(slots, availableParallelism());
  return {
    ...file,
    slots,
    check_slots,
    profiles,
    isolation: file.wrapper === "none" ? "cooperative" : "isolated",
  };
}

/** Without a `command`, a profile runs the program that is named after its engine. */
export function isRunnable(profile: HostProfile): boolean {
  return profile.command !== undefined || findProgram(profile.engine) !== undefined;
}

function defaultSlots(): number {
  return Math.min(8, Math.max(4, availableParallelism()));
}

function installedAgents(): Record<string, z.infer<typeof ProfileEntry>> {
  const engines = ["claude", "codex"].filter((engine) => findProgram(engine) !== undefined);
  return Object.fromEntries(engines.map((engine) => [engine, ProfileEntry.parse({ engine })]));
}

function describeIssue({ path, message }: z.core.$ZodIssue): string {
  return path.length === 0 ? message : `${path.join(".")}: ${message}`;
}

function findProblem(profiles: readonly HostProfile[], defaultName?: string): string | undefined {
  const names = profiles.map(({ name }) => name);
  const isUnknown = (name?: string) => name !== undefined && !names.includes(name);
  const known = `the profiles are: ${names.join(", ") || "none"}`;
  if (names.length > LIMITS.list_entries) return `it has over ${LIMITS.list_entries} profiles`;
  if (isUnknown(defaultName)) return `default_profile names "${defaultName}", but ${known}`;

  for (const { name, engine, command, fallback } of profiles) {
    if (command === undefined && (engine === "command" || engine === "acp")) {
      return `profiles.${name} needs a "command", since its engine is "${engine}"`;
    }
    if (fallback === name) return `profiles.${name} is its own fallback`;
    if (isUnknown(fallback)) return `profiles.${name}.fallback names "${fallback}", but ${known}`;
  }
  return undefined;
}
