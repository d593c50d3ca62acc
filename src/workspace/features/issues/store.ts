import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";

/** What is known of a project's tracker. */
export interface Watched {
  readonly project: string;
  /** The digest of what was last seen there. */
  readonly known: string | null;
  /** Why the last look failed. */
  readonly error: string | null;
  /** Zero from the moment that no machine watches it, until it has been read again. */
  readonly looked_at: number;
}

export const trackers = table<Watched, "project">("trackers", { key: ["project"], isCached: true });

/** An issue that was seen with the label. Its row stays, so that it never gets a second task. */
export interface LabelledIssue {
  readonly seq: number;
  readonly project: string;
  readonly reference: string;
  /** Null while nobody who is trusted has labelled it. */
  readonly task: string | null;
  /** Its task is open. */
  readonly is_followed: boolean;
  /** The ids of the newest comments that its agent was sent. */
  readonly heard: readonly string[];
  /** What was last written to it. */
  readonly reported: string | null;
}

export const issues = table<LabelledIssue, "seq">("issues", {
  key: ["seq"],
  json: ["heard"],
  flags: ["is_followed"],
  isCached: true,
});

export function findIssue(tx: Tx, project: string, reference: string): LabelledIssue | undefined {
  return issues.find(tx, "WHERE project = ? AND reference = ?", project, reference);
}
