import * as z from "zod";

/** From the most rights to the fewest. */
export const PERSON_ROLES = ["owner", "maintainer", "member", "viewer"] as const;
export type PersonRole = (typeof PERSON_ROLES)[number];

/** The people who may change things. */
export const CONTRIBUTORS = ["owner", "maintainer", "member"] as const;

/** Outside MCP clients. They are models: only a trusted one may approve or change gate policy. */
export const CLIENT_ROLES = ["client", "trusted_client"] as const;

export const LEAD_ROLES = ["lead", "tech_lead"] as const;

/** Launches that may change files, the checklist, memory and wakeups. */
export const WRITABLE_ROLES = ["worker", "chat"] as const;

export const RESTRICTED_ROLES = [
  "planner",
  "reviewer",
  "reader",
  "handoff",
  "final_reviewer",
] as const;

export const LAUNCH_ROLES = [...WRITABLE_ROLES, ...RESTRICTED_ROLES, ...LEAD_ROLES] as const;
export type LaunchRole = (typeof LAUNCH_ROLES)[number];

/** `link` is a one-time link code, and `sign_in` a one-time sign-in link. */
export const Role = z.enum([
  ...PERSON_ROLES,
  ...CLIENT_ROLES,
  ...LAUNCH_ROLES,
  "machine",
  "link",
  "sign_in",
]);
export type Role = z.infer<typeof Role>;

export function isAmong<Member extends Role>(roles: readonly Member[], role: Role): role is Member {
  return roles.some((member) => member === role);
}

/** Whether someone with the role `holder` may have a token with this one. */
export function isWithin(holder: Role, role: Role): boolean {
  const needed = isAmong(PERSON_ROLES, role) ? role : role === "client" ? "member" : "owner";
  const rankOf = (each: Role) => PERSON_ROLES.findIndex((known) => known === each);
  return rankOf(needed) >= rankOf(holder);
}

/** Those who run the work. */
export const OPERATORS = [...CONTRIBUTORS, ...LEAD_ROLES] as const;

/** Those who see the whole workspace. */
export const OBSERVERS = [...PERSON_ROLES, ...LEAD_ROLES] as const;

/** Those who may set the course of the whole workspace. */
export const DIRECTORS = ["owner", "tech_lead"] as const;

/** Those who may ask for a merge. */
export const MERGERS = ["owner", "maintainer", "tech_lead"] as const;

/** What an operation may let some of its callers do, and not others. */
export const Right = z.enum([
  /** Change what the owner has set, or what waits for the owner. */
  "overrule",
  /** Act at once, where others must have the owner's word. */
  "act_unasked",
  /** Start a task without saying whether it needs a plan step, and why. */
  "skip_plan_reason",
  /** Ask the owner to merge a commit. */
  "ask_to_merge",
  /** Ask more than once in a turn. */
  "ask_again",
  /** Hand a host's variables to a project's commands. */
  "pass_variables",
  /** Start a task from unpublished work in the owner's own checkout. */
  "use_checkout",
  /** Manage what is not their own, and what belongs to the whole workspace. */
  "administer",
]);
export type Right = z.infer<typeof Right>;

/** Those whom an operation that `isBoundToArea` keeps to their area. */
export const AREA_ROLES = ["lead"] as const;
