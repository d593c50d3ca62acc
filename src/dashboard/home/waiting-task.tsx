import { Check } from "lucide-react";
import { Link } from "wouter";
import { words } from "../../client/format.ts";
import type { Output } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { Badge, Sentence } from "../components/inline.tsx";
import { holdInPageWords } from "../components/wording.ts";
import { signOffAction } from "../task/approving.ts";
import { Evidence } from "./ask-card.tsx";

/** A task that only a person can move on, and about which nothing was asked. */
export function WaitingTask({ task }: { task: Output<"list_waiting">["unasked"][number] }) {
  const { id, name, sha, hold } = task;
  return (
    <article className="card padded stack" aria-label={name}>
      <div className="row">
        <Badge tone={hold.kind === "approval" ? "good" : "warn"}>{words(hold.kind)}</Badge>
      </div>
      <h2 className="ask-title">
        <Link href={`/tasks/${id}`}>{name}</Link>
      </h2>
      <p className="muted plain-text">
        <Sentence text={holdInPageWords(hold)} />
      </p>
      {sha && <Evidence task={id} sha={sha} hasMessage />}
      <div className="row wrap">
        {sha && hold.kind === "approval" && (
          <Action {...signOffAction(id, sha)} icon={Check} look="primary" />
        )}
        <Link className="button" href={`/tasks/${id}`}>
          Open the task
        </Link>
      </div>
    </article>
  );
}
