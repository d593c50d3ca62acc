import { reconcileStuck } from "../core/asks/index.ts";
import { reconcileNight } from "../core/bounds/index.ts";
import { candidatesToWatch } from "../core/landings/index.ts";
import {
  reconcileLease,
  reconcileProject,
  reconcileQuestion,
  reconcileWaitingJobs,
  wakeWhenMachineIsFree,
} from "../core/machines/index.ts";
import {
  reconcileAudit,
  reconcileBaseCheck,
  reconcileWatch,
  scheduleWatch,
} from "../core/remote/index.ts";
import { reconcileBudgets } from "../core/sessions/index.ts";
import { admitNext, recheckBrakes } from "../core/work/index.ts";
import { wakeForRetries } from "../features/alerts/index.ts";
import {
  reconcileBatch,
  touchStartingBatch,
  withdrawLapsedAsks,
} from "../features/batches/index.ts";
import { reconcileMaintenance } from "../features/controls/index.ts";
import { reconcileTracker } from "../features/issues/index.ts";
import { trimJournal } from "../features/memory/index.ts";
import { reconcileStranded } from "../features/moves/index.ts";
import { dismissIfSilent, lookOnArrival, pushKeptWork } from "../features/on-demand/index.ts";
import { catchUpIndex, forgetExpired } from "../features/recall/index.ts";
import { reconcileSchedule } from "../features/recipes/index.ts";
import { forgetOldDetail, reconcileDigest } from "../features/statistics/index.ts";
import { claimForMaintenance } from "../features/wakeups/index.ts";
import { keepHouse, type Steps, type SubjectKind } from "../kernel/index.ts";
import { approveAutomatically, listTroubles } from "./answers.ts";
import { CHANGES } from "./changes.ts";
import { LANDING_STAGES, LINE_STEPS } from "./landing.ts";
import { TASK_STAGES } from "./task.ts";
import { fillSlots, SESSION_STEPS } from "./turn.ts";

/** What `tx.touch(kind, id)`, a timer or a job's result sets off. */
export const SUBJECTS: Readonly<Record<SubjectKind, Steps>> = {
  task: TASK_STAGES,
  line: LINE_STEPS,
  landing: LANDING_STAGES,
  session: SESSION_STEPS,

  queue: { admit: admitNext, brakes: recheckBrakes },
  slots: { fillSlots },
  budgets: { reconcileBudgets },
  approvals: { approveAutomatically },
  stuck: { ask: (tx) => reconcileStuck(tx, listTroubles(tx)) },

  jobs: { reconcileWaitingJobs },
  machine: { wakeWhenMachineIsFree, lookOnArrival },
  lease: { reconcileLease, dismissIfSilent },
  kept: { pushKeptWork },
  question: { reconcileQuestion },
  stranded: { reconcileStranded },

  project: { verify: reconcileProject, batch: touchStartingBatch, tracker: reconcileTracker },
  remote: { scheduleWatch },
  watch: { look: (tx, project) => reconcileWatch(tx, project, candidatesToWatch(tx, project)) },
  tracker: { reconcileTracker },
  base_check: { reconcileBaseCheck },
  audit: { reconcileAudit },

  batch: { reconcileBatch, withdrawLapsedAsks },
  schedule: { reconcileSchedule },
  night: { reconcileNight },
  maintenance: { lease: reconcileMaintenance, wakeups: claimForMaintenance },
  digest: { reconcileDigest },
  alerts: { wakeForRetries },
  housekeeping: { keepHouse, trimJournal, forgetExpired, forgetOldDetail },
  search_index: { catchUpIndex },
  search_expiry: { forgetExpired },
  ...CHANGES,
};
