import * as z from "zod";
import { Hold } from "../holds.ts";
import { Grant } from "../sync.ts";

export const Machine = z.object({
  id: z.string(),
  name: z.string(),
  state: z.enum(["reachable", "unreachable", "revoked"]),
  is_local: z.boolean(),
  is_draining: z.boolean(),
  /** It joined with an ephemeral code, and leaves the list by itself. */
  is_ephemeral: z.boolean(),
  grants: z.array(Grant),
  /** The projects that it may serve; null for all. */
  projects: z.array(z.string()).nullable(),
  labels: z.array(z.string()),
  os: z.string().nullable(),
  version: z.string().nullable(),
  isolation: z.enum(["cooperative", "isolated"]),
  slots: z.number(),
  running: z.number(),
  load: z.number(),
  profiles: z.array(
    z.object({ name: z.string(), engine: z.string(), account: z.string(), holds: z.array(Hold) }),
  ),
  holds: z.array(Hold),
  last_seen_at: z.number().nullable(),
});
export type Machine = z.infer<typeof Machine>;

export const LinkCode = z.object({
  id: z.string(),
  name: z.string(),
  is_ephemeral: z.boolean(),
  grants: z.array(Grant),
  /** The projects that its machines may serve; null for all. */
  projects: z.array(z.string()).nullable(),
  labels: z.array(z.string()),
  /** How many ephemeral machines are linked by it now. */
  machines: z.number(),
  created_at: z.number(),
  expires_at: z.number().nullable(),
});
export type LinkCode = z.infer<typeof LinkCode>;
