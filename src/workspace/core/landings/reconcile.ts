import { type Hold, isStuck, listed, schedule, type Tx } from "../../kernel/index.ts";
import type { Trouble } from "../asks/index.ts";
import { jobHolds } from "../machines/index.ts";
import { baseCheckOwner, readBase } from "../remote/index.ts";
import { lineOf, type Task } from "../tasks/index.ts";
import { board, listReady, mendsBase } from "./boarding.ts";
import { build, tasksAboard, voidLanding } from "./candidate.ts";
import { commit, swap } from "./committing.ts";
import { tendBase } from "./red-base.ts";
import {
  findOpenLanding,
  type Landing,
  type Line,
  lineId,
  listBlockedLines,
  ownerOf,
  readLine,
  streakOf,
  updateLine,
} from "./store.ts";
import { forgeOnCandidate, test } from "./testing.ts";

/** Takes a base's one open landing as far as it can go: build, test, commit, swap. */
export function reconcileLine(tx: Tx, id: string): void {
  tendBase(tx, readLine(tx, id));
  const line = readLine(tx, id);
  // It is in trouble only while a task waits on it.
  if (line.blocked && isStuck(streakOf(line.blocked))) tx.touch("stuck");
  let landing = findOpenLanding(tx, line) ?? open(tx, line);
  if (landing && landing.state !== "committing" && voidIfOvertaken(tx, landing)) return;

  if (landing?.state === "building") landing = build(tx, landing);
  if (landing?.state === "testing") {
    const checks = test(tx, landing);
    landing = checks && commit(tx, landing, checks);
  }
  if (landing?.state === "committing") swap(tx, landing);
}

function open(tx: Tx, line: Line): Landing | undefined {
  if (line.halted_by !== null) return undefined;
  if (!line.blocked || line.blocked.retry_at <= tx.now) return board(tx, line);
  schedule(tx, "line", ownerOf(line).id, line.blocked.retry_at);
  return undefined;
}

function voidIfOvertaken(tx: Tx, landing: Landing): boolean {
  const gone = tasksAboard(tx, landing).filter(
    (task, index) =>
      task.state !== "landing" ||
      task.base !== landing.base ||
      task.published !== landing.passengers[index]?.head.sha,
  );
  if (gone.length > 0)
    voidLanding(tx, landing, `${listed(gone.map(({ name }) => name))} is no longer ready.`);
  return gone.length > 0;
}

export function landingHolds(tx: Tx, task: Task): Hold[] {
  if (task.state !== "landing") return [];
  const line = readLine(tx, lineOf(task));
  const landing = findOpenLanding(tx, line);
  const holds = jobHolds(tx, ownerOf(line));
  const add = (kind: string, reason: string) => holds.push({ kind, reason });

  const { red } = readBase(tx, line.project, line.base);
  if (red && !mendsBase(tx, task, red.sha))
    add("base_red", `${line.base} itself is red, so landings wait for its repair. ${red.reason}`);
  if (line.halted_by !== null)
    add(
      "landing",
      `Landings on ${line.base} wait for the owner's answer to the ask ${line.halted_by}.`,
    );
  if (line.blocked && (line.blocked.tries > 2 || line.blocked.retry_at > tx.now || !landing))
    add("landing", line.blocked.reason);
  if (!landing) return holds;

  if (landing.build && landing.failure)
    holds.push(...jobHolds(tx, baseCheckOwner(task, landing.build.base_sha)));
  if (!landing.passengers.some((passenger) => passenger.task === task.id)) {
    add("train", `Waiting for the landing ahead of it on ${line.base}.`);
  }
  const forge = forgeOnCandidate(tx, landing);
  if (forge && forge.kind !== "pass" && forge.kind !== "fail")
    add("landing", `On the candidate: ${forge.reason}`);
  return holds;
}

export function listStuckLines(tx: Tx): Trouble[] {
  return listBlockedLines(tx).flatMap((line) => {
    const { project, base, blocked } = line;
    if (!blocked || !isStuck(streakOf(blocked)) || listReady(tx, line).length === 0) return [];
    function retry(): void {
      updateLine(tx, line, { blocked: null });
      tx.touch("line", lineId(line));
    }
    return {
      project,
      since: blocked.since ?? 0,
      reason: `Landing on ${base}: ${blocked.reason}`,
      retry,
    };
  });
}
