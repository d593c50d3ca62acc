import { CircleCheck, CircleDashed } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useRead } from "../data/queries.ts";
import { AddProjectButton } from "../projects/add-project.tsx";
import { ProjectHolds } from "../projects/holds.tsx";
import { Mark } from "../tasks/marks.tsx";
import { NewTaskButton } from "../tasks/new-task.tsx";

const DONE = { title: "Done", icon: CircleCheck, tone: "good" } as const;
const TO_DO = { title: "To do", icon: CircleDashed, tone: "plain" } as const;

function Step({
  title,
  isDone,
  action,
  children,
}: {
  title: string;
  isDone: boolean;
  action?: ReactNode;
  children: ReactNode;
}) {
  return (
    <li className="row top">
      <Mark look={isDone ? DONE : TO_DO} />
      <div className="grow stack tight">
        <strong>{title}</strong>
        <p className="muted">{children}</p>
        {action && <div className="step-action stack snug">{action}</div>}
      </div>
    </li>
  );
}

/** From an empty workspace to a first task. */
export function FirstSteps() {
  const machines = useRead("list_machines", {}).data?.machines ?? [];
  const projects = useRead("list_projects", {}).data?.projects;
  const ready = machines.find(
    ({ state, profiles }) => state === "reachable" && profiles.length > 0,
  );
  const hasProject = projects !== undefined && projects.length > 0;

  return (
    <section className="stack">
      <h2 className="ask-title">From here to a merged task</h2>
      <ol className="card rows">
        <Step title="Have a machine with an agent" isDone={ready !== undefined}>
          {ready ? (
            `${ready.name} runs ${ready.profiles.map(({ name }) => name).join(", ")}.`
          ) : (
            <>
              Install Claude Code or Codex on a machine and log it in.{" "}
              <Link href="/machines">Link the machine</Link> if it is not listed.
            </>
          )}
        </Step>
        <Step
          title="Add a project"
          isDone={hasProject}
          action={hasProject ? <ProjectHolds projects={projects} /> : <AddProjectButton />}
        >
          A repository, and the command that must pass before anything merges. In a terminal,{" "}
          <code>sluice init</code> finds both.
        </Step>
        <Step title="Start a task" isDone={false} action={hasProject && <NewTaskButton />}>
          Say what you want. An agent does it in its own worktree, and repairs whatever the gates
          refuse.
        </Step>
        <Step title="Approve the merge" isDone={false}>
          When every gate passes, it appears on this page with its evidence.
        </Step>
      </ol>
    </section>
  );
}
