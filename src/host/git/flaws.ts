import { foldName } from "../../contract/fold-name.ts";
import { Flaw } from "../../contract/jobs/index.ts";
import { findSecrets } from "../secrets/find.ts";
import { type Scan, scanObjects, secretId } from "../secrets/objects.ts";
import { attributeRules, readAttribute } from "./attributes.ts";
import { type Change, type FileDiff, GITLINK_MODE, isEdit } from "./diff.ts";
import { flaw, type Screening, sizeFlaw } from "./flaw.ts";
import type { Fork } from "./fork.ts";
import type { Logged } from "./history.ts";
import type { Mirror } from "./mirror.ts";
import { withFolders } from "./overlap.ts";
import { splitNul } from "./run.ts";
import { findUndoing } from "./undoing.ts";

const CONFLICT_MARKER = /^(<{7}|>{7})( |\r?$)/;

export function isConflictMarker(line: string): boolean {
  return CONFLICT_MARKER.test(line);
}

/** What a head's own change holds that nobody is likely to have meant. */
export async function findFlaws(
  mirror: Mirror,
  fork: Fork,
  files: readonly FileDiff[],
  commits: readonly Logged[],
  { known, copied }: Screening,
): Promise<Flaw[]> {
  const found = await Promise.all([
    findUnfitContent(mirror, files, known),
    findUnfiltered(mirror, fork, files),
    findNestedRepositories(mirror, fork.head, files),
    findCaseCollisions(mirror, fork.head, files),
    findUndoing(mirror, fork, files, commits),
  ]);
  const marked = files
    .filter(
      ({ added, removed }) =>
        added.filter(isConflictMarker).length > removed.filter(isConflictMarker).length,
    )
    .map(({ path, added }) =>
      flaw(
        "conflict_markers",
        [path, added.filter(isConflictMarker)],
        `${path} holds conflict markers. Resolve the conflict.`,
      ),
    );
  const copiedNames = new Set(copied.map(foldName));
  const leaked = files
    .filter(({ status, path }) => status !== "deleted" && copiedNames.has(foldName(path)))
    .map(({ path, blob }) =>
      flaw(
        "secret",
        blob,
        `${path} is copied from your own checkout, and is not meant to be committed.`,
      ),
    );
  return [
    ...new Map([...leaked, ...found.flat(), ...marked].map((each) => [each.id, each])).values(),
  ];
}

/** A secret that the file held before, or a size that it had, is not this change's doing. */
async function findUnfitContent(
  mirror: Mirror,
  files: readonly Change[],
  known: readonly string[],
): Promise<Flaw[]> {
  const written = files.filter(
    ({ status, mode, blob, old_blob }) =>
      status !== "deleted" && mode !== GITLINK_MODE && blob !== old_blob,
  );
  const scans = await scanObjects(
    mirror,
    written.map(({ blob }) => blob),
    known,
  );
  const flaws: Flaw[] = [];
  const flawsOf = (path: string, blob: string, scan: Scan | undefined): Flaw[] => [
    ...(scan?.secrets ?? []).map(({ kind, id }) => ({
      ...flaw("secret", id, `${path} holds what looks like a secret (${kind}).`),
      id,
    })),
    ...[scan && sizeFlaw(path, blob, scan)].filter((each) => each !== undefined),
  ];
  for (const file of written) {
    const now = flawsOf(file.path, file.blob, scans.get(file.blob));
    const old =
      now.length > 0 && isEdit(file)
        ? await scanObjects(mirror, [file.old_blob], known)
        : undefined;
    const before = flawsOf(file.path, file.blob, old?.get(file.old_blob));
    flaws.push(...now.filter(({ id }) => !before.some((each) => each.id === id)));
  }

  const names = files
    .filter(({ status }) => status === "added" || status === "renamed")
    .map(({ path }) => path);
  for (const { kind, value } of await findSecrets(names.join("\n"), known)) {
    const id = secretId(mirror, value);
    flaws.push({
      ...flaw("secret", id, `The name of a new file holds what looks like a secret (${kind}).`),
      id,
    });
  }
  return flaws;
}

/** A filter may be what encrypts a file, so one that did not run is as bad as a secret. */
async function findUnfiltered(
  mirror: Mirror,
  { sha, head }: Fork,
  files: readonly Change[],
): Promise<Flaw[]> {
  if (!/filter=(?!lfs\b)/.test(await attributeRules(mirror, sha))) return [];
  const written = files.filter(({ status }) => status !== "deleted");
  const paths = written.map(({ path }) => path);
  const [before, after] = await Promise.all([
    readAttribute(mirror, sha, "filter", paths),
    readAttribute(mirror, head, "filter", paths),
  ]);

  return written.flatMap(({ path, blob }) => {
    const name = before.get(path) ?? "unset";
    if (["lfs", "set", "unset"].includes(name)) return [];
    const isUnknown = !mirror.user.filters.has(name);
    if (!isUnknown && after.get(path) === name) return [];
    const cause = isUnknown ? "is not set up on this machine" : "this change takes away";
    return flaw(
      "unfiltered",
      isUnknown && after.get(path) === name ? name : blob,
      `${path} did not go through the filter "${name}", which ${cause}.`,
    );
  });
}

async function findNestedRepositories(
  mirror: Mirror,
  head: string,
  files: readonly Change[],
): Promise<Flaw[]> {
  const links = files.filter(({ mode, old_mode }) => mode === GITLINK_MODE && old_mode !== mode);
  if (links.length === 0) return [];
  const { stdout } = await mirror.git.attempt([
    "config",
    "-z",
    `--blob=${head}:.gitmodules`,
    "--get-regexp",
    "\\.path$",
  ]);
  const declared = splitNul(stdout).map((entry) => entry.slice(entry.indexOf("\n") + 1));
  return links
    .filter(({ path }) => !declared.includes(path))
    .map(({ path, blob }) =>
      flaw(
        "nested_repository",
        blob,
        `${path} is committed as a pointer to another repository, without its files. Remove its .git, run \`git rm --cached\` on it, and add it again.`,
      ),
    );
}

/** On macOS and Windows, two such names are one file, and a checkout is never clean again. */
export async function findCaseCollisions(
  mirror: Mirror,
  treeish: string,
  files: readonly Change[],
): Promise<Flaw[]> {
  const added = files.filter(({ status }) => status === "added" || status === "renamed");
  if (added.length === 0) return [];
  const spellings = new Map<string, string[]>();
  for (const path of splitNul(
    await mirror.git(["ls-tree", "-r", "-t", "-z", "--name-only", treeish]),
  )) {
    spellings.set(foldName(path), [...(spellings.get(foldName(path)) ?? []), path]);
  }

  const flaws: Flaw[] = [];
  const addedPaths = new Set(added.map(({ path }) => path));

  for (const path of new Set([...addedPaths].flatMap(withFolders))) {
    const names = spellings.get(foldName(path)) ?? [];
    if (names.length < 2) continue;
    // Two folders that collided before are not this change's doing.
    const inside = splitNul(
      await mirror.git([
        "--literal-pathspecs",
        "ls-tree",
        "-r",
        "-z",
        "--name-only",
        treeish,
        "--",
        path,
      ]),
    );
    if (!inside.every((each) => addedPaths.has(each))) continue;
    flaws.push(
      flaw(
        "case_collision",
        names,
        `${names.join(" and ")} differ only in case, so they collide on macOS and Windows. Keep one name.`,
      ),
    );
  }
  return flaws;
}
