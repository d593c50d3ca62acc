import {
  Check,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleSlash,
  CircleStop,
  CircleX,
  Clock,
  Contrast,
  GitMerge,
  GitPullRequestArrow,
  type LucideIcon,
  Minus,
  X,
} from "lucide-react";
import { gateName } from "../../client/format.ts";
import type { GateVerdict, Hold, Task, TaskState } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import { Badge, Sentence, type Tone } from "../components/inline.tsx";
import { holdInPageWords } from "../components/wording.ts";

interface Look {
  readonly title: string;
  readonly icon: LucideIcon;
  readonly tone: Tone;
}

export const STATES: Record<TaskState, Look> = {
  queued: { title: "Queued", icon: CircleDashed, tone: "plain" },
  working: { title: "Working", icon: CircleDot, tone: "accent" },
  gating: { title: "Gating", icon: Contrast, tone: "warn" },
  landing: { title: "Landing", icon: GitPullRequestArrow, tone: "good" },
  merged: { title: "Merged", icon: GitMerge, tone: "merged" },
  done: { title: "Done", icon: CircleCheck, tone: "good" },
  dropped: { title: "Dropped", icon: CircleSlash, tone: "plain" },
  failed: { title: "Failed", icon: CircleX, tone: "bad" },
};

const VERDICTS: Record<GateVerdict["verdict"], Look> = {
  pass: { title: "passed", icon: Check, tone: "good" },
  wait: { title: "waiting", icon: Clock, tone: "plain" },
  fail: { title: "failed", icon: X, tone: "bad" },
  escalate: { title: "needs you", icon: CircleAlert, tone: "warn" },
  off: { title: "off", icon: Minus, tone: "plain" },
};

export function Mark({ look: { title, icon: Icon, tone } }: { look: Look }) {
  return <Icon className="toned" data-tone={tone} role="img" aria-label={title} />;
}

export function StateIcon({ state }: { state: TaskState }) {
  return <Mark look={STATES[state]} />;
}

const HALTS: Partial<Record<Hold["kind"], Look>> = {
  paused: { title: "Paused", icon: CirclePause, tone: "warn" },
  stopped: { title: "Stopped", icon: CircleStop, tone: "warn" },
  workspace_stopped: { title: "Stopped", icon: CircleStop, tone: "warn" },
};
const WAITING: Look = { title: "Waiting", icon: Clock, tone: "plain" };

/** A task that is in the working stage is not always at work. */
export function lookOf({ state, holds, is_running, ended_at }: Task): Look {
  if (ended_at !== null || is_running) return STATES[state];
  const halt = holds.map(({ kind }) => HALTS[kind]).find(Boolean);
  return halt ?? (state === "working" && holds.length > 0 ? WAITING : STATES[state]);
}

export function StateBadge({ task }: { task: Task }) {
  const { title, icon: Icon, tone } = lookOf(task);
  return (
    <Badge tone={tone}>
      <Icon />
      {title}
    </Badge>
  );
}

const inForce = (gates: readonly GateVerdict[]) => gates.filter(({ verdict }) => verdict !== "off");

export function GateBadges({ gates }: { gates: readonly GateVerdict[] }) {
  return (
    <div className="row wrap badges">
      {inForce(gates).map(({ gate, verdict }) => (
        <Badge key={gate} tone={VERDICTS[verdict].tone}>
          <Mark look={VERDICTS[verdict]} />
          {gateName(gate)}
        </Badge>
      ))}
    </div>
  );
}

/** One pip for each gate, small enough for a row of a list. */
export function GatePips({ gates }: { gates: readonly GateVerdict[] }) {
  const shown = inForce(gates);
  const label = shown.map(({ gate, verdict }) => `${gate} ${VERDICTS[verdict].title}`).join(", ");
  if (shown.length === 0) return null;
  return (
    <span className="pips" role="img" aria-label={label} title={label}>
      {shown.map(({ gate, verdict }) => (
        <i key={gate} data-tone={VERDICTS[verdict].tone} />
      ))}
    </span>
  );
}

export function GateList({ gates }: { gates: readonly GateVerdict[] }) {
  return (
    <ul className="gates">
      {inForce(gates).map(({ gate, verdict, reason }) => (
        <li key={gate} className="row top">
          <Mark look={VERDICTS[verdict]} />
          <strong>{gateName(gate)}</strong>
          <span className={verdict === "pass" ? "muted" : undefined}>
            <Sentence text={reason} />
          </span>
        </li>
      ))}
    </ul>
  );
}

/** The one thing most worth knowing about a task. */
export function noteOf(task: Task): string {
  const reasons = task.holds.map((hold) => holdInPageWords(hold).replaceAll("`", ""));
  if (reasons.length > 0) return reasons.join(" ");
  if (task.merged_sha) return `${short(task.merged_sha)} on ${task.base}`;
  if (task.position !== null) return `Number ${task.position} in the queue`;
  return task.end_reason ?? task.status_line ?? "";
}
