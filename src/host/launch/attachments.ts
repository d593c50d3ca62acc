import { mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Client, Refusal } from "../../client/index.ts";
import { countParts } from "../../contract/attachment-parts.ts";
import type { LaunchSpec } from "../../contract/jobs/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import type { Attachment } from "../../contract/views/attachments.ts";
import { listFolder } from "../disk/files.ts";
import { lookAt } from "../disk/inside.ts";
import type { JobContext } from "../jobs/context.ts";
import type { Image } from "../supervisor/order.ts";
import { chooseImages } from "./images.ts";

export interface Delivered {
  readonly folder: string;
  /** Tells the agent of the files that are new to it. */
  readonly note: string;
  readonly images: readonly Image[];
}

/** Brings a session's folder of attachments up to date. Undefined if it has none. */
export async function deliverAttachments(
  { paths, signal }: JobContext,
  client: Client,
  { session, attachments = [] }: LaunchSpec,
  engine: string,
): Promise<Delivered | undefined> {
  const folder = join(paths.conversations, session, "attachments");
  for (const name of listFolder(folder)) {
    const file = attachments.find((each) => each.name === name);
    if (!file || !isIntact(folder, file)) rmSync(join(folder, name), { recursive: true });
  }
  if (attachments.length === 0) return undefined;
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  // A file can be sent to another session of the task, as during a handoff that then fails.
  const news = attachments.filter((file) => file.is_new || !isIntact(folder, file));
  const kept: Attachment[] = [];
  for (const file of attachments)
    if (isIntact(folder, file) || (await download(client, folder, file, signal))) kept.push(file);

  const images = chooseImages(
    folder,
    news.filter((file) => kept.includes(file)),
    engine,
  );
  function remarkOn(file: Attachment): string {
    if (!kept.includes(file)) return " (no longer kept)";
    const isLeftOut =
      file.image_type && !images.some(({ path }) => path === join(folder, file.name));
    return isLeftOut ? " (an image that is not shown here: open it, scaled down if need be)" : "";
  }
  const lines = news.map((file) => `- ${JSON.stringify(file.name)}${remarkOn(file)}`);
  const heading = `Attached files, in $SLUICE_ATTACHMENTS (${folder}), outside the repository:`;
  return { folder, images, note: lines.length > 0 ? [heading, ...lines].join("\n") : "" };
}

/** A file gets the time of its upload, which tells it from another that had its name. */
function stampOf({ created_at }: Attachment): number {
  return Math.floor(created_at / SECOND_MS);
}

function isIntact(folder: string, file: Attachment): boolean {
  const found = lookAt(join(folder, file.name));
  return found?.size === file.bytes && found.mtimeMs === stampOf(file) * SECOND_MS;
}

/** False if it has expired, which must not hold the turn up. */
async function download(client: Client, folder: string, file: Attachment, signal: AbortSignal) {
  const parts: Buffer[] = [];
  try {
    for (let part = 0; part < countParts(file.bytes); part++) {
      const { data } = await client.call(
        "read_attachment",
        { attachment: file.id, part },
        { signal },
      );
      parts.push(Buffer.from(data, "base64"));
    }
  } catch (error) {
    if (error instanceof Refusal && error.code === "not_found") return false;
    throw error;
  }
  const path = join(folder, file.name);
  writeFileSync(path, Buffer.concat(parts), { flag: "wx" });
  utimesSync(path, stampOf(file), stampOf(file));
  return true;
}
