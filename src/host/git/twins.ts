import { join } from "node:path";
import { foldName } from "../../contract/fold-name.ts";
import { short } from "../../contract/words.ts";
import { readText } from "../disk/files.ts";
import { HostError } from "../wording/host-error.ts";
import type { Mirror } from "./mirror.ts";

/** What git found out about the disk when it made the mirror. Checkouts inherit it. */
function isSet({ folder }: Mirror, name: "ignorecase" | "precomposeunicode"): boolean {
  return readText(join(folder, "config"))?.includes(`\t${name} = true\n`) === true;
}

export function ignoresCase(mirror: Mirror): boolean {
  return isSet(mirror, "ignorecase");
}

/** Two names in a tree that this disk would store as one, though their content differs. */
export async function findTwins(mirror: Mirror, treeish: string): Promise<string | undefined> {
  if (!ignoresCase(mirror)) return undefined;
  const twins = await mirror.remember(`twins ${treeish}`, async () => {
    const listing = await mirror.git(["ls-tree", "-r", "-t", "-z", treeish]);
    const seen = new Map<string, { path: string; content: string }>();
    for (const [, entry = "", path = ""] of listing.matchAll(/([^\t]*)\t([^\0]*)\0/g)) {
      // Two folders can share a place, so long as their files do not.
      const content = entry.includes(" tree ") ? "folder" : entry;
      const other = seen.get(foldName(path));
      if (other && other.content !== content) return `${other.path} and ${path}`;
      seen.set(foldName(path), { path, content });
    }
    return "";
  });
  return twins || undefined;
}

/** One twin would overwrite the other, and that would be tested and committed as the agent's work. */
export async function requireNoTwins(mirror: Mirror, sha: string): Promise<void> {
  const twins = await findTwins(mirror, sha);
  if (twins === undefined) return;
  throw new HostError(
    `${mirror.repository.name} holds ${twins} at ${short(sha)}, which are one file on this machine's disk. Rename or remove one of them, or put SLUICE_HOME on a case-sensitive volume.`,
  );
}

/** Git on macOS composes the accents in names that it reads, and would add such a file again. */
export async function wouldRespell(mirror: Mirror, sha: string): Promise<boolean> {
  // `git init` leaves the setting out of the mirror's config when the account has it already.
  if (!isSet(mirror, "precomposeunicode") && !mirror.user.composesAccents) return false;
  const names = await mirror.git(["ls-tree", "-r", "-z", "--name-only", sha]);
  return names !== names.normalize("NFC");
}
