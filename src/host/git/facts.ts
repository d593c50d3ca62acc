import { RevisionFacts } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { creditsAi } from "../../contract/message.ts";
import { redact } from "../../contract/redact.ts";
import { inheritAttributeRules } from "./attributes.ts";
import { diffFiles } from "./diff.ts";
import { findEscapingLinks } from "./escaping-links.ts";
import type { Screening } from "./flaw.ts";
import { findFlaws, isConflictMarker } from "./flaws.ts";
import { type Fork, mergeOwn, ownRange } from "./fork.ts";
import { listCommits, treeOf } from "./history.ts";
import { hasMessageHook } from "./message-hook.ts";
import { describeCommits } from "./messages.ts";
import type { Mirror } from "./mirror.ts";
import { mayHoldTests, weakensTests } from "./weakened-tests.ts";

/** Everything that the gates need to know of a head. */
export async function describeRevision(
  mirror: Mirror,
  fork: Fork,
  screening: Screening = { known: [], copied: [], cleared: [] },
): Promise<RevisionFacts> {
  const { known, cleared } = screening;
  const { head: sha, tip: base_sha, sha: merge_base } = fork;
  const [tree, all, merged, commits] = await Promise.all([
    treeOf(mirror, sha),
    diffFiles(
      mirror,
      { from: merge_base, to: sha },
      (file, line) => isConflictMarker(line) || mayHoldTests(file),
    ),
    mergeOwn(mirror, fork),
    listCommits(mirror, ownRange(fork)),
  ]);
  await inheritAttributeRules(mirror, { from: merge_base, to: sha }, all);
  const files = all.slice(0, LIMITS.diff_files);
  const flaws = await findFlaws(mirror, fork, all, commits, screening);

  return {
    sha,
    tree,
    base_sha,
    merge_base,
    is_adrift: fork.isAdrift,
    message: redact(await describeCommits(mirror, commits, merge_base, sha), known).slice(0, 4_000),
    files: files.map(({ path, old_path, status, bytes }) => ({ path, old_path, status, bytes })),
    truncated: files.length < all.length,
    lines_added: all.reduce((sum, file) => sum + file.lines_added, 0),
    lines_removed: all.reduce((sum, file) => sum + file.lines_removed, 0),
    conflicts: merged.conflicts.slice(0, LIMITS.diff_files),
    escaping_links: await findEscapingLinks(mirror, sha, files),
    flaws: flaws.filter(({ id }) => !cleared.includes(id)).slice(0, LIMITS.findings),
    weakened_tests: files.filter(weakensTests).map((file) => file.old_path ?? file.path),
    has_message_hook: await hasMessageHook(mirror, merge_base),
    has_attribution: commits.some(({ message }) => creditsAi(message)),
  };
}
