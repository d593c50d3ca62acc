import { Play, Zap, ZapOff } from "lucide-react";
import type { Task } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { ActionMenu } from "../acting/menu.tsx";
import { useMergeRights } from "../acting/rights.ts";
import { StopButton } from "../session/stop-button.tsx";
import { endedActions, openActions } from "./actions.ts";

/** Beside the diff of `shownSha`, nothing is offered that would merge another commit. */
export function TaskControls({ task, shownSha }: { task: Task; shownSha: string | undefined }) {
  const { id, name } = task;
  const rights = useMergeRights();
  const mayApprove = rights.mayApprove(task) && (shownSha === undefined || shownSha === task.head);
  if (task.ended_at !== null)
    return <ActionMenu label="More controls" actions={endedActions(task)} />;
  const isPaused = task.holds.some(({ kind }) => kind === "paused");
  return (
    <>
      {isPaused && (
        <Action
          label="Resume"
          icon={Play}
          operation="resume_task"
          given={{ task: id }}
          done={`${name} goes on.`}
        />
      )}
      {task.is_running && <StopButton session={id} />}
      {(task.armed || (mayApprove && rights.mayArm(task.project))) && (
        <Action
          label={task.armed ? "Disarm" : "Merge when green"}
          icon={task.armed ? ZapOff : Zap}
          operation={task.armed ? "disarm" : "arm"}
          given={{ task: id }}
          done={
            task.armed ? `${name} will wait for you.` : `${name} will merge once its gates pass.`
          }
        />
      )}
      <ActionMenu label="More controls" actions={openActions(task, mayApprove)} />
    </>
  );
}
