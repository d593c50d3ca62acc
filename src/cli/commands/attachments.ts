import { accessSync, constants, openAsBlob, statSync } from "node:fs";
import { basename } from "node:path";
import { uploadAttachment } from "../../client/attachments.ts";
import { refuseLargeFile } from "../../contract/attachment-parts.ts";
import { LIMITS } from "../../contract/limits.ts";
import { plural } from "../../contract/words.ts";
import { command, list, remaining, text } from "../command.ts";
import { act, connect } from "../connection/client.ts";
import { UsageError, UserError } from "../errors.ts";
import { done } from "../views/done.ts";

export const ATTACH = list(text, "file", "an image or other file for the agent");

function checkFile(path: string): void {
  try {
    accessSync(path, constants.R_OK);
  } catch {
    throw new UserError(
      `Cannot attach ${path}: it is missing, or you may not read it. Check the path.`,
    );
  }
  const found = statSync(path);
  if (!found.isFile())
    throw new UserError(
      `Cannot attach ${path}: it is not a file. Name a file, or an archive of the folder.`,
    );
  refuseLargeFile(path, found.size);
}

/** Gives their ids. Nothing is uploaded unless all of them can be. */
export async function uploadFiles(paths: readonly string[] = []): Promise<string[] | undefined> {
  if (paths.length === 0) return undefined;
  if (paths.length > LIMITS.attachments_per_message)
    throw new UsageError(
      `Attach at most ${LIMITS.attachments_per_message} files at once, or one archive of them.`,
    );
  paths.forEach(checkFile);
  const client = connect();
  const ids: string[] = [];
  for (const path of paths)
    ids.push((await uploadAttachment(client, basename(path), await openAsBlob(path))).id);
  return ids;
}

export const evidence = command({
  name: "evidence",
  summary: "For a task's agent: show screenshots or other files in the merge ask",
  parameters: { files: remaining("each replaces an earlier one of the same name") },
  async run({ files }) {
    if (process.env.SLUICE_ROLE !== "worker")
      throw new UserError(
        `Only a task's agent adds evidence. To give it a file, use "sluice send --attach".`,
      );
    const attachments = await uploadFiles(files);
    if (!attachments) throw new UsageError("Name at least one file.");
    return act("add_evidence", { attachments }, (result) =>
      done(`The merge ask will show ${plural(result.evidence.length, "file")}.`),
    );
  },
});
