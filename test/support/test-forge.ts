import type { Forge } from "../../src/contract/jobs/index.ts";
import type { TestRepository } from "./repository.ts";

/** The variable in which a test's host finds its forge token. */
export const TOKEN_ENV = "FORGE_TOKEN";

/** `owner` holds the host's token, `colleague` may push, and `stranger` may only read. */
export type Person = "owner" | "colleague" | "stranger";

/** What a test can do to an issue, as a tracker's users would. */
export interface TestTracker {
  /** Gives its reference. */
  openIssue(title: string, who: Person): Promise<string>;
  labelIssue(reference: string, label: string, who: Person): Promise<void>;
  commentOnIssue(reference: string, who: Person, text: string): Promise<void>;
  closeIssue(reference: string): Promise<void>;
  readIssue(reference: string): Promise<{ isOpen: boolean; comments: string[] }>;
}

/** What a test can do to a forge as its other users and its CI would. */
export interface TestForge extends TestTracker {
  repo: TestRepository;
  /** For `add_project`. */
  forge: Forge;
  /** For the host's process. */
  env: Record<string, string>;
  /** CI reports on a commit. */
  report(
    sha: string,
    name: string,
    state: "pending" | "success" | "failure",
    log?: string,
  ): Promise<void>;
  verdict(sha: string): Promise<string | undefined>;
  pulls(): Promise<
    { number: number; state: string; merged: boolean; base: string; title: string; body: string }[]
  >;
  comment(pull: number, who: Person, text: string): Promise<void>;
  review(
    pull: number,
    who: Person,
    verdict: "approve" | "request_changes" | "comment",
    line?: { path: string; text: string },
  ): Promise<void>;
  mergeByHand(pull: number): Promise<void>;
  protect(rules: { approvals?: number; checks?: string[] }): Promise<void>;
}
