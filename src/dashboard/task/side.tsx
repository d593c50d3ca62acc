import { X } from "lucide-react";
import { Link } from "wouter";
import { words } from "../../client/format.ts";
import type { Receipt, Task, TaskDetails } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { plural, pullName } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import { maySteer } from "../acting/rights.ts";
import { Notice } from "../components/feedback.tsx";
import { OutsideLink, Sentence, Sha, Time } from "../components/inline.tsx";
import { Facts, Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { GateList, StateIcon } from "../tasks/marks.tsx";
import { AttemptsLink } from "./attempts.tsx";
import { Checklist } from "./checklist.tsx";
import { Findings } from "./commits.tsx";
import { Kept } from "./kept.tsx";
import { EditMessage } from "./message.tsx";
import { Preview } from "./preview.tsx";

function ReceiptFacts({ receipt }: { receipt: Receipt }) {
  const approvals = receipt.approvals.map(
    ({ by, waived }) => by + (waived.length > 0 ? `, waiving ${waived.join(", ")}` : ""),
  );
  return (
    <Facts
      entries={{
        Merged: (
          <>
            <Sha sha={receipt.merged_sha} /> <Time at={receipt.merged_at} />
          </>
        ),
        Head: <Sha sha={receipt.head} />,
        Candidate: (
          <>
            <Sha sha={receipt.candidate} /> on <Sha sha={receipt.base_sha} />
          </>
        ),
        Checks: <Sentence text={receipt.checks.join(" ") || "None"} />,
        Review: receipt.review ? receipt.review.models.join(", ") || "Passed" : "None",
        "Approved by": approvals.join("; "),
        "Armed by": receipt.armed_by,
        Train: receipt.train.length > 0 && `With ${plural(receipt.train.length, "other task")}`,
        "Written by": receipt.models.join(", "),
      }}
    />
  );
}

function HandoffAndReview({ task }: { task: string }) {
  const { handoff, final_review } = useRead("get_handoff", { task }).data ?? {};
  return (
    <>
      {handoff && handoff.state !== "completed" && (
        <Notice tone={handoff.error ? "bad" : "accent"}>
          <div className="row wrap">
            <span className="grow">
              Handoff: {words(handoff.state)}. {handoff.error}
            </span>
            {handoff.state !== "failed" && handoff.state !== "cancelled" && (
              <Action
                label="Cancel it"
                operation="cancel_handoff"
                given={{ task }}
                done="The handoff is cancelled."
              />
            )}
          </div>
        </Notice>
      )}
      {final_review && (
        <Section title={`Final review: ${words(final_review.state)}`}>
          <p className="plain-text">{final_review.summary}</p>
          <Findings findings={final_review.findings} />
        </Section>
      )}
    </>
  );
}

type Named = Pick<Task, "id" | "name" | "state">;

function TaskLink({ task: { id, name, state } }: { task: Named }) {
  return (
    <Link className="row grow" href={`/tasks/${id}`}>
      <StateIcon state={state} />
      <span className="clip">{name}</span>
    </Link>
  );
}

function RemoveNeed({ task, need }: { task: Named; need: Named }) {
  return (
    <Action
      label={`Stop waiting for ${need.name}`}
      icon={X}
      look="icon"
      submit="Stop waiting"
      operation="remove_need"
      given={{ task: task.id, need: need.id }}
      explanation={`${task.name} can then start without it.`}
      done={`${task.name} no longer waits for ${need.name}.`}
    />
  );
}

export function TaskSide({ details }: { details: TaskDetails }) {
  const { task, receipt, needs, scope, launches, kept } = details;
  const { reverted_by } = task;
  const prerequisites = needs.map((need) => (
    <div key={need.id} className="row">
      <TaskLink task={need} />
      {task.state === "queued" && <RemoveNeed task={task} need={need} />}
    </div>
  ));
  return (
    <>
      {reverted_by && (
        <Section title={reverted_by.state === "merged" ? "Reverted by" : "Being reverted by"}>
          <TaskLink task={reverted_by} />
        </Section>
      )}
      {receipt && (
        <Section title="Receipt">
          <ReceiptFacts receipt={receipt} />
        </Section>
      )}
      {task.gates.length > 0 && (
        <Section title="Gates">
          <GateList gates={task.gates} />
        </Section>
      )}
      <AttemptsLink task={task} />
      {details.has_preview && details.message && task.ended_at === null && maySteer(task) && (
        <Preview task={task} />
      )}
      {details.message && task.ended_at === null && (
        <Section title="Lands as" action={<EditMessage details={details} />}>
          <strong>{details.message.title}</strong>
          <p className="plain-text muted clamp">{details.message.body}</p>
        </Section>
      )}
      <Kept kept={kept} />
      <HandoffAndReview task={task.id} />
      <Section title="Details">
        <Facts
          entries={{
            Status: task.end_reason ?? task.status_line,
            Project: task.project,
            Branch: <code>{task.branch}</code>,
            Base: task.base && <code>{task.base}</code>,
            "Pull request": task.pull && (
              <OutsideLink href={task.pull.url}>{pullName(task.pull)}</OutsideLink>
            ),
            Merge:
              task.ended_at === null &&
              (task.armed ? "By itself, once the gates pass" : "Once it is approved"),
            Issue: task.issue && (
              <OutsideLink href={task.issue.url}>{task.issue.reference}</OutsideLink>
            ),
            "Asked by": task.requested_by,
            Priority: task.priority !== "normal" && task.priority,
            Agent: launches.find(({ role }) => role === "worker")?.model,
            Machine: task.machine,
            Scope: scope.length > 0 && <code>{scope.join(", ")}</code>,
            Needs: needs.length > 0 && prerequisites,
            Cost: describeCost(task.usage),
            Created: <Time at={task.created_at} />,
          }}
        />
      </Section>
      <Checklist task={task} />
    </>
  );
}
