/** What a diff shows: all that a task's commit changes, or what it changes since an earlier one. */
export interface Comparison {
  readonly task: string;
  readonly sha: string;
  readonly since: string | undefined;
}

/** Commits never change, so no event makes a read of them stale. */
export const UNCHANGING = { topics: [] } as const;
