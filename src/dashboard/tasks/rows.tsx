import { memo } from "react";
import { Link } from "wouter";
import type { Task } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { Badge, Time } from "../components/inline.tsx";
import { GatePips, lookOf, Mark, noteOf, STATES } from "./marks.tsx";

const lastChange = (task: Task) => task.ended_at ?? task.started_at ?? task.created_at;

function Labels({ task }: { task: Task }) {
  if (task.ended_at !== null) return null;
  return (
    <>
      {lookOf(task) !== STATES[task.state] && (
        <Badge tone={lookOf(task).tone}>{lookOf(task).title.toLowerCase()}</Badge>
      )}
      {task.priority !== "normal" && (
        <Badge tone={task.priority === "background" ? "plain" : "bad"}>{task.priority}</Badge>
      )}
      {task.armed && <Badge tone="accent">armed</Badge>}
    </>
  );
}

export const TaskRow = memo(({ task }: { task: Task }) => (
  <Link className="task-row" href={`/tasks/${task.id}`}>
    <Mark look={lookOf(task)} />
    <span className="task-words">
      <strong className="clip">{task.name}</strong>
      <span className="clip muted">{noteOf(task)}</span>
    </span>
    <span className="row nowrap only-wide">
      {task.group && <Badge>{task.group}</Badge>}
      <Labels task={task} />
      {task.ended_at === null && <GatePips gates={task.gates} />}
      <span className="project clip muted small">{task.project}</span>
      <span className="cost muted small">{describeCost(task.usage)}</span>
    </span>
    <Time at={lastChange(task)} />
  </Link>
));

export const TaskCard = memo(({ task }: { task: Task }) => (
  <Link className="card task-card stack tight" href={`/tasks/${task.id}`}>
    <span className="row muted small">
      <span className="grow clip">{task.project}</span>
      <Time at={lastChange(task)} />
    </span>
    <strong>{task.name}</strong>
    {noteOf(task) && <span className="muted small clamp">{noteOf(task)}</span>}
    <span className="row wrap">
      {task.ended_at === null && <GatePips gates={task.gates} />}
      <Labels task={task} />
    </span>
  </Link>
));

/** A short list of tasks, for a side column. */
export function TaskLinks({ tasks }: { tasks: readonly Task[] }) {
  return (
    <ul className="card rows">
      {tasks.map((task) => (
        <li key={task.id} className="row top">
          <Mark look={lookOf(task)} />
          <div className="grow">
            <Link href={`/tasks/${task.id}`}>
              <strong>{task.name}</strong>
            </Link>
            <div className={`muted small ${task.holds.length > 0 ? "clamp" : "clip"}`}>
              {noteOf(task)}
            </div>
          </div>
          <Time at={lastChange(task)} />
        </li>
      ))}
    </ul>
  );
}
