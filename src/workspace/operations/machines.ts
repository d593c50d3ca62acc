import { DAY_MS, SECOND_MS } from "../../contract/limits.ts";
import * as operations from "../../contract/operations/index.ts";
import { nightLeftMs } from "../core/bounds/index.ts";
import {
  acceptReports,
  assignmentsOf,
  callingMachine,
  describeMachine,
  isEphemeral,
  isSilent,
  machineTarget,
  recordPresence,
} from "../core/machines/index.ts";
import { getSession, launches, numberEntries, recordUsage } from "../core/sessions/index.ts";
import { dismissMachine, noteKeptWork } from "../core/work/index.ts";
import { noteTakeover, restartSteps } from "../features/handoffs/index.ts";
import { dismissAbruptly } from "../features/on-demand/index.ts";
import { keepReplies } from "../features/recall/index.ts";
import { listLingering } from "../features/wakeups/index.ts";
import { callerOf, errandHandler, handler, notFound, readSettings } from "../kernel/index.ts";

const UPLOAD_GAP_MS = { watched: 250, unwatched: 5 * SECOND_MS };

const sync = handler(operations.syncMachine, {
  target: callingMachine,
  run(tx, machine, request) {
    const { sequence, jobs: held } = request;
    if (sequence <= machine.sequence)
      return {
        is_stale: true,
        sequence: machine.sequence,
        jobs: [],
        lingering: [],
        night_left_ms: 0,
      };

    if (isSilent(tx, machine)) restartSteps(tx, { machine: machine.id });
    recordPresence(tx, machine, request);
    // What was spent or set aside is worth knowing, even from a job that is no longer wanted.
    for (const { id, result, set_aside = [], ...job } of held) {
      const usage = job.usage ?? (result?.kind === "launch" ? result.usage : undefined);
      if (usage) recordUsage(tx, { launch: id, machine: machine.id, usage });
      for (const work of set_aside) noteKeptWork(tx, { ...work, machine: machine.id });
    }
    acceptReports(tx, machine, held);

    return (after) => ({
      is_stale: false,
      sequence,
      jobs: assignmentsOf(after, machine, held),
      lingering: listLingering(after, machine),
      night_left_ms: nightLeftMs(after),
    });
  },
});

const revoke = handler(operations.revokeMachine, {
  target: machineTarget,
  run(tx, machine) {
    const dismiss = isEphemeral(machine) ? dismissAbruptly : dismissMachine;
    return { machine: describeMachine(tx, dismiss(tx, machine)) };
  },
});

const appendTranscript = errandHandler(operations.appendTranscript, {
  target(tx, input) {
    const launch = launches.get(tx, input.launch);
    if (launch && launch.machine === callerOf(tx).machine) return { value: launch };
    throw notFound("This machine was given no launch with that id.");
  },
  errand(tx, launch, { offset, entries }) {
    const { resent, fresh } = numberEntries(tx, launch, offset, entries);
    noteTakeover(tx, getSession(tx, launch.session), fresh);
    keepReplies(tx, launch.session, fresh);
    return {
      kind: "write_transcript" as const,
      session: launch.session,
      items: [...resent, ...fresh],
      keep_ms: readSettings(tx).transcript_retention_days * DAY_MS,
    };
  },
  run(tx, launch) {
    tx.effects.topics.add(`transcript:${launch.session}`);
    return { next_upload_ms: UPLOAD_GAP_MS[tx.ports.hasViewers() ? "watched" : "unwatched"] };
  },
});

export const hostHandlers = [sync, revoke, appendTranscript];
