import { Flaw, type PullState } from "../../../contract/jobs/index.ts";
import type { ProjectPolicy } from "../../../contract/views/projects.ts";
import type { GateName, GateVerdict } from "../../../contract/views/tasks.ts";
import type { Project } from "../projects/index.ts";
import type { Task } from "../tasks/index.ts";
import type { Revision } from "../work/index.ts";

/** What the gates judge: one commit of one task. */
export interface Case {
  readonly task: Task;
  readonly revision: Revision;
  readonly project: Project;
  readonly policy: ProjectPolicy;
  /** Its pull request, once the forge has shown it with this head. */
  readonly pull: PullState | undefined;
  /** Those of its flaws that the owner has not cleared. */
  readonly flaws: readonly Flaw[];
}

export interface Verdict {
  readonly verdict: GateVerdict["verdict"];
  readonly reason: string;
  /** A wait for work that Sluice has under way, which is no hold. */
  readonly isUnderWay?: boolean;
  readonly recheckAt?: number;
  /** A failure's log or findings, for the agent. For an escalation, what the owner decides by. */
  readonly detail?: string;
  /** Tells whether two failures are the same. Default: the reason. */
  readonly signature?: string | null;
  /** A failure that comes from a newer base, which the worktree must receive. */
  readonly needsBase?: boolean;
  /** A failure that no approval can waive. */
  readonly isFirm?: boolean;
}

export type Verdicts = Record<GateName, Verdict>;

export const pass = (reason: string): Verdict => ({ verdict: "pass", reason });
export const off = (reason: string): Verdict => ({ verdict: "off", reason });
export const escalate = (reason: string): Verdict => ({ verdict: "escalate", reason });
export const underWay = (reason: string): Verdict => ({
  verdict: "wait",
  reason,
  isUnderWay: true,
});

export function wait(reason: string, recheckAt?: number): Verdict {
  return { verdict: "wait", reason, recheckAt };
}

export function fail(reason: string, more: Omit<Verdict, "verdict" | "reason"> = {}): Verdict {
  return { verdict: "fail", reason, ...more };
}

export function isClear({ verdict }: Verdict): boolean {
  return verdict === "pass" || verdict === "off";
}
