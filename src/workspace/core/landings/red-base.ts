import { HOUR_MS, MINUTE_MS } from "../../../contract/limits.ts";
import { short } from "../../../contract/words.ts";
import { paragraphs, schedule, type Tx, untrusted } from "../../kernel/index.ts";
import { type Ask, asks, raiseAsk, withdrawAsk } from "../asks/index.ts";
import { advanceRerun, awaitRerun } from "../gates/index.ts";
import { getProject, policyOf } from "../projects/index.ts";
import {
  checkBase,
  checkFor,
  clearRed,
  confirmRed,
  findBaseRun,
  findCommitChecks,
  listRedChecks,
  noteBaseRerun,
  type RedBase,
  readBase,
  supersedeRuns,
  touchSubmitted,
} from "../remote/index.ts";
import { SLUICE } from "../sessions/index.ts";
import { baseOf, isOpen, lineOf, listProjectTasks, type Task, tasks } from "../tasks/index.ts";
import { addTask } from "../work/index.ts";
import { mendsBase } from "./boarding.ts";
import { type Line, lineId, readLine, updateLine } from "./store.ts";

/** A base that failed its check is tried again this often, in case the cause was outside it. */
const RECHECK_MS = 15 * MINUTE_MS;

/** How long the rerun of a forge's failure may take before the owner hears that the base is red. */
const DOUBT_MS = HOUR_MS;

function repairName(line: Line, red: RedBase): string {
  return `Repair ${line.base.slice(0, 50)} at ${short(red.sha)}`;
}

function findRepair(tx: Tx, line: Line, red: RedBase): Task | undefined {
  const clause = "WHERE name = ? AND project = ? ORDER BY seq DESC";
  return tasks.find(tx, clause, repairName(line, red), line.project);
}

function isGivenUp(repair: Task): boolean {
  return !isOpen(repair) && repair.state !== "merged";
}

function startRepair(tx: Tx, line: Line, red: RedBase, advice: string | null): void {
  const earlier = findRepair(tx, line, red);
  if (earlier && !isGivenUp(earlier)) return;
  addTask(tx, {
    project: getProject(tx, line.project),
    name: repairName(line, red),
    base: line.base,
    priority: "urgent",
    haste: "now",
    author: SLUICE,
    armedBy: "the repair of a red base",
    request: { is_repair: true },
    prompt: paragraphs(
      `${line.base} itself fails its checks at ${short(red.sha)}, and nothing can merge until it passes. Find the cause and mend it, with the smallest change that is right.`,
      untrusted("ci", paragraphs(red.reason, red.log)),
      advice && `The owner adds: ${advice}`,
    ),
  });
}

function listWaiting(tx: Tx, line: Line): Task[] {
  const submitted = (["landing", "gating"] as const).flatMap((state) =>
    listProjectTasks(tx, line.project, state, 200),
  );
  return submitted.filter(({ base }) => base === line.base);
}

/** A red base gets one repair, started or asked for. If that comes to nothing, the owner is asked. */
export function tendBase(tx: Tx, line: Line): void {
  const { red } = readBase(tx, line.project, line.base);
  const repair = red ? findRepair(tx, line, red) : undefined;
  const lost = repair && isGivenUp(repair) ? repair : undefined;
  const key = `base_red:${lineId(line)}:${red?.sha}${lost ? `:${lost.id}:${lost.ended_at}` : ""}`;
  for (const ask of asks.list(
    tx,
    "WHERE state = 'open' AND kind IN ('base_red', 'repair_lost') AND subject = ?",
    lineId(line),
  )) {
    if (ask.key !== key) withdrawAsk(tx, ask);
  }
  if (!red) return;

  const waiting = listWaiting(tx, line);
  if (red.source === "check" && waiting[0]) recheck(tx, line, red, waiting[0]);
  if (red.is_doubted && isBeingRerun(tx, line, red)) return;
  confirmRed(tx, readBase(tx, line.project, line.base));
  if (waiting.some((task) => task.state === "landing" && mendsBase(tx, task, red.sha))) return;

  if (repair && !lost) return;
  if (!lost && policyOf(getProject(tx, line.project)).repair_base)
    return startRepair(tx, line, red, null);
  raiseAsk(tx, {
    key,
    kind: lost ? "repair_lost" : "base_red",
    subject: lineId(line),
    project: line.project,
    title: `${line.base} is red at ${short(red.sha)}, so nothing lands on it`,
    detail: paragraphs(
      red.reason,
      lost && `The task that was to repair it ended ${lost.state}.`,
      "Approve or reply to start a task that repairs it. Decline to mend it yourself.",
      red.log.slice(-2_000),
    ),
  });
}

function isBeingRerun(tx: Tx, line: Line, red: RedBase): boolean {
  const { sha, since } = red;
  const clause = "WHERE project = ? AND state IN ('working', 'gating', 'landing')";
  const task = tasks.find(tx, clause, line.project);
  if (!task || tx.now >= since + DOUBT_MS) return false;
  schedule(tx, "line", lineId(line), since + DOUBT_MS);

  const checks = listRedChecks(red, findCommitChecks(tx, line.project, sha)?.checks ?? []);
  const runs = checks.flatMap(({ state, run }) => (state === "failed" ? run : []));
  if (runs.length === 0) return checks.some(({ state }) => state === "running");

  const failing = { task, sha, rerun: red.rerun ?? null };
  const rerun = advanceRerun(tx, failing, { kind: "line", id: lineId(line) }, runs);
  if (rerun) noteBaseRerun(tx, readBase(tx, line.project, line.base), rerun);
  const verdict = awaitRerun(
    tx,
    { ...failing, rerun: rerun ?? failing.rerun },
    { kind: "fail", failure: red, runs },
  );
  if (verdict.kind === "wait" && verdict.recheckAt)
    schedule(tx, "line", lineId(line), verdict.recheckAt);
  return verdict.kind === "wait";
}

function recheck(tx: Tx, line: Line, red: RedBase, task: Task): void {
  const check = checkFor(tx, task);
  const base = readBase(tx, line.project, line.base);
  if (!check) return clearRed(tx, base);

  const dueAt = Math.max(red.since, line.rechecked_at) + RECHECK_MS;
  if (tx.now >= dueAt) {
    supersedeRuns(tx, [findBaseRun(tx, check.id, red.sha)]);
    updateLine(tx, line, { rechecked_at: tx.now });
    // Their verdicts quote that run.
    touchSubmitted(tx, line.project);
  }
  schedule(tx, "line", lineId(line), tx.now >= dueAt ? tx.now + RECHECK_MS : dueAt);
  const outcome = checkBase(tx, check, { sha: red.sha, branch: line.base }, null);
  if (outcome?.failure === null) clearRed(tx, base);
}

export function answerRedBaseAsk(tx: Tx, ask: Ask): void {
  if (ask.subject === null || ask.answer === "decline") return;
  const line = readLine(tx, ask.subject);
  const { red } = readBase(tx, line.project, line.base);
  if (red) startRepair(tx, line, red, ask.text);
}

/** A red base is checked again only while a task waits on it, so each new one must say so. */
export function touchRedLine(tx: Tx, task: Task): void {
  if (readBase(tx, task.project, baseOf(task)).red) tx.touch("line", lineOf(task));
}

export function touchRepairedLine(tx: Tx, task: Task): void {
  if (task.request.is_repair) touchRedLine(tx, task);
}
