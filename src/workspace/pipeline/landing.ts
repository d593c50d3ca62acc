import {
  advanceLine,
  build,
  discard,
  dropUnready,
  landings,
  landPassed,
  lineId,
  readLine,
  swap,
  tendBase,
  whileReady,
} from "../core/landings/index.ts";
import { type Steps, stagesOf } from "../kernel/index.ts";

/** A line is the tasks that are ready to land on one base. */
export const LINE_STEPS: Steps = {
  // While the base itself fails, only its repair may board.
  red_base: (tx, id) => tendBase(tx, readLine(tx, id)),
  // A candidate goes when one of its tasks is no longer as it boarded.
  unready: (tx, id) => dropUnready(tx, readLine(tx, id)),
  // When a candidate has passed, every gate is read again, and it commits.
  land: (tx, id) => landPassed(tx, readLine(tx, id)),
  // `planLine` chooses the candidates to test next.
  board: advanceLine,
};

const during = stagesOf((tx, seq) => landings.get(tx, Number(seq)));

/** A landing: building → testing → committing → landed, or void. */
export const LANDING_STAGES: Steps = {
  // A host merges the passengers onto the base, and publishes that as the candidate.
  build: during(["building"], whileReady(build)),
  // Its line runs the check, since what to test depends on the other candidates too.
  test: during(["testing"], (tx, landing) => tx.touch("line", lineId(landing))),
  // A host moves the base, and then looks at what the remote did.
  swap: during(["committing"], swap),
  // The candidate's branch goes.
  discard: during(["void"], discard),
};
