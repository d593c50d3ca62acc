import * as z from "zod";
import { text } from "../fields.ts";
import { Id } from "../ids.ts";
import { LIMITS } from "../limits.ts";
import { operation } from "../operation.ts";
import { CLIENT_ROLES, OPERATORS, PERSON_ROLES, WRITABLE_ROLES } from "../roles.ts";
import { Attachment, AttachmentIds } from "../views/attachments.ts";

const UPLOADERS = [...OPERATORS, ...CLIENT_ROLES, ...WRITABLE_ROLES] as const;
const Part = z
  .number()
  .int()
  .min(0)
  .describe(`From 0, in steps of ${LIMITS.attachment_part_bytes} bytes`);

export const createAttachment = operation({
  name: "create_attachment",
  summary: "Begin the upload of a file, for a prompt, a message or a reply.",
  roles: UPLOADERS,
  effect: "write",
  isPlumbing: true,
  input: z.strictObject({ name: text(LIMITS.path_chars), bytes: z.number().int().min(0) }),
  output: z.object({ attachment: Attachment }),
});

export const writeAttachment = operation({
  name: "write_attachment",
  summary: "Upload the next part of a file. Sending a part again changes nothing.",
  roles: UPLOADERS,
  effect: "write",
  isPlumbing: true,
  input: z.strictObject({
    attachment: Id,
    part: Part,
    data: z.string().regex(/^[A-Za-z0-9+/]*={0,2}$/, "must be base64"),
  }),
  output: z.object({ attachment: Attachment }),
});

export const readAttachment = operation({
  name: "read_attachment",
  summary: "Read one part of a file, as base64.",
  roles: [...PERSON_ROLES, "machine"],
  effect: "read",
  isPlumbing: true,
  input: z.strictObject({ attachment: Id, part: Part }),
  output: z.object({ attachment: Attachment, data: z.string() }),
});

export const addEvidence = operation({
  name: "add_evidence",
  summary: "Show uploaded files in your task's merge ask. Each replaces any of the same name.",
  roles: ["worker"],
  effect: "write",
  isPlumbing: true,
  input: z.strictObject({ attachments: AttachmentIds.min(1) }),
  output: z.object({ evidence: z.array(Attachment) }),
});
