import * as z from "zod";
import { listOf, Name, Nothing, ProjectRef, Reference } from "../fields.ts";
import { Id } from "../ids.ts";
import { UsageWindow } from "../jobs/index.ts";
import { LIMITS } from "../limits.ts";
import { operation } from "../operation.ts";
import { CONTRIBUTORS, OBSERVERS } from "../roles.ts";
import { Grant, SyncReply, SyncRequest } from "../sync.ts";
import { TranscriptEntry } from "../transcript.ts";
import { LinkCode, Machine } from "../views/machines.ts";

const MachineRef = Reference.describe("A machine's name or id");

export const createLinkCode = operation({
  name: "create_link_code",
  summary:
    "Make a code for `sluice link`. It works once, within 15 minutes. An `ephemeral` code lets any number of short-lived hosts join until it expires.",
  roles: ["owner"],
  effect: "write",
  hasSecret: true,
  input: z.strictObject({
    grants: listOf(Grant).min(1).optional(),
    projects: listOf(ProjectRef).min(1).optional(),
    labels: listOf(Name).optional(),
    ephemeral: z.boolean().optional(),
    name: Name.optional().describe("Names the code in lists and metrics"),
    expires_in_days: z
      .number()
      .positive()
      .max(365)
      .optional()
      .describe("For an ephemeral code. Default: 30"),
  }),
  output: z.object({
    id: z.string(),
    code: z.string(),
    is_ephemeral: z.boolean(),
    expires_at: z.number(),
  }),
});

export const listLinkCodes = operation({
  name: "list_link_codes",
  summary: "List the link codes that still work. The codes themselves are never shown again.",
  roles: ["owner"],
  effect: "read",
  input: Nothing,
  output: z.object({ codes: z.array(LinkCode) }),
});

export const revokeLinkCode = operation({
  name: "revoke_link_code",
  summary: "End a link code, and unlink at once every ephemeral machine that joined with it.",
  roles: ["owner"],
  effect: "destructive",
  input: z.strictObject({ link_code: Reference.describe("A link code's name or id") }),
  output: z.object({ unlinked: z.array(z.string()) }),
});

export const linkMachine = operation({
  name: "link_machine",
  summary: "Exchange a link code for a machine's token. A name that is taken gets a number.",
  roles: ["link"],
  effect: "write",
  hasSecret: true,
  isPlumbing: true,
  input: z.object({ name: Name, is_local: z.boolean().optional() }),
  output: z.object({ machine: Machine, token: z.string() }),
});

export const syncMachine = operation({
  name: "sync_machine",
  summary: "Report everything this host holds, and learn everything it should hold.",
  roles: ["machine"],
  effect: "write",
  isPlumbing: true,
  input: SyncRequest,
  output: SyncReply,
});

export const leaveWorkspace = operation({
  name: "leave_workspace",
  summary:
    "Ask whether this host may exit, and repeat that until it may. An ephemeral machine hands its work over, and is then unlinked.",
  roles: ["machine"],
  effect: "write",
  isPlumbing: true,
  input: z.object({ only_if_idle: z.boolean() }),
  output: z.object({
    state: z.enum(["needed", "leaving", "left"]),
    /** Work that could not be pushed, each with the cause. */
    unpublished: z.array(z.string()),
  }),
});

export const appendTranscript = operation({
  name: "append_transcript",
  summary: "Add entries to the transcript of a launch of this machine. A resend is harmless.",
  roles: ["machine"],
  effect: "write",
  isPlumbing: true,
  input: z.object({
    launch: Id,
    /** How many entries of this launch come before these. */
    offset: z.number().int().min(0),
    entries: z.array(TranscriptEntry).max(LIMITS.transcript_upload_items),
  }),
  /** The wait is short while someone is watching. */
  output: z.object({ next_upload_ms: z.number() }),
});

export const listMachines = operation({
  name: "list_machines",
  summary: "List the linked machines, with their slots, load and agent profiles.",
  roles: OBSERVERS,
  effect: "read",
  input: Nothing,
  output: z.object({ machines: z.array(Machine) }),
});

export const updateMachine = operation({
  name: "update_machine",
  summary:
    "Change a machine's labels or grants, or drain it: it finishes its tasks and takes no more.",
  roles: ["owner"],
  effect: "write",
  input: z.strictObject({
    machine: MachineRef,
    is_draining: z.boolean().optional(),
    labels: listOf(Name).optional(),
    grants: listOf(Grant).optional(),
  }),
  output: z.object({ machine: Machine }),
});

export const revokeMachine = operation({
  name: "revoke_machine",
  summary: "Unlink a machine at once. Its tasks go on elsewhere from their last checkpoints.",
  roles: ["owner"],
  effect: "destructive",
  input: z.strictObject({ machine: MachineRef }),
  output: z.object({ machine: Machine }),
});

export const resumeProfile = operation({
  name: "resume_profile",
  summary: "Try an agent profile again now, after logging it in or raising its limit.",
  roles: CONTRIBUTORS,
  effect: "write",
  input: z.strictObject({ machine: MachineRef, profile: Name }),
  output: z.object({ machine: Machine }),
});

export const listAccounts = operation({
  name: "list_accounts",
  summary: "Show each agent account's usage windows, as its engine last reported them.",
  roles: OBSERVERS,
  effect: "read",
  input: Nothing,
  output: z.object({
    accounts: z.array(
      z.object({
        account: z.string(),
        windows: z.array(UsageWindow),
        limited_until: z.number().nullable(),
        sampled_at: z.number(),
      }),
    ),
  }),
});
