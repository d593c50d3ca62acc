import type { Hold } from "../../../contract/holds.ts";
import { redact } from "../../../contract/redact.ts";
import type { Answer, AskKind as ShownAskKind } from "../../../contract/views/asks.ts";
import type { GateName } from "../../../contract/views/tasks.ts";
import { table } from "../../../storage/table.ts";
import {
  actorOf,
  clip,
  hasPeople,
  oneLine,
  readSettings,
  record,
  type Tx,
} from "../../kernel/index.ts";
import type { LaunchEnding } from "../sessions/index.ts";

/** Kinds that have their own answer, and that callers see as a broader one. */
const SHOWN_AS = {
  uncommitted: "blocked",
  idle: "blocked",
  unchanged_again: "unchanged",
  rewound_need: "dependency",
  orphan: "dependency",
  still_failing: "gate",
  repair_lost: "base_red",
  mismatch: "landing",
  stalled_loop: "retries",
  tier: "decision",
  batch_action: "decision",
} as const;

/** `pipeline/answers.ts` says what the answer to each kind does. */
export type AskKind = ShownAskKind | keyof typeof SHOWN_AS;

export function shownKind({ kind }: Ask): ShownAskKind {
  return kind in SHOWN_AS ? SHOWN_AS[kind as keyof typeof SHOWN_AS] : (kind as ShownAskKind);
}

export interface Ask {
  readonly id: string;
  /** What it is about. While an ask with this key is open or answered, none is raised again. */
  readonly key: string;
  readonly kind: AskKind;
  readonly task: string | null;
  /** For an ask about neither a task nor a session. With none, it is about the whole workspace. */
  readonly project: string | null;
  /** The session that asked, and gets the answer. */
  readonly session: string | null;
  readonly sha: string | null;
  readonly title: string;
  readonly detail: string;
  readonly link: string | null;
  /** The gates that approving it waives for `sha`. */
  readonly waives: readonly GateName[];
  /** The id of whatever else its module needs to act on the answer. */
  readonly subject: string | null;
  readonly state: "open" | "answered" | "withdrawn";
  readonly answer: Answer | null;
  readonly text: string | null;
  readonly answered_by: string | null;
  readonly created_at: number;
}

export const asks = table<Ask, "id">("asks", { key: ["id"], json: ["waives"], isCached: true });

export type Question = Pick<Ask, "key" | "kind" | "title" | "detail"> &
  Partial<Pick<Ask, "task" | "project" | "session" | "sha" | "link" | "waives" | "subject">>;

export function findAsk(tx: Tx, key: string): Ask | undefined {
  return asks.find(tx, "WHERE key = ? AND state != 'withdrawn'", key);
}

/** The key for a question that stands although it was answered, unless that answer `settles` it. */
export function keyToAskAgain(
  tx: Tx,
  key: string,
  settles: (answered: Ask) => boolean = () => false,
): string {
  for (let round = 1; ; round++) {
    const next = round === 1 ? key : `${key}#${round}`;
    const ask = findAsk(tx, next);
    if (ask?.state !== "answered" || settles(ask)) return next;
  }
}

/** No agent would read a reply to these, so it would close the ask and do nothing. */
const WITHOUT_READER: readonly AskKind[] = [
  "dependency",
  "integration",
  "landing",
  "brake",
  "tier",
];

export function takesReply({ kind, session }: Ask): boolean {
  return session !== null || !WITHOUT_READER.includes(kind);
}

export function listOpenAsks(tx: Tx, limit: number): Ask[] {
  return asks.list(tx, "WHERE state = 'open' ORDER BY created_at LIMIT ?", limit);
}

export function listTaskAsks(tx: Tx, task: string): Ask[] {
  return asks.list(tx, "WHERE task = ? AND state = 'open'", task);
}

export function findTaskAsk(tx: Tx, task: string, ...kinds: AskKind[]): Ask | undefined {
  return listTaskAsks(tx, task).find(({ kind }) => kinds.includes(kind));
}

export function listSessionAsks(tx: Tx, session: string): Ask[] {
  return asks.list(tx, "WHERE session = ? AND state = 'open'", session);
}

function wording({ title, detail }: Question): Pick<Ask, "title" | "detail"> {
  return { title: oneLine(redact(title), 200), detail: clip(redact(detail), 6_000) };
}

/** Raises an ask once. Asking again while it is open rewrites its text in place. */
export function raiseAsk(tx: Tx, question: Question): Ask {
  const existing = findAsk(tx, question.key);
  if (existing) return existing.state === "open" ? rewriteAsk(tx, existing, question) : existing;

  const ask = asks.insert(tx, {
    ...question,
    ...wording(question),
    id: tx.newId(),
    task: question.task ?? null,
    project: question.project ?? null,
    session: question.session ?? null,
    sha: question.sha ?? null,
    link: question.link ?? null,
    waives: question.waives ?? [],
    subject: question.subject ?? null,
    state: "open",
    answer: null,
    text: null,
    answered_by: null,
    created_at: tx.now,
  });
  record(tx, "ask_raised", ask.title, { ...ask, ask: ask.id });
  if (ask.task !== null) tx.touch("task", ask.task);
  if (readSettings(tx).no_approvals) tx.touch("approvals");
  return ask;
}

export function rewriteAsk(tx: Tx, ask: Ask, question: Question): Ask {
  const { key, sha, waives, subject } = question;
  return asks.update(tx, ask, { key, sha, waives, subject, ...wording(question) });
}

export function withdrawAsk(tx: Tx, ask: Ask | undefined): void {
  if (ask?.state !== "open") return;
  asks.update(tx, ask, { state: "withdrawn" });
  if (ask.task !== null) tx.touch("task", ask.task);
}

/** All of a task's open asks, or those of some kinds. */
export function withdrawTaskAsks(tx: Tx, task: string, kinds?: readonly AskKind[]): void {
  for (const ask of listTaskAsks(tx, task))
    if (kinds?.includes(ask.kind) ?? true) withdrawAsk(tx, ask);
}

export function recordAnswer(tx: Tx, ask: Ask, answer: Answer, text: string | null): Ask {
  const answered_by = tx.caller ? actorOf(tx) : "no-approvals mode";
  const answered = asks.update(tx, ask, { state: "answered", answer, text, answered_by });

  const verb = { approve: "Approved", decline: "Declined", reply: "Replied to" }[answer];
  const how = tx.caller ? "" : " automatically, in no-approvals mode";
  record(tx, "ask_answered", `${verb}${how}: ${ask.title}`, ask);

  if (ask.task !== null) tx.touch("task", ask.task);
  return answered;
}

export function askHold(tx: Tx, ask: Ask): Hold {
  const awaited = hasPeople(tx) ? "an answer" : "the owner";
  return {
    kind: "ask",
    reason: `Waiting for ${awaited}: ${ask.title} (ask ${ask.id.slice(0, 6)})`,
  };
}

/** Its successor gets the answers that a session was waiting for. */
export function transferAsks(tx: Tx, from: string, to: string): void {
  for (const ask of listSessionAsks(tx, from)) asks.update(tx, ask, { session: to });
}

/** A permission is for one tool call, so it means nothing once the launch is over. */
export function withdrawPermissionAsks(tx: Tx, { session }: LaunchEnding): void {
  if (session.permission_mode !== "interactive") return;
  for (const ask of listSessionAsks(tx, session.id))
    if (ask.kind === "permission") withdrawAsk(tx, ask);
}
