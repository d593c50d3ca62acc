import { Check } from "lucide-react";
import type { Ask, Task, TaskDetails } from "../../client/index.ts";
import { plural, short } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import { maySteer, useMergeRights } from "../acting/rights.ts";
import { Dialog, Opens } from "../components/dialog.tsx";
import { Sha } from "../components/inline.tsx";
import { useRead } from "../data/queries.ts";
import { Attention } from "../home/attention.tsx";
import { signOffAction } from "../task/approving.ts";
import { GateList, GatePips, noteOf } from "../tasks/marks.tsx";
import type { Place } from "./comments.ts";
import { NextTask } from "./next-task.tsx";
import { SendReview } from "./send-review.tsx";

interface ApproveProps {
  readonly task: Task;
  readonly sha: string;
  readonly asks: readonly Ask[];
  readonly unsent: number;
}

/** It sends the commit whose diff is shown, so it can approve no other. */
function Approve({ task, sha, asks, unsent }: ApproveProps) {
  const mayApprove = useMergeRights().mayApprove(task) && maySteer(task);
  const look = { icon: Check, look: "primary" } as const;
  const ask = asks.find((each) => each.kind === "merge" && each.sha === sha);
  if (ask?.answers.includes("approve")) {
    const warning = `You have ${plural(unsent, "comment")} that the agent has not seen. Commit ${short(sha)} merges as it is.`;
    return (
      <Action
        {...look}
        label="Approve"
        operation="answer_ask"
        given={{ ask: ask.id, answer: "approve", sha }}
        explanation={unsent > 0 ? warning : undefined}
        done={`Approved: ${task.name}`}
      />
    );
  }
  const maySignOff =
    asks.length === 0 && task.state === "gating" && task.head === sha && mayApprove;
  return maySignOff && <Action {...look} {...signOffAction(task.id, sha)} />;
}

function statusOf(task: Task, sha: string, ask: Ask | undefined): string {
  if (!ask) return noteOf(task);
  return ask.sha && ask.sha !== sha ? `Commit ${short(ask.sha)} waits for your answer.` : ask.title;
}

interface ReviewBarProps {
  readonly details: TaskDetails;
  readonly sha: string;
  readonly places: readonly Place[];
  readonly onSent: () => void;
}

export function ReviewBar({ details: { task, revisions }, sha, places, onSent }: ReviewBarProps) {
  const isAbout = (ask: Ask) => ask.task === task.id;
  const asks = useRead("list_asks", { all: true }).data?.asks.filter(isAbout);
  const question = asks?.find(({ kind }) => kind !== "merge");
  const gates = revisions.find((each) => each.sha === sha)?.gates ?? [];
  return (
    <div className="review-bar row" role="group" aria-label="Your review">
      <span className="row only-wide">
        <GatePips gates={gates} />
      </span>
      <Sha sha={sha} />
      <Opens label={question ? "Answer" : "Status"} look={question ? "primary" : "quiet"}>
        {(close) => (
          <Dialog title={`Commit ${short(sha)}`} isLight onClose={close}>
            <Attention isAbout={isAbout} holds={task.holds} shownSha={sha} />
            <GateList gates={gates} />
          </Dialog>
        )}
      </Opens>
      <span className="clip muted only-wide">{statusOf(task, sha, question ?? asks?.[0])}</span>
      <span className="grow" />
      {task.ended_at === null && maySteer(task) && (
        <SendReview task={task} places={places} onSent={onSent} />
      )}
      {asks && <Approve task={task} sha={sha} asks={asks} unsent={places.length} />}
      <NextTask task={task.id} />
    </div>
  );
}
