import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { shellWord } from "../../contract/words.ts";
import { listFolder, readRecord, replaceFile } from "../disk/files.ts";
import { removeFolder } from "../disk/trees.ts";
import { createPorts, type Ports } from "../environment/ports.ts";
import { listTaskRecords } from "../git/task-record.ts";
import { jobMark } from "../jobs/context.ts";
import { nodeCommand } from "../processes/node-program.ts";
import { endTree } from "../processes/tree.ts";
import { entryKey, readJournal } from "../sync/journal.ts";
import type { HostPaths } from "./paths.ts";

/** Puts this very Sluice on every launch's PATH, however it was installed. */
export function installProgram(paths: HostPaths, sluiceProgram: string): void {
  const command = [...nodeCommand(), sluiceProgram].map(shellWord).join(" ");
  replaceFile(join(paths.bin, "sluice"), `#!/bin/sh\nexec ${command} "$@"\n`, 0o755);
}

export function readVersion(sluiceProgram: string): string {
  const build = readRecord<{ version: string }>(join(dirname(sluiceProgram), "build.json"));
  return build?.version ?? "unknown";
}

export function loadPorts(paths: HostPaths): Ports {
  return createPorts(listTaskRecords(paths).map(({ task, port }) => [task, port] as const));
}

/** Ends the checks, setups and git commands of a host that stopped. Its agents go on. */
export function endJobProcesses(paths: HostPaths): Promise<void> {
  return endTree({ marks: [jobMark(paths)], leaders: [], folders: listAbandonedFolders(paths) });
}

/** Folders of jobs that no longer exist. This is true only while no host is at work. */
export function listAbandonedFolders(paths: HostPaths): string[] {
  const keys = readJournal(paths).map(entryKey);
  const unowned = (folder: string) =>
    listFolder(folder)
      .filter((name) => !keys.includes(name.split(".")[0] ?? ""))
      .map((name) => join(folder, name));
  const drafts = listFolder(paths.mirrors).filter((name) => name.endsWith(".draft"));
  const hasCheckout = (name: string) =>
    [paths.worktrees, paths.folders].some((parent) => existsSync(join(parent, name)));
  return [
    ...unowned(paths.scratch),
    ...unowned(paths.private).filter((path) => !hasCheckout(basename(path))),
    ...unowned(paths.launches),
    ...drafts.map((name) => join(paths.mirrors, name)),
  ];
}

export async function removeFolders(folders: readonly string[]): Promise<void> {
  for (const folder of folders) await removeFolder(folder);
}
