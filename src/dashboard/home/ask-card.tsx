import { Check } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { Link } from "wouter";
import { count, words } from "../../client/format.ts";
import type { Answer, Ask, AskKind } from "../../client/index.ts";
import { Button } from "../components/dialog.tsx";
import { Problem } from "../components/feedback.tsx";
import { TextField } from "../components/fields.tsx";
import { Form } from "../components/form.tsx";
import { Badge, OutsideLink, Sentence, Sha, Size, Time, type Tone } from "../components/inline.tsx";
import { useRead, useWrite } from "../data/queries.ts";
import { call } from "../data/session.ts";
import { GateBadges } from "../tasks/marks.tsx";

const Plan = lazy(async () => ({ default: (await import("../task/plan.tsx")).Plan }));

const TONES: Partial<Record<AskKind, Tone>> = {
  merge: "good",
  plan: "accent",
  decision: "accent",
  base_red: "bad",
  irreversible: "bad",
  credentials: "bad",
  money: "bad",
  public: "bad",
};

function Evidence({ task, sha }: { task: string; sha: string }) {
  const details = useRead("get_task_details", { task }).data;
  const revision = details?.revisions.find((each) => each.sha === sha);
  if (!revision) return null;
  return (
    <div className="stack snug">
      <GateBadges gates={revision.gates} />
      <div className="row small">
        <Sha sha={sha} />
        <Link className="link" href={`/tasks/${task}/changes`}>
          {count(revision.files.length, "file")} changed
        </Link>
        <Size added={revision.lines_added} removed={revision.lines_removed} />
      </div>
    </div>
  );
}

/** An ask with its evidence. `isOnTask` leaves out what the task's own page already shows. */
export function AskCard({ ask, isOnTask }: { ask: Ask; isOnTask?: boolean }) {
  const [isReplying, setIsReplying] = useState(false);
  // The commit on screen goes with the answer, so one that nobody has seen is never approved.
  const answer = (answer: Answer, text?: string) =>
    call("answer_ask", { ask: ask.id, answer, text, sha: ask.sha ?? undefined });
  const write = useWrite((chosen: Answer) => answer(chosen));
  const source = ask.task ? `/tasks/${ask.task}` : ask.session && `/chats/${ask.session}`;

  return (
    <article className="card padded stack" aria-label={ask.title} data-kind={ask.kind}>
      <div className="row wrap">
        <Badge tone={TONES[ask.kind] ?? "warn"}>{words(ask.kind)}</Badge>
        {source && !isOnTask && (
          <Link className="clip muted" href={source}>
            {ask.task_name ?? "See the conversation"}
          </Link>
        )}
        <span className="grow" />
        <Time at={ask.created_at} />
      </div>
      <h2 className="ask-title">{ask.title}</h2>
      <div className="ask-detail stack tight muted">
        {ask.detail.split("\n\n").map((paragraph, index) => (
          <p key={index} className="plain-text">
            {ask.kind === "permission" ? paragraph : <Sentence text={paragraph} />}
          </p>
        ))}
      </div>
      {ask.link && (
        <p>
          <OutsideLink href={ask.link}>{ask.link}</OutsideLink>
        </p>
      )}
      {!isOnTask && ask.task && ask.sha && <Evidence task={ask.task} sha={ask.sha} />}
      {!isOnTask && ask.task && ask.kind === "plan" && (
        <details>
          <summary className="muted">Read the plan</summary>
          <Suspense>
            <Plan task={ask.task} />
          </Suspense>
        </details>
      )}
      <Problem error={write.error} />
      {isReplying ? (
        <Form
          submit="Send reply"
          onSubmit={(values) => answer("reply", values.text("text"))}
          onCancel={() => setIsReplying(false)}
        >
          <TextField name="text" label="Your reply" rows={3} required />
        </Form>
      ) : (
        <div className="row wrap">
          <Button
            label="Approve"
            icon={Check}
            look="primary"
            isBusy={write.isPending}
            onClick={() => write.mutate("approve")}
          />
          <Button label="Reply" onClick={() => setIsReplying(true)} />
          <Button
            label="Decline"
            look="quiet"
            isBusy={write.isPending}
            onClick={() => write.mutate("decline")}
          />
        </div>
      )}
    </article>
  );
}
