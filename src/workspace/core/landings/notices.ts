import type { Hold, HoldKind } from "../../../contract/holds.ts";
import { faultHolds, isStuck, type Tx } from "../../kernel/index.ts";
import type { Trouble } from "../asks/index.ts";
import { jobHolds } from "../machines/index.ts";
import { baseCheckOwner, readBase } from "../remote/index.ts";
import { lineOf, type Task } from "../tasks/index.ts";
import { listReady, mendsBase } from "./boarding.ts";
import {
  buildOf,
  idsAboard,
  lineId,
  listBlockedLines,
  listOpenLandings,
  ownerOf,
  readLine,
  streakOf,
  updateLine,
} from "./store.ts";
import { forgeOnCandidate } from "./testing.ts";

export function landingHolds(tx: Tx, task: Task): Hold[] {
  if (task.state !== "landing") return [];
  const line = readLine(tx, lineOf(task));
  const open = listOpenLandings(tx, line);
  const own = open.filter((each) => idsAboard(each).includes(task.id));
  const landing =
    open.find(({ state }) => state === "committing") ??
    own.find(({ failure }) => !failure) ??
    open.find(({ failure }) => !failure) ??
    open[0];
  const holds = faultHolds(tx, [{ kind: "line", id: lineId(line) }]);
  if (landing) holds.push(...faultHolds(tx, [ownerOf(landing)]), ...jobHolds(tx, ownerOf(landing)));
  const add = (kind: HoldKind, reason: string) => holds.push({ kind, reason });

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

  for (const failed of open.filter(({ failure }) => failure).slice(0, 1))
    holds.push(...jobHolds(tx, baseCheckOwner(task, buildOf(failed).base_sha)));
  if (line.suspects.includes(task.id) && !idsAboard(landing).includes(task.id))
    add(
      "train",
      `It failed together with other tasks on ${line.base}, and shorter trains are being tested.`,
    );
  else if (!idsAboard(landing).includes(task.id))
    add("train", `Waiting for the landing ahead of it on ${line.base}.`);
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
