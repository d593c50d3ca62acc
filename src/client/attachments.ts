import { countParts, refuseLargeFile } from "../contract/attachment-parts.ts";
import { LIMITS } from "../contract/limits.ts";
import type { Attachment } from "../contract/views/attachments.ts";
import type { Client } from "./index.ts";

/** A function takes only so many arguments. */
const SPREAD_BYTES = 8_192;

function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let start = 0; start < bytes.length; start += SPREAD_BYTES)
    binary += String.fromCharCode(...bytes.subarray(start, start + SPREAD_BYTES));
  return btoa(binary);
}

/** Uploads a file. Its id then goes in the `attachments` of a prompt, a message or a reply. */
export async function uploadAttachment(
  { call }: Pick<Client, "call">,
  name: string,
  file: Blob,
): Promise<Attachment> {
  refuseLargeFile(name, file.size);
  let { attachment } = await call("create_attachment", { name, bytes: file.size });
  for (let part = 0; part < countParts(file.size); part++) {
    const start = part * LIMITS.attachment_part_bytes;
    const bytes = await file.slice(start, start + LIMITS.attachment_part_bytes).arrayBuffer();
    const input = { attachment: attachment.id, part, data: toBase64(new Uint8Array(bytes)) };
    ({ attachment } = await call("write_attachment", input, { idempotencyKey: null }));
  }
  return attachment;
}
