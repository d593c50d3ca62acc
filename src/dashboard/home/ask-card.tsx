import { Check } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Link } from "wouter";
import { CHOICE_NOTE, NOT_YOURS, wordingOf } from "../../client/answers.ts";
import type { Answer, Ask, AskKind } from "../../client/index.ts";
import { plural } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import type { Deed } from "../acting/deed.ts";
import { FILES_FIELD } from "../acting/field.ts";
import { Form } from "../acting/form.tsx";
import { Attachments } from "../components/attachments.tsx";
import { Button } from "../components/button.tsx";
import { Notice } from "../components/feedback.tsx";
import { Badge, OutsideLink, Sentence, Sha, Size, Time, type Tone } from "../components/inline.tsx";
import { useDraft } from "../data/drafts.ts";
import { useRead } from "../data/queries.ts";
import { EditMessage } from "../task/message.tsx";
import { GateBadges } from "../tasks/marks.tsx";

const Plan = lazy(async () => ({ default: (await import("../task/plan.tsx")).Plan }));

const TONES: Partial<Record<AskKind, Tone>> = {
  merge: "good",
  plan: "accent",
  decision: "accent",
  base_red: "bad",
  push: "bad",
  stuck: "bad",
  irreversible: "bad",
  credentials: "bad",
  money: "bad",
  public: "bad",
};

interface EvidenceProps {
  readonly task: string;
  readonly sha: string;
  /** The card shows the message that the task lands with. */
  readonly hasMessage?: boolean;
}

export function Evidence({ task, sha, hasMessage }: EvidenceProps) {
  const details = useRead("get_task_details", { task }).data;
  const revision = details?.revisions.find((each) => each.sha === sha);
  if (!details || !revision) return null;
  return (
    <div className="stack snug">
      <GateBadges gates={revision.gates} />
      <div className="row wrap small">
        <Link className="link" href={`/tasks/${task}/changes?sha=${sha}`}>
          {plural(revision.files.length, "file")} changed
        </Link>
        <Size added={revision.lines_added} removed={revision.lines_removed} />
        {hasMessage && <EditMessage details={details} />}
      </div>
    </div>
  );
}

function AboutAnotherCommit({ ask: { task, kind }, sha }: { ask: Ask; sha: string }) {
  // A commit whose push is held back has no diff yet.
  const href = kind === "push" ? `/tasks/${task}` : `/tasks/${task}/changes?sha=${sha}`;
  return (
    <Notice tone="warn">
      This is about commit <Sha sha={sha} />, not the one whose diff is shown.{" "}
      <Link className="link" href={href}>
        Look at it to answer
      </Link>
    </Notice>
  );
}

/** Declining one of these drops its task. */
const DROPS: readonly AskKind[] = [
  "merge",
  "gate",
  "no_change",
  "unchanged",
  "blocked",
  "push",
  "plan",
  "retries",
  "budget",
];

function warningOf({ kind, task_name, session, takes_reply }: Ask): string | undefined {
  // An ask about a lost need is about a task that has ended already.
  const dropsNothing = kind === "edits" || (kind === "dependency" && !takes_reply);
  if (task_name === null || session !== null || dropsNothing) return undefined;
  const fate = DROPS.includes(kind) ? "is dropped" : "may be dropped";
  return `${task_name} ${fate}. Its work is kept, and you can bring it back.`;
}

