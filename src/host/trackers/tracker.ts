import type { Account, Issue, IssueState } from "../../contract/jobs/index.ts";

export const ISSUE_BODY_CHARS = 6_000;

export interface SeenIssue extends Issue {
  readonly is_open: boolean;
  /** Changes when the issue does. */
  readonly version: string;
}

export interface Comment {
  readonly id: string;
  /** Null for a deleted account, or an integration. */
  readonly author: Account | null;
  readonly text: string;
}

export interface Origin {
  readonly author: Account | null;
  /** Who last gave it the label. */
  readonly labelled_by: Account | null;
}

/**
 * Where a team keeps its issues. As with a forge, every method throws a `HostError` when the
 * tracker is down, limits the rate or answers nonsense.
 */
export interface Tracker {
  /** The open issues with a label, oldest first. */
  labelled(label: string): Promise<SeenIssue[]>;
  /** Undefined if it was deleted. */
  issue(reference: string): Promise<SeenIssue | undefined>;
  origin(reference: string, label: string): Promise<Origin>;
  /** Oldest first. */
  comments(reference: string): Promise<Comment[]>;
  addComment(reference: string, text: string): Promise<void>;
  /** False if another account wrote it, and this one may not change it. */
  editComment(reference: string, id: string, text: string): Promise<boolean>;
  /** A forge's issues have no state for `started`. */
  move(reference: string, state: IssueState): Promise<void>;
}

export function numberOf(reference: string): number {
  return Number(reference.slice(1));
}

export function isSameLabel(one: string | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}
