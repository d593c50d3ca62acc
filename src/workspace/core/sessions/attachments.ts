import type { LaunchSpec } from "../../../contract/jobs/index.ts";
import { SECOND_MS } from "../../../contract/limits.ts";
import type { Attachment } from "../../../contract/views/attachments.ts";
import { table } from "../../../storage/table.ts";
import { checkLimit, schedule, type Tx } from "../../kernel/index.ts";
import { unusedFileName } from "./file-names.ts";
import { getSession, type Session } from "./store.ts";
import { describeUpload, findUpload, type Upload, uploads } from "./uploads.ts";

export interface Attached {
  /** See `holderOf`. */
  readonly holder: string;
  readonly item: number;
  /** Its name in the holder's folder. */
  readonly name: string;
  /** Keeps the order in which a message's files were given. */
  readonly position: number;
  readonly session: string;
  readonly attachment: string;
}

export const attached = table<Attached, "holder" | "item" | "name">("attached", {
  key: ["holder", "item", "name"],
});

/** In place of a message's item. */
const EVIDENCE = 0;

/** Files outlast a session: a task's planner, reviewer and successor see them, and a lead's too. */
export function holderOf({ id, task, place }: Session): string {
  return task ?? (place.kind === "folder" ? place.folder : id);
}

function listHeld(tx: Tx, holder: string): Attached[] {
  return attached.list(
    tx,
    "WHERE holder = ? AND item > ? ORDER BY item, position",
    holder,
    EVIDENCE,
  );
}

function describe(tx: Tx, { attachment, name }: Attached): Attachment[] {
  const upload = findUpload(tx, attachment);
  return upload ? [{ ...describeUpload(upload), name }] : [];
}

/** Adds files to the message that a session was last sent. */
export function attachToMessage(tx: Tx, id: string, files: readonly Upload[]): void {
  for (const file of files) {
    const session = getSession(tx, id);
    const holder = holderOf(session);
    const used = listHeld(tx, holder).map(({ name }) => name);
    checkLimit("attachments_per_task", used.length, "Send the message without its files.");
    const name = unusedFileName(file.name, used);
    attached.insert(tx, {
      holder,
      item: session.last_message,
      name,
      position: used.length,
      session: id,
      attachment: file.id,
    });
  }
}

/** The files that a task has been sent. */
export function listTaskFiles(tx: Tx, task: string): Upload[] {
  return listHeld(tx, task).flatMap(({ attachment }) => findUpload(tx, attachment) ?? []);
}

/** By the item of their message. */
export function filesOfMessages(tx: Tx, session: Session): Map<number, Attachment[]> {
  const files = new Map<number, Attachment[]>();
  for (const each of listHeld(tx, holderOf(session))) {
    if (each.session === session.id)
      files.set(each.item, [...(files.get(each.item) ?? []), ...describe(tx, each)]);
  }
  return files;
}

/** For a launch whose prompt ends at the message `through`. To a fresh engine, all are new. */
export function filesOfLaunch(
  tx: Tx,
  session: Session,
  { through, isFresh }: { through: number; isFresh: boolean },
): LaunchSpec["attachments"] {
  const files = listHeld(tx, holderOf(session)).flatMap((each) => {
    const isUnread = each.session === session.id && each.item > session.delivered;
    if (isUnread && each.item > through) return [];
    return describe(tx, each).map((file) => ({ ...file, is_new: isFresh || isUnread }));
  });
  return files.length > 0 ? files : undefined;
}

export function listEvidence(tx: Tx, task: string): Attachment[] {
  const shown = attached.list(
    tx,
    "WHERE holder = ? AND item = ? ORDER BY position",
    task,
    EVIDENCE,
  );
  return shown.flatMap((each) => describe(tx, each));
}

export function addEvidence(tx: Tx, session: Session, files: readonly Upload[]): void {
  const holder = holderOf(session);
  const added: string[] = [];
  for (const file of files) {
    const name = unusedFileName(file.name, added);
    added.push(name);
    const clause = "WHERE holder = ? AND item = ? AND name = ?";
    const replaced = attached.remove(tx, clause, holder, EVIDENCE, name);
    discard(tx, replaced);
    const count = listEvidence(tx, holder).length;
    checkLimit("evidence_files", count, "Replace an earlier file by using its name.");
    attached.insert(tx, {
      holder,
      item: EVIDENCE,
      name,
      position: replaced[0]?.position ?? count,
      session: session.id,
      attachment: file.id,
    });
  }
}

export function discardFiles(tx: Tx, session: Session): void {
  discard(
    tx,
    attached.remove(tx, "WHERE holder = ? AND session = ?", holderOf(session), session.id),
  );
}

/** They can no longer be read, and the next alarm has them erased. */
function discard(tx: Tx, removed: readonly Attached[]): void {
  for (const { attachment: id } of removed) uploads.update(tx, { id }, { expires_at: tx.now });
  if (removed.length > 0) schedule(tx, "housekeeping", "", tx.now + SECOND_MS);
}

/** Forgets the files whose time is over, and gives their ids, for their objects to be erased. */
export function takeExpiredUploads(tx: Tx): string[] {
  const ids = uploads.remove(tx, "WHERE expires_at <= ?", tx.now).map(({ id }) => id);
  for (const id of ids) attached.remove(tx, "WHERE attachment = ?", id);
  return ids;
}
