import { createHash } from "node:crypto";
import type { RevisionFacts } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { SECRET_PATTERNS } from "../../contract/redact.ts";
import { creditsAi } from "../text.ts";
import { diffFiles, type FileDiff } from "./diff.ts";
import { findEscapingLinks } from "./escaping-links.ts";
import { merge, mergeBase, treeOf } from "./history.ts";
import type { Mirror } from "./mirror.ts";
import { weakensTests } from "./weakened-tests.ts";

/** Everything that the gates need to know of a head. */
export async function describeRevision(
  mirror: Mirror,
  base_sha: string,
  sha: string,
): Promise<RevisionFacts> {
  const merge_base = await mergeBase(mirror, base_sha, sha);
  const [tree, diff, merged, messages] = await Promise.all([
    treeOf(mirror, sha),
    diffFiles(mirror, merge_base, sha),
    merge(mirror, base_sha, sha),
    mirror.git(["log", "--format=%B", `${base_sha}..${sha}`]),
  ]);
  const files = diff.files.slice(0, LIMITS.diff_files);
  const total = (count: (file: FileDiff) => number) =>
    diff.files.reduce((sum, file) => sum + count(file), 0);

  return {
    sha,
    tree,
    base_sha,
    merge_base,
    // What was not read cannot be known to be the same patch as another.
    patch_id: diff.truncated ? sha : patchId(diff.files),
    files: files.map(({ path, old_path, status, patch }) => ({
      path,
      old_path,
      status,
      bytes: Buffer.byteLength(patch),
    })),
    truncated: diff.truncated || files.length < diff.files.length,
    lines_added: total((file) => file.added.length),
    lines_removed: total((file) => file.removed.length),
    conflicts: merged.conflicts.slice(0, LIMITS.diff_files),
    escaping_links: await findEscapingLinks(mirror, sha, files),
    secrets: files.flatMap(findSecrets).slice(0, LIMITS.findings),
    weakened_tests: files.filter(weakensTests).map((file) => file.old_path ?? file.path),
    has_attribution: creditsAi(messages),
  };
}

/** Like `git patch-id` it ignores line numbers. Unlike it, it counts spacing, which can be code. */
function patchId(files: readonly FileDiff[]): string {
  const hash = createHash("sha256");
  for (const { patch, blob } of files) {
    const lines = patch.split("\n").filter((line) => !/^(index |similarity index |@@ )/.test(line));
    hash.update(lines.join("\n"));
    if (!patch.includes("\n@@ ")) hash.update(blob);
  }
  return hash.digest("hex");
}

function findSecrets({ path, added }: FileDiff): RevisionFacts["secrets"] {
  const text = added.join("\n");
  const found = SECRET_PATTERNS.filter(({ pattern }) => text.search(pattern) !== -1);
  return found.map(({ kind }) => ({ path, kind }));
}
