import { statSync } from "node:fs";
import { fileSize } from "../../client/format.ts";
import { Unreachable } from "../../client/index.ts";
import { plural } from "../../contract/words.ts";
import { argument, command, optional, text } from "../command.ts";
import { connect } from "../connection/client.ts";
import {
  type Credentials,
  findStoredCredentials,
  requireCredentials,
  switchTo,
} from "../connection/credentials.ts";
import { findLocalUrl } from "../local-server/state.ts";
import { show } from "../terminal/output.ts";
import { bold } from "../terminal/style.ts";
import { done } from "../views/done.ts";

async function isLocalServerDown(): Promise<boolean> {
  if (process.env.SLUICE_URL) return false;
  const stored = findStoredCredentials();
  if (stored === undefined) return true;
  if (stored.url !== findLocalUrl()) return false;
  return connect(stored)
    .call("whoami", {})
    .then(
      () => false,
      (error) => error instanceof Unreachable,
    );
}

/** Uses the running server. Where this home's own is not running, it is started for the while. */
async function withServer<Result>(
  use: (owner: Credentials) => Promise<Result>,
  { replacesDamaged = false } = {},
): Promise<Result> {
  if (!(await isLocalServerDown())) return use(requireCredentials());
  const { linkThisMachine, signInAsOwner, startLocalServer } = await import(
    "../local-server/index.ts"
  );
  const server = await startLocalServer({ port: 0, isTemporary: true, replacesDamaged });
  try {
    const owner = await signInAsOwner(server.url, server.secret);
    await linkThisMachine(owner, true);
    switchTo(owner);
    return await use(requireCredentials());
  } finally {
    await server.stop();
  }
}

export const backup = command({
  name: "backup",
  summary: "Write the workspace, with its transcripts, to one file, while it runs",
  parameters: { file: optional(text, "the file (default: named for the workspace and the time)") },
  async run({ file: given }) {
    const { workspace } = requireCredentials();
    const stamp = new Date().toISOString().slice(0, 19).replaceAll(":", "");
    const file = given ?? `sluice-${workspace}-${stamp}.ndjson.gz`;
    const { exportWorkspace } = await import("../connection/archive.ts");
    await withServer((owner) => exportWorkspace(owner, file));
    const bytes = statSync(file).size;
    show({ file, bytes }, () => done(`Wrote ${bold(file)} (${fileSize(bytes)}).`));
  },
});

export const restore = command({
  name: "restore",
  summary: "Load such a file into a workspace that has no projects, or in place of a damaged one",
  parameters: { file: argument(text, "the file") },
  async run({ file }) {
    const { importWorkspace, verifyArchive } = await import("../connection/archive.ts");
    await verifyArchive(file);
    const restored = await withServer((owner) => importWorkspace(owner, file), {
      replacesDamaged: true,
    });
    show(restored, ({ tasks, sessions }) =>
      done(`Restored ${plural(tasks, "task")} and ${plural(sessions, "session")}.`),
    );
  },
});
