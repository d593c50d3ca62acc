import * as z from "zod";
import { Glob, line, listOf, Model, Name, text } from "../fields.ts";
import { Hold } from "../holds.ts";
import { BranchRules, Forge, MergeMethod } from "../jobs/index.ts";
import { LIMITS } from "../limits.ts";

const Command = text(LIMITS.command_chars);
const Minutes = z.number().min(0.01).max(10_080);

export const Tier = z.enum(["production", "fast"]);

export const ForgeInput = z.strictObject({
  kind: Forge.shape.kind,
  url: z
    .url({ protocol: /^https?$/ })
    .max(LIMITS.path_chars)
    .optional(),
  repo: line(200)
    .regex(/^[\w.-]+\/[\w.-]+$/, "must be owner/name")
    .optional(),
  token_env: line(100)
    .regex(/^[A-Za-z_]\w*$/, "must be a variable's name, not a token")
    .optional(),
});

/** What the owner may change. Gate policy lives here, never in the commit being judged. */
export const ProjectPolicy = z.strictObject({
  forge: ForgeInput.nullable(),
  checkout: line(LIMITS.path_chars)
    .nullable()
    .describe("Your own clone: `copy` reads it, and git is configured as it is there"),
  setup: Command.nullable().describe("Shell command that prepares a fresh checkout"),
  check: Command.nullable().describe("Shell command that must pass before a merge"),
  copy: listOf(Glob).describe("Ignored files to copy into each checkout"),
  model: Model.nullable(),
  review: z.boolean(),
  merge: z.enum(["manual", "auto"]).describe("`auto` arms every task"),
  method: MergeMethod,
  tier: Tier,
  protected: listOf(Glob).describe("More files that only the owner may approve"),
  merge_approvals: z.boolean().describe("False switches the protected gate off"),
  forbid_attribution: z.boolean().describe("Fail commits and pull requests that credit an AI"),
  required_checks: listOf(line(300)).describe("Forge checks that must report"),
  settle_seconds: z.number().min(0).max(3_600).describe("Quiet time when none is required"),
  ci_on_landing_branch: z.boolean().describe("The forge's CI runs on sluice/land/* branches"),
  rerun_flaky: z.boolean().describe("Rerun a failed forge check once"),
  repair_base: z.boolean().describe("Start the repair of a red base without asking"),
  checkpoints: z.boolean().describe("Push unfinished work once a second machine is linked"),
  runs_on: Name.nullable().describe("A machine's name or label, `mac` or `any`"),
  move_after_minutes: Minutes.nullable().describe("Move work off a machine that is silent so long"),
  watch_seconds: z.number().min(0.1).max(3_600),
  launch_timeout_minutes: Minutes,
  stall_minutes: Minutes,
  setup_timeout_minutes: Minutes,
  check_timeout_minutes: Minutes,
  has_e2e: z.boolean().describe("Auto-loop adds an [E2E] item after each user-visible one"),
  finalization_prompt: text(LIMITS.message_chars).nullable(),
});
export type ProjectPolicy = z.infer<typeof ProjectPolicy>;

export const Project = z.object({
  id: z.string(),
  name: z.string(),
  repo: z.string(),
  /** The machine whose paths `repo` and `checkout` are. */
  machine: z.string().nullable(),
  /** Null until a host has found it. */
  base: z.string().nullable(),
  is_verified: z.boolean(),
  protection: z.enum(["cooperative", "isolated", "enforced"]),
  rules: BranchRules.nullable(),
  holds: z.array(Hold),
  ...ProjectPolicy.shape,
});
export type Project = z.infer<typeof Project>;
