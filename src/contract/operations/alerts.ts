import * as z from "zod";
import { Done, IsNew, line, listOf, Name, Nothing } from "../fields.ts";
import { LIMITS } from "../limits.ts";
import { operation } from "../operation.ts";
import { PERSON_ROLES } from "../roles.ts";

const WebUrl = z.url({ protocol: /^https?$/ }).max(LIMITS.path_chars);
const Topic = z.enum(["ask", "base_red", "logged_out", "bound", "outside_merge", "digest"]);

const Topics = listOf(Topic).min(1);
const Secret = line(200)
  .regex(/^[!-~]+$/, "must be printable ASCII")
  .describe("A webhook's signing key, or ntfy's access token");

const Channel = z.object({
  name: z.string(),
  kind: z.enum(["ntfy", "slack", "webhook"]),
  /** Only the origin: the rest of the address is usually a secret. */
  origin: z.string(),
  topics: z.array(Topic),
  dashboard_url: z.string(),
  has_secret: z.boolean(),
  waiting: z.number(),
  last_error: z.string().nullable(),
  last_sent_at: z.number().nullable(),
});

export const setAlertChannel = operation({
  name: "set_alert_channel",
  summary: "Send alerts to ntfy, Slack or a signed webhook. The same name replaces a channel.",
  roles: ["owner"],
  personRoles: PERSON_ROLES,
  rights: { administer: ["owner"] },
  effect: "write",
  input: z.strictObject({
    name: Name,
    kind: Channel.shape.kind,
    url: WebUrl,
    secret: Secret.optional(),
    topics: Topics.optional(),
    dashboard_url: WebUrl.optional().describe("Where links lead; default: this call's address"),
    is_new: IsNew,
  }),
  output: z.object({ channel: Channel }),
});

export const updateAlertChannel = operation({
  name: "update_alert_channel",
  summary: "Change what is given of an alert channel, and leave the rest.",
  roles: ["owner"],
  personRoles: PERSON_ROLES,
  rights: { administer: ["owner"] },
  effect: "write",
  input: z.strictObject({
    name: Name,
    url: WebUrl.optional(),
    secret: Secret.nullable().optional().describe("Null removes it"),
    topics: Topics.optional(),
    dashboard_url: WebUrl.optional().describe("Where links lead"),
  }),
  output: z.object({ channel: Channel }),
});

export const listAlertChannels = operation({
  name: "list_alert_channels",
  summary: "List where alerts go, and whether they arrive.",
  roles: ["owner"],
  personRoles: PERSON_ROLES,
  rights: { administer: ["owner"] },
  effect: "read",
  input: Nothing,
  output: z.object({ channels: z.array(Channel) }),
});

export const testAlertChannel = operation({
  name: "test_alert_channel",
  summary: "Send a channel a test alert.",
  roles: ["owner"],
  personRoles: PERSON_ROLES,
  rights: { administer: ["owner"] },
  effect: "write",
  input: z.strictObject({ name: Name }),
  output: Done,
});

export const removeAlertChannel = operation({
  name: "remove_alert_channel",
  summary: "Stop sending alerts to a channel.",
  roles: ["owner"],
  personRoles: PERSON_ROLES,
  rights: { administer: ["owner"] },
  effect: "destructive",
  input: z.strictObject({ name: Name }),
  output: Done,
});
