import { countParts, refuseLargeFile } from "../../../contract/attachment-parts.ts";
import { DAY_MS } from "../../../contract/limits.ts";
import { type Attachment, ImageType } from "../../../contract/views/attachments.ts";
import { table } from "../../../storage/table.ts";
import {
  callerOf,
  checkLimit,
  notFound,
  readSettings,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";
import { safeFileName } from "./file-names.ts";

export interface Upload extends Attachment {
  /** How many have been stored. */
  readonly parts: number;
  /** The hash of the token that uploads it, which alone may use it. Null once it has been sent. */
  readonly uploader: string | null;
  readonly expires_at: number;
}

export const uploads = table<Upload, "id">("attachments", { key: ["id"] });

const UNSENT_KEPT_MS = DAY_MS;

/** How each format's first bytes read in base64. */
const SIGNATURES: Readonly<Record<ImageType, RegExp>> = {
  "image/png": /^iVBORw0KGg/,
  "image/jpeg": /^\/9j\//,
  "image/gif": /^R0lGOD[dl]h/,
  "image/webp": /^UklGR.{6}XRUJQ/,
};

function imageTypeOf(base64: string): ImageType | null {
  return ImageType.options.find((type) => SIGNATURES[type].test(base64)) ?? null;
}

export function beginUpload(tx: Tx, input: { name: string; bytes: number }): Upload {
  const name = safeFileName(input.name);
  refuseLargeFile(name, input.bytes);
  const uploader = callerOf(tx).token;
  const unsent = uploads.count(tx, "WHERE uploader = ? AND expires_at > ?", uploader, tx.now);
  checkLimit("unsent_attachments", unsent, "Files that are never sent are removed after a day.");
  return uploads.insert(tx, {
    id: tx.newId(),
    name,
    bytes: input.bytes,
    image_type: null,
    parts: 0,
    uploader,
    created_at: tx.now,
    expires_at: tx.now + UNSENT_KEPT_MS,
  });
}

/** Once the part has been stored. One that is sent again changes nothing. */
export function notePart(tx: Tx, upload: Upload, part: number, base64: string): Upload {
  if (part < upload.parts) return upload;
  const image_type = part === 0 ? imageTypeOf(base64) : upload.image_type;
  return uploads.update(tx, upload, { parts: part + 1, image_type });
}

export function findUpload(tx: Tx, id: string): Upload | undefined {
  const upload = uploads.get(tx, id);
  return upload && upload.expires_at > tx.now ? upload : undefined;
}

export function describeUpload({ id, name, bytes, image_type, created_at }: Upload): Attachment {
  return { id, name, bytes, image_type, created_at };
}

export function requireOwnUpload(tx: Tx, id: string): Upload {
  const upload = findUpload(tx, id);
  if (upload?.uploader === callerOf(tx).token) return upload;
  throw notFound(`You have no unsent file with the id ${id}. Attach the file again.`);
}

/** Takes the caller's uploads for sending. From here they are kept as long as a transcript is. */
export function claimUploads(tx: Tx, ids: readonly string[] = []): Upload[] {
  return [...new Set(ids)].map((id) => {
    const upload = requireOwnUpload(tx, id);
    if (upload.parts < countParts(upload.bytes))
      throw wrongState(`${upload.name} has not been uploaded to its end. Attach it again.`);
    const expires_at = upload.created_at + readSettings(tx).transcript_retention_days * DAY_MS;
    return uploads.update(tx, upload, { uploader: null, expires_at });
  });
}