function Answers({ ask }: { ask: Ask }) {
  // A new turn brings a new ask, and a half-written reply goes on to that one.
  const draft = `reply ${ask.session === null && ask.task !== null ? ask.task : ask.id}`;
  const hasDraft = "text" in useDraft(draft);
  const [isReplying, setIsReplying] = useState(hasDraft);
  const { answers } = wordingOf(ask.kind);
  const answering = (answer: Answer, done: string): Deed<"answer_ask"> => ({
    operation: "answer_ask",
    // The commit on screen goes with the answer, so one that nobody has seen is never approved.
    given: { ask: ask.id, answer, sha: ask.sha ?? undefined },
    done: `${done}: ${ask.task_name ?? ask.title}`,
  });

  if (ask.answers.length === 0)
    return <p className="muted small">Someone else must answer this.</p>;
  if (isReplying && ask.takes_reply) {
    return (
      <Form
        {...answering("reply", "Your reply is sent")}
        submit="Send reply"
        draft={draft}
        fields={[
          {
            name: "text",
            label: "Your reply",
            rows: 3,
            isRequired: true,
            takesFocus: hasDraft ? undefined : true,
          },
          FILES_FIELD,
        ]}
        onClose={() => setIsReplying(false)}
      />
    );
  }
  return (
    <div className="row wrap">
      {ask.answers.includes("approve") ? (
        <Action
          {...answering("approve", "Approved")}
          label={answers.approve}
          icon={Check}
          look="primary"
        />
      ) : (
        <span className="muted small">{NOT_YOURS}</span>
      )}
      {ask.takes_reply && <Button label={answers.reply} onClick={() => setIsReplying(true)} />}
      <Action
        {...answering("decline", "Declined")}
        label={answers.decline}
        look="quiet"
        explanation={warningOf(ask)}
        isDangerous
      />
      {ask.sha && (
        <span className="muted small nowrap">
          Commit <Sha sha={ask.sha} />
        </span>
      )}
    </div>
  );
}

interface AskCardProps {
  readonly ask: Ask;
  /** Leaves out what the task's own page already shows. */
  readonly isOnTask?: boolean;
  /** The commit whose diff is beside the card. An ask about another cannot be answered there. */
  readonly shownSha?: string;
}

export function AskCard({ ask, isOnTask, shownSha }: AskCardProps) {
  const source = ask.task ? `/tasks/${ask.task}` : ask.session && `/chats/${ask.session}`;

  return (
    <article className="card padded stack" aria-label={ask.title} data-kind={ask.kind}>
      <div className="row wrap">
        <Badge tone={TONES[ask.kind] ?? "warn"}>{wordingOf(ask.kind).label}</Badge>
        {source && !isOnTask && (
          <Link className="clip muted" href={source}>
            {ask.task_name ?? "See the session"}
          </Link>
        )}
        <span className="grow" />
        <Time at={ask.created_at} />
      </div>
      <h2 className="ask-title">{ask.title}</h2>
      <div
        className="ask-detail stack tight muted"
        role="group"
        aria-label="What is asked"
        tabIndex={0}
      >
        {ask.detail.split("\n\n").map((paragraph, index) => (
          <p key={index} className="plain-text">
            {ask.kind === "permission" ? paragraph : <Sentence text={paragraph} />}
          </p>
        ))}
      </div>
      {ask.is_choice && (
        <p>
          {CHOICE_NOTE}{" "}
          <Link className="link" href={`/attempts/${ask.task}`}>
            Compare them
          </Link>
        </p>
      )}
      {ask.link && (
        <p>
          <OutsideLink href={ask.link}>{ask.link}</OutsideLink>
        </p>
      )}
      <Attachments label="Evidence from the agent" files={ask.evidence} isLarge={!isOnTask} />
      {!isOnTask && ask.task && ask.sha && (
        <Evidence task={ask.task} sha={ask.sha} hasMessage={["merge", "gate"].includes(ask.kind)} />
      )}
      {!isOnTask && ask.task && ask.kind === "plan" && (
        <details>
          <summary className="muted">Read the plan</summary>
          <Suspense>
            <Plan task={ask.task} />
          </Suspense>
        </details>
      )}
      <div className="ask-answers">
        {ask.sha && shownSha && ask.sha !== shownSha ? (
          <AboutAnotherCommit ask={ask} sha={ask.sha} />
        ) : (
          <Answers ask={ask} />
        )}
      </div>
    </article>
  );
}
