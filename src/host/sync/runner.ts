import { randomBytes } from "node:crypto";
import { type JobResult, type JobSpec, SetAside } from "../../contract/jobs/index.ts";
import type { Assignment, SyncReply } from "../../contract/sync.ts";
import { formatToken } from "../../contract/token.ts";
import { removeFolder } from "../disk/trees.ts";
import { sandboxFor } from "../environment/sample.ts";
import type { Sandbox } from "../environment/view.ts";
import type { HostConfig } from "../home/config.ts";
import type { JobContext } from "../jobs/context.ts";
import { performJob } from "../jobs/index.ts";
import { hasBegun, runLaunch } from "../launch/index.ts";
import { launchFolder } from "../launch/order.ts";
import { sendControl } from "../launch/supervisor.ts";
import type { Control } from "../supervisor/order.ts";
import { entryKey, type JournalEntry, type Outcome, removeEntry, writeEntry } from "./journal.ts";
import type { Link } from "./link.ts";
import { outcomeOf } from "./outcome.ts";
import { type Held, planSpare, planStarts, planSync } from "./plan.ts";

const FIRST_ATTEMPT = 1;

export interface Job extends Held, JournalEntry {
  state: Held["state"];
  stop?: Held["stop"];
  is_spare?: boolean;
  outcome?: Outcome;
  /** What its supervisor was last told. */
  control?: string;
  withdrawal: AbortController;
}

export interface RunnerOptions
  extends Pick<JobContext, "paths" | "sluiceProgram" | "ports" | "signal" | "afterwards"> {
  config(): HostConfig;
  sandbox(): Sandbox;
  linkOf(machine: string): Link | undefined;
  /** A job has ended, so there is a result to report or a slot to offer. */
  onEnded(job: Job): void;
  /** Runs a write to disk whose failure must not take the host down. */
  readonly tolerate: (write: () => void) => void;
}

/** Holds the jobs of every link, and carries out what `plan.ts` decides. */
export function createRunner(options: RunnerOptions) {
  const { paths, signal: closing, tolerate } = options;
  const jobs = new Set<Job>();
  const heldFor = (machine: string) => [...jobs].filter((job) => job.machine === machine);

  function hold(entry: JournalEntry): Job {
    const state = entry.outcome ? "finished" : "waiting";
    const job: Job = { ...entry, state, withdrawal: new AbortController() };
    jobs.add(job);
    return job;
  }

  function accept(link: Link, { id, attempt, spec }: Assignment & { spec: JobSpec }): void {
    const { machine, workspace } = link.stored;
    if (spec.kind !== "launch") return void hold({ machine, id, attempt, spec });
    const token = formatToken(workspace, randomBytes(24).toString("hex"));
    // A launch that cannot be journaled is not taken, and so is offered again.
    writeEntry(paths, { machine, id, attempt, spec, token });
    hold({ machine, id, attempt, spec, token });
  }

  function forget(job: Job): void {
    jobs.delete(job);
    removeEntry(paths, job);
    if (job.spec.kind === "launch")
      options.afterwards(removeFolder(launchFolder(paths, entryKey(job))));
  }

  function steer(job: Job, control: Control): void {
    job.stop = control.stop;
    if (control.stop) job.withdrawal.abort();
    const text = JSON.stringify(control);
    if (job.spec.kind !== "launch" || text === job.control) return;
    sendControl(launchFolder(paths, entryKey(job)), control);
    job.control = text;
  }

  function perform(job: Job, link: Link, setAside: SetAside[]): Promise<JobResult> {
    const { id, spec, token = "", withdrawal } = job;
    // A withdrawn launch still has its work to save, so only the host's end cuts it short.
    const signal = spec.kind === "launch" ? closing : withdrawal.signal;
    const context: JobContext = {
      ...options,
      config: options.config(),
      sandbox: sandboxFor(options.sandbox(), paths, spec),
      key: entryKey(job),
      isRetry: job.attempt > FIRST_ATTEMPT,
      setAside,
      signal,
      confirm: () => link.confirm().then(() => signal.throwIfAborted()),
    };
    if (spec.kind !== "launch") return performJob(context, spec);
    return runLaunch(context, { id, spec, token, link, stopped: withdrawal.signal });
  }

  async function run(job: Job, link: Link): Promise<void> {
    job.state = "running";
    const outcome = await outcomeOf(job.spec, (setAside) => perform(job, link, setAside));
    if (closing.aborted) return;
    if (isAbandoned(job)) tolerate(() => forget(job));
    else if (job.spec.kind === "check" && job.withdrawal.signal.aborted) {
      // It gave way to a check that was needed.
      [job.state, job.withdrawal] = ["waiting", new AbortController()];
    } else {
      [job.state, job.outcome] = ["finished", outcome];
      tolerate(() => writeEntry(paths, job));
    }
    options.onEnded(job);
    startWhatFits();
  }

  function start(job: Job): void {
    const link = options.linkOf(job.machine);
    if (link) options.afterwards(run(job, link));
  }

  function startWhatFits(): void {
    if (closing.aborted) return;
    const { slots, check_slots } = options.config();
    planStarts([...jobs], slots).forEach(start);
    const spare = planSpare([...jobs], check_slots);
    for (const job of spare.stop) job.withdrawal.abort();
    spare.start.forEach(start);
  }

  closing.addEventListener("abort", () => {
    for (const job of jobs) if (job.spec.kind !== "launch") job.withdrawal.abort();
  });

  return {
    all: (): Job[] => [...jobs],
    startWhatFits,
    /** An agent that is already running is followed again at once. The rest await a sync. */
    recover(entry: JournalEntry): void {
      const job = hold(entry);
      if (job.state === "waiting" && hasBegun(paths, entryKey(job))) start(job);
    },
    obey(link: Link, reply: SyncReply): void {
      const { machine } = link.stored;
      for (const assignment of planSync(heldFor(machine), reply).accept) {
        tolerate(() => accept(link, assignment));
      }
      const plan = planSync(heldFor(machine), reply);
      for (const job of plan.forget) tolerate(() => forget(job));
      for (const job of plan.abandon) {
        job.state = "abandoned";
        tolerate(() => steer(job, { stop: "now" }));
      }
      for (const { job, assignment } of plan.steer) {
        const { stop, messages, budget_usd } = assignment;
        job.is_spare = assignment.is_spare;
        tolerate(() => steer(job, { stop, messages, budget_usd }));
      }
      startWhatFits();
    },
  };
}

export function isAbandoned(job: Job): boolean {
  return job.state === "abandoned";
}
