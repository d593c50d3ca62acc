import * as z from "zod";
import { Id } from "../ids.ts";
import { LIMITS } from "../limits.ts";

/** The formats that models read, and that a browser shows without running anything. */
export const ImageType = z.enum(["image/png", "image/jpeg", "image/gif", "image/webp"]);
export type ImageType = z.infer<typeof ImageType>;

export const Attachment = z.object({
  id: Id,
  name: z.string(),
  bytes: z.number(),
  /** Read from its first bytes, never from its name. */
  image_type: ImageType.nullable(),
  created_at: z.number(),
});
export type Attachment = z.infer<typeof Attachment>;

export const AttachmentIds = z
  .array(Id)
  .max(LIMITS.attachments_per_message, `must be at most ${LIMITS.attachments_per_message} files`)
  .describe("Ids of files that you uploaded with create_attachment");
