import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { freemem, tmpdir } from "node:os";
import { join } from "node:path";

const ROOM_BYTES = 8 * 2 ** 30;
const MOUNT_AND_RUN = 'mount -t tmpfs tmpfs "$0" && TMPDIR="$0" exec "$@"';

/**
 * The words that run a command with its temporary folder in memory, where git and SQLite never wait
 * for a disk, or none if this machine cannot. The mount is the command's own, and ends with it.
 * `/dev/shm` would need no root, but bubblewrap hides it, so tests of what is hidden would be idle.
 */
export function onMemoryDisk() {
  const wantsDisk = process.env.TMPDIR || process.env.SLUICE_TEST_KEEP;
  const canMount = process.platform === "linux" && process.getuid() === 0;
  if (wantsDisk || !canMount || freemem() < ROOM_BYTES) return [];

  // The name is short because the path of a socket must be.
  const folder = mkdtempSync(join(tmpdir(), "s"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const args = ["--mount", "sh", "-c", MOUNT_AND_RUN, folder];
  return spawnSync("unshare", [...args, "true"]).status === 0 ? ["unshare", ...args] : [];
}
