import { words } from "../../../contract/words.ts";
import { clip, isStuck, paragraphs, type Tx } from "../../kernel/index.ts";
import { listStuckJobs, retryJobNow } from "../machines/index.ts";
import { getProject } from "../projects/index.ts";
import { sessions, updateSession } from "../sessions/index.ts";
import { type Ask, asks, raiseAsk, withdrawAsk } from "./store.ts";

/** Something that Sluice has retried for a while or was refused outright, and that no agent can mend. */
export interface Trouble {
  readonly project: string | null;
  readonly since: number;
  readonly reason: string;
  /** Names the ask, where this is the project's only trouble. */
  readonly title?: string;
  retry(): void;
  /** For one that can last for days, and would keep a declined ask from being raised for others. */
  dismiss?(): void;
}

export function listStuckWork(tx: Tx): Trouble[] {
  const ofJobs = listStuckJobs(tx).map((job) => ({
    project: job.needs.project,
    since: job.error?.since ?? job.changed_at,
    reason: `The ${words(job.name)} step: ${job.error?.message}`,
    retry: () => retryJobNow(tx, job),
  }));
  const deferred = sessions.list(tx, "WHERE state = 'open' AND setback ->> 'outcome' = 'deferred'");
  const ofTurns = deferred
    .filter(({ setback }) => isStuck(setback?.deferrals))
    .map(({ id, project, setback }) => ({
      project,
      since: setback?.deferrals?.since ?? 0,
      reason: `Starting a turn: ${setback?.error}`,
      retry: () => void updateSession(tx, id, { setback: null, retry_at: 0 }),
    }));
  return [...ofJobs, ...ofTurns];
}

export function isAskingAboutTrouble(tx: Tx, project: string): boolean {
  const clause = "WHERE state = 'open' AND kind = 'stuck' AND subject = ?";
  return asks.find(tx, clause, project) !== undefined;
}

/** One ask for each project, however many tasks an outage holds. It goes when the trouble does. */
export function reconcileStuck(tx: Tx, all: readonly Trouble[]): void {
  const open = asks.list(tx, "WHERE state = 'open' AND kind = 'stuck'");
  const projects = new Set([
    ...all.map(({ project }) => project),
    ...open.map(({ subject }) => subject),
  ]);

  for (const project of projects) {
    const own = all.filter((each) => each.project === project);
    const asked = open.find(({ subject }) => subject === project);
    if (own.length === 0) {
      withdrawAsk(tx, asked);
      continue;
    }
    const reasons = [...new Set(own.map(({ reason }) => clip(reason, 1_000)))].slice(0, 5);
    raiseAsk(tx, {
      key: asked?.key ?? `stuck:${project}:${Math.min(...own.map(({ since }) => since))}`,
      kind: "stuck",
      subject: project,
      project,
      title:
        (own.length === 1 ? own[0]?.title : undefined) ??
        `Work${project === null ? "" : ` in ${getProject(tx, project).name}`} keeps failing, through no fault of an agent`,
      detail: paragraphs(
        ...reasons,
        "Mend the cause, then approve to try again now. Sluice also tries again by itself, from time to time.",
      ),
    });
  }
}

export function answerStuckAsk(tx: Tx, ask: Ask, all: readonly Trouble[]): void {
  for (const trouble of all) {
    if (trouble.project !== ask.subject) continue;
    if (ask.answer === "decline") trouble.dismiss?.();
    else trouble.retry();
  }
}
