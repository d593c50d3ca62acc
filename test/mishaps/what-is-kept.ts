import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { hostPaths } from "../../src/host/home/paths.ts";
import { contentOf } from "./content.ts";
import { without } from "./ledger.ts";
import type { Scene } from "./scene.ts";
import { aboutLines, type Violation } from "./violation.ts";

/** A mirror's notes of what it last fetched are overwritten at any time, so they keep nothing. */
const LASTING_REFS = "--exclude='refs/sluice/seen/*' --all";
const REFS_AND_STASHES = "--all $(git stash list --format=%H)";

/** Every line that anyone wrote is under a ref or in a worktree, unless it was removed on purpose. */
export function findLostWork(scene: Scene): Violation[] {
  const { sluice, ledger, remote, project, taskIds } = scene;
  const open = (folder: string) => contentOf(sluice.sandbox, folder);
  const homes = sluice.homes.map(hostPaths);
  const worktrees = homes.flatMap((home) => listFolders(home.worktrees, taskIds));
  const mirrors = homes
    .map((home) => join(home.mirrors, `${project.id}.git`))
    .filter(existsSync)
    .map(open);

  /** One that Sluice removes meanwhile has gone to the mirror, which is read after it. */
  function readWorktree(folder: string): string[] {
    try {
      return [...open(folder).inFiles(), ...open(folder).inHistory(REFS_AND_STASHES)];
    } catch (error) {
      if (existsSync(folder)) throw error;
      return [];
    }
  }

  const kept = [
    ...worktrees.flatMap(readWorktree),
    ...mirrors.flatMap((mirror) => mirror.inHistory(LASTING_REFS)),
    ...remote.inHistory("--all"),
  ];
  const lost = without(ledger.written, [...kept, ...ledger.removed]);
  return aboutLines("lost", lost, "under no ref and in no worktree");
}

function listFolders(parent: string, ids: string[]): string[] {
  if (!existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((name) => ids.some((id) => name.startsWith(id)))
    .map((name) => join(parent, name));
}
