// A file is stored as a transcript of its own, with an item for each part. So it is backed up,
// restored and erased by the code that does so for transcripts.
import { countParts, refuseLargeFile } from "../../contract/attachment-parts.ts";
import { DAY_MS, LIMITS } from "../../contract/limits.ts";
import * as operations from "../../contract/operations/index.ts";
import { ImageType } from "../../contract/views/attachments.ts";
import {
  addEvidence,
  attached,
  claimUploads,
  describeUpload,
  findUpload,
  holderOf,
  listEvidence,
  requireOwnUpload,
  safeFileName,
  sessions,
  type Upload,
  uploads,
} from "../core/sessions/index.ts";
import { ownSessionTarget } from "../core/work/index.ts";
import {
  callerOf,
  checkLimit,
  errandHandler,
  handler,
  invalid,
  notFound,
  readSettings,
  type Target,
  type Tx,
  wholeWorkspace,
} from "../kernel/index.ts";

const UNSENT_KEPT_MS = DAY_MS;
const GONE = "There is no such attachment. Files are kept only as long as transcripts are.";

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

const create = handler(operations.createAttachment, {
  target: wholeWorkspace,
  run(tx, _, input) {
    const name = safeFileName(input.name);
    refuseLargeFile(name, input.bytes);
    const uploader = callerOf(tx).token;
    const unsent = uploads.count(tx, "WHERE uploader = ? AND expires_at > ?", uploader, tx.now);
    checkLimit("unsent_attachments", unsent, "Files that are never sent are removed after a day.");
    const upload = uploads.insert(tx, {
      id: tx.newId(),
      name,
      bytes: input.bytes,
      image_type: null,
      parts: 0,
      uploader,
      created_at: tx.now,
      expires_at: tx.now + UNSENT_KEPT_MS,
    });
    return { attachment: describeUpload(upload) };
  },
});

function checkPart({ name, bytes, parts }: Upload, part: number, data: string): void {
  if (part >= countParts(bytes)) throw invalid(`${name} ends with part ${countParts(bytes) - 1}.`);
  if (part > parts) throw invalid(`Send the parts of ${name} in order. The next is ${parts}.`);
  const size = LIMITS.attachment_part_bytes;
  const wanted = Math.min(size, bytes - part * size);
  const padding = data.slice(-2).split("=").length - 1;
  if (data.length % 4 !== 0 || (data.length / 4) * 3 - padding !== wanted)
    throw invalid(`Part ${part} of ${name} must hold ${wanted} bytes, as padded base64.`);
}

const write = errandHandler(operations.writeAttachment, {
  target: (tx, { attachment }) => ({ value: requireOwnUpload(tx, attachment) }),
  errand(tx, upload, { part, data }) {
    checkPart(upload, part, data);
    return {
      kind: "write_transcript" as const,
      session: upload.id,
      items: [{ id: part + 1, kind: "output" as const, at: tx.now, text: data, launch: "" }],
      keep_ms: readSettings(tx).transcript_retention_days * DAY_MS,
    };
  },
  run(tx, upload, { part, data }) {
    if (part < upload.parts) return { attachment: describeUpload(upload) };
    const image_type = part === 0 ? imageTypeOf(data) : upload.image_type;
    return {
      attachment: describeUpload(uploads.update(tx, upload, { parts: part + 1, image_type })),
    };
  },
});

/** A file belongs to where it was sent. A machine may read only those of a turn that it runs. */
function readableTarget(tx: Tx, { attachment }: { attachment: string }): Target<Upload> {
  const { token, role, machine = "" } = callerOf(tx);
  const value = findUpload(tx, attachment);
  if (value?.uploader === token) return { value };

  const sent = attached.list(tx, "WHERE attachment = ?", attachment);
  const session =
    role === "machine"
      ? sessions
          .list(tx, "WHERE launch IS NOT NULL AND machine = ?", machine)
          .find((running) => sent.some(({ holder }) => holder === holderOf(running)))
      : sent[0] && sessions.get(tx, sent[0].session);
  if (!value || !session) throw notFound(GONE);
  return { value, project: session.project, task: session.task, session: session.id };
}

const read = errandHandler(operations.readAttachment, {
  target: readableTarget,
  errand(_tx, { id, name, parts }, { part }) {
    if (part >= parts) throw notFound(`${name} has no part ${part}.`);
    return { kind: "read_transcript" as const, session: id, from: part + 1, to: part + 1 };
  },
  run(_tx, upload, _input, [item]) {
    if (!item) throw notFound(GONE);
    return { attachment: describeUpload(upload), data: item.text };
  },
});

const showEvidence = handler(operations.addEvidence, {
  target: (tx) => ownSessionTarget(tx, {}),
  run(tx, session, { attachments }) {
    addEvidence(tx, session, claimUploads(tx, attachments));
    return { evidence: listEvidence(tx, holderOf(session)) };
  },
});

export const attachmentHandlers = [create, write, read, showEvidence];
