// A file is stored as a transcript of its own, with an item for each part. So it is backed up,
// restored and erased by the code that does so for transcripts.
import { countParts } from "../../contract/attachment-parts.ts";
import { DAY_MS, LIMITS } from "../../contract/limits.ts";
import * as operations from "../../contract/operations/index.ts";
import {
  addEvidence,
  attached,
  beginUpload,
  claimUploads,
  describeUpload,
  findUpload,
  holderOf,
  listEvidence,
  notePart,
  requireOwnUpload,
  sessions,
  type Upload,
} from "../core/sessions/index.ts";
import { ownSessionTarget } from "../core/work/index.ts";
import {
  callerOf,
  errandHandler,
  handler,
  invalid,
  notFound,
  readSettings,
  sees,
  type Target,
  type Tx,
  withinSight,
} from "../kernel/index.ts";

const GONE = "There is no such attachment. Files are kept only as long as transcripts are.";

const create = handler(operations.createAttachment, {
  target: withinSight,
  run: (tx, _, input) => ({ attachment: describeUpload(beginUpload(tx, input)) }),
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
  target: (tx, { attachment }) => ({ value: requireOwnUpload(tx, attachment), heedsSight: true }),
  errand(tx, upload, { part, data }) {
    checkPart(upload, part, data);
    return {
      kind: "write_transcript" as const,
      session: upload.id,
      items: [{ id: part + 1, kind: "output" as const, at: tx.now, text: data, launch: "" }],
      keep_ms: readSettings(tx).transcript_retention_days * DAY_MS,
    };
  },
  run: (tx, upload, { part, data }) => ({
    attachment: describeUpload(notePart(tx, upload, part, data)),
  }),
});

/** A file belongs to where it was sent. A machine may read only those of a turn that it runs. */
function readableTarget(tx: Tx, { attachment }: { attachment: string }): Target<Upload> {
  const { token, role, machine = "" } = callerOf(tx);
  const value = findUpload(tx, attachment);
  if (value?.uploader === token) return { value, heedsSight: true };

  const sent = attached.list(tx, "WHERE attachment = ?", attachment);
  const session =
    role === "machine"
      ? sessions
          .list(tx, "WHERE launch IS NOT NULL AND machine = ?", machine)
          .find((running) => sent.some(({ holder }) => holder === holderOf(running)))
      : sent[0] && sessions.get(tx, sent[0].session);
  if (!value || !session || !sees(tx, session.project)) throw notFound(GONE);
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
