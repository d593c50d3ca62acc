// What becomes of a line's other candidates when one of them lands.
import type { Tx } from "../../kernel/index.ts";
import { candidateOf, withdraw } from "./candidate.ts";
import { startsWith } from "./plan.ts";
import {
  buildOf,
  idsAboard,
  type Landing,
  landings,
  lineId,
  listOpenLandings,
  readLine,
} from "./store.ts";

export function listOthers(tx: Tx, landing: Landing): Landing[] {
  return listOpenLandings(tx, landing).filter(({ seq }) => seq !== landing.seq);
}

/** The test of an accused task goes on, or a busy line would never let it end. */
export function overtake(tx: Tx, overtaken: readonly Landing[]): void {
  for (const landing of overtaken) {
    const [first = "", ...more] = idsAboard(landing);
    const isAccused = more.length === 0 && readLine(tx, lineId(landing)).accused.includes(first);
    if (isAccused && landing.state === "testing")
      landings.update(tx, landing, { standing: "overtaken" });
    else withdraw(tx, landing);
  }
}

function extendsIt(other: Landing, winner: Landing): boolean {
  const { length } = winner.passengers;
  return (
    other.state === "testing" &&
    other.standing !== "overtaken" &&
    other.passengers.length > length &&
    startsWith(idsAboard(other), idsAboard(winner)) &&
    buildOf(other).steps[length - 1]?.tree === candidateOf(winner).tree
  );
}

/** Once a candidate is to land, only those that were built on top of its tasks are still of use. */
export function makeWayFor(tx: Tx, winner: Landing): void {
  overtake(
    tx,
    listOthers(tx, winner).filter((other) => !extendsIt(other, winner)),
  );
}

/** Those keep their checks, which test the very trees that they would have on the new base. */
export function carryOnAfter(tx: Tx, landed: Landing, tip: string): void {
  const { length } = landed.passengers;
  for (const other of listOthers(tx, landed)) {
    if (!extendsIt(other, landed)) {
      overtake(tx, [other]);
      continue;
    }
    landings.update(tx, other, {
      standing: "behind",
      passengers: other.passengers.slice(length),
      skipped: [],
      build: {
        base_sha: tip,
        base_tree: candidateOf(landed).tree,
        steps: buildOf(other).steps.slice(length),
      },
    });
  }
}
