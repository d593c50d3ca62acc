import { GateVerdict } from "../../../contract/views/tasks.ts";
import { short } from "../../../contract/words.ts";
import { listPeople, oneLine, paragraphs, record, type Tx, untrusted } from "../../kernel/index.ts";
import { findPull } from "../remote/index.ts";
import { post } from "../sessions/index.ts";
import { isOpen, moveTask, type Task } from "../tasks/index.ts";
import {
  askForge,
  creditOf,
  findDescription,
  findStackParent,
  forgetRevision,
  outcomeOf,
  publicText,
} from "../work/index.ts";
import { asRows, gatesWith } from "./judge.ts";
import { GATE_REVIEWS } from "./review.ts";
import { forgetReviews } from "./reviews.ts";
import { addEvidence, readEvidence, writeApprovals } from "./store.ts";
import type { Case, Verdicts } from "./verdict.ts";

/** Each comment by someone who may push wakes the task once. */
export function deliverComments(tx: Tx, task: Task): void {
  if (task.session === null || !isOpen(task) || task.is_committing) return;
  for (const { id, author, text } of findPull(tx, task)?.comments ?? []) {
    const message = `A collaborator wrote on your pull request. Act on it if it is right.\n${untrusted(`comment by ${author}`, text)}`;
    if (!post(tx, task.session, { text: message, key: `comment:${id}`, isProgress: true }))
      continue;
    record(tx, "task_woken", `${task.name} was sent a comment from ${oneLine(author, 80)}.`, {
      task: task.id,
    });
  }
}

/** A retarget to the default branch or the parent's is followed, and the change is judged anew. */
export function followRetarget(tx: Tx, { task, project, pull, revision }: Case): boolean {
  if (!pull || pull.base === task.base) return false;
  const parent = findStackParent(tx, task);
  const isToParent = parent !== undefined && isOpen(parent) && pull.base === parent.branch;
  // A child whose parent has merged is being restacked, which retargets it in its own time.
  if (parent?.branch === task.base && parent.state === "merged") return false;
  if (pull.base !== project.base && !isToParent) return false;

  forgetReviews(tx, task, GATE_REVIEWS);
  writeApprovals(tx, revision, []);
  forgetRevision(tx, moveTask(tx, task, "gating", { base: pull.base }));
  tx.touch("remote", project.id);
  record(tx, "task_changed", `${task.name} was retargeted to ${pull.base}.`, { task: task.id });
  return true;
}

function describePull(tx: Tx, task: Task, sha: string, verdicts: readonly GateVerdict[]): string {
  // Reasons quote logs and findings, which must not become mentions or markup on the forge.
  const rows = verdicts.map(({ gate, verdict }) => `| ${gate} | ${verdict} |`);
  return paragraphs(
    publicText(tx, task).pull_body,
    [`| Gate on ${short(sha)} | Verdict |`, "|---|---|", ...rows].join("\n"),
    [task.request.issue && `For ${task.request.issue.reference}.`, creditOf(tx, task)]
      .filter(Boolean)
      .join(" "),
    `Sluice task \`${task.id}\``,
  );
}

const CREDITED = "credited";

/** Approvers are named once it has merged, since an edit before that could start the checks again. */
export function creditApprovers(tx: Tx, task: Task): void {
  const { receipt } = outcomeOf(tx, task);
  if (!task.pull || task.request.keeps_branch || !receipt?.approvals.length) return;
  const commit = { task: task.id, sha: receipt.head };
  const isNamed =
    receipt.requested_by !== undefined ||
    listPeople(tx).some(({ created_at }) => created_at <= receipt.merged_at);
  if (!isNamed || readEvidence(tx, commit).described === CREDITED) return;
  const body = describePull(tx, task, receipt.head, receipt.gates);
  const request = { action: "describe", pull: task.pull.number, body } as const;
  if (askForge(tx, task, { name: "credit", key: CREDITED }, request))
    addEvidence(tx, commit, { described: CREDITED });
}

/** Publishes the gates' verdict as a status, and keeps the description current. */
export function reportToForge(tx: Tx, { task, revision }: Case, verdicts: Verdicts): void {
  const { pull } = task;
  if (pull === null) return;
  const failed = gatesWith(verdicts, "fail");
  const open = gatesWith(verdicts, "wait", "escalate");
  const unless = open.length > 0 ? ("pending" as const) : ("success" as const);
  const state = failed.length > 0 ? ("failure" as const) : unless;
  const { reported, described } = readEvidence(tx, revision);
  if (reported === state) return;

  const summary = {
    failure: `Failed: ${failed.join(", ")}`,
    pending: "The gates are running",
    success: "Every gate passed",
  }[state];
  // An edit can start a check, such as one on the title. Describing that wait would start it again.
  const isNews = described === undefined || (state !== described && state !== "pending");
  const text = publicText(tx, task);
  const body =
    task.request.keeps_branch || !isNews
      ? null
      : describePull(tx, task, revision.sha, asRows(verdicts, revision.sha));

  const title = body === null ? undefined : findDescription(tx, task)?.title;
  const result = askForge(
    tx,
    task,
    { name: "report", key: `${revision.sha} ${state} ${tx.ports.sha256(JSON.stringify(text))}` },
    { action: "report", pull: pull.number, sha: revision.sha, state, summary, title, body },
  );
  if (result) addEvidence(tx, revision, { reported: state, described: isNews ? state : described });
}
