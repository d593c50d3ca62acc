import {
  advanceLine,
  build,
  discard,
  landings,
  readLine,
  swap,
  tendBase,
  testAndCommit,
  whileReady,
} from "../core/landings/index.ts";
import { type Steps, stagesOf } from "../kernel/index.ts";

/** A line is the tasks that are ready to land on one base. */
export const LINE_STEPS: Steps = {
  // While the base itself fails, only its repair may board.
  red_base: (tx, id) => tendBase(tx, readLine(tx, id)),
  // `planLine` chooses who boards the next landing.
  board: (tx, id) => advanceLine(tx, readLine(tx, id)),
};

const during = stagesOf((tx, seq) => landings.get(tx, Number(seq)));

/** A landing: building → testing → committing → landed, or void. */
export const LANDING_STAGES: Steps = {
  // A host merges the passengers onto the base, and publishes that as the candidate.
  build: during(["building"], whileReady(build)),
  // The check runs on the candidate. If it passes, every gate is read again, and the landing commits.
  test: during(["testing"], whileReady(testAndCommit)),
  // A host moves the base, and then looks at what the remote did.
  swap: during(["committing"], swap),
  // The candidate's branch goes.
  discard: during(["void"], discard),
};
