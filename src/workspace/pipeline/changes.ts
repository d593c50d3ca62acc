import { DAY_MS } from "../../contract/limits.ts";
import { wakeAtMidnight } from "../core/bounds/index.ts";
import { touchLines, touchOpenLandings } from "../core/landings/index.ts";
import {
  offerSlots,
  reconcileWaitingJobs,
  touchProjects,
  wakeWhenFree,
} from "../core/machines/index.ts";
import { auditAfterRestore, touchWatches } from "../core/remote/index.ts";
import { reconcileBudgets, touchHeldSessions } from "../core/sessions/index.ts";
import { touchTasks } from "../core/work/index.ts";
import { reconcileMaintenance, reviewUnpriced } from "../features/controls/index.ts";
import { touchTrackers } from "../features/issues/index.ts";
import { reconcileStranded, touchMoves } from "../features/moves/index.ts";
import { rebuildIndex } from "../features/recall/index.ts";
import { removeLeadlessSchedules, touchOverdue } from "../features/recipes/index.ts";
import { reconcileDigest } from "../features/statistics/index.ts";
import { touchClaimed } from "../features/wakeups/index.ts";
import { type ChangeKind, type Steps, schedule } from "../kernel/index.ts";
import { approveAutomatically } from "./answers.ts";

/** Everything that waits to start a turn. */
const TURNS: Steps = {
  offerSlots,
  touchHeldSessions,
  touchClaimed,
  reviewUnpriced,
  reconcileStranded,
};

/** Everything that is on its way to a merge. */
const MERGES: Steps = { touchTasks, touchLines };

const MACHINES: Steps = { reconcileWaitingJobs, touchProjects, ...TURNS, touchTasks, touchMoves };
const BOUNDS: Steps = { reconcileBudgets, wakeAtMidnight, touchOverdue, ...TURNS, ...MERGES };
const CHORES: Steps = {
  reconcileDigest,
  housekeeping: (tx) => schedule(tx, "housekeeping", "", tx.now + DAY_MS),
};

/** Who is woken by each change that is wider than one subject. */
export const CHANGES: Readonly<Record<ChangeKind, Steps>> = {
  created: CHORES,
  startup: { reconcileMaintenance },
  machines_changed: MACHINES,
  accounts_changed: { offerSlots, wakeWhenFree, reconcileStranded },
  people_changed: { touchTrackers },
  project_changed: { touchProjects, touchWatches, touchTrackers, ...TURNS, ...MERGES },
  lead_removed: { touchTasks, removeLeadlessSchedules },
  checks_changed: { touchOpenLandings },
  bounds_changed: BOUNDS,
  settings_changed: { approveAutomatically, reconcileDigest, ...BOUNDS },
  // A backup holds no jobs, so every owner of one must ask again.
  restored: {
    auditAfterRestore,
    rebuildIndex,
    reconcileMaintenance,
    approveAutomatically,
    wakeWhenFree,
    touchWatches,
    touchTrackers,
    ...MACHINES,
    ...BOUNDS,
    ...CHORES,
  },
};
