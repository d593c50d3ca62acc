import { GitCommitHorizontal } from "lucide-react";
import { Link } from "wouter";
import { duration, words } from "../../client/format.ts";
import type { Finding, Launch, Revision, TaskDetails } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { plural } from "../../contract/words.ts";
import { Empty } from "../components/feedback.tsx";
import { Badge, Sha, Size, Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { withoutColours } from "../session/item.tsx";
import { GateList } from "../tasks/marks.tsx";
import { changesHref } from "./shown-commit.ts";

interface FindingsProps {
  readonly findings: readonly Finding[];
  /** They stand under their line in a diff, and need not name it. */
  readonly isOnLine?: boolean;
}

export function Findings({ findings, isOnLine }: FindingsProps) {
  return (
    <ul className="stack snug">
      {findings.map(({ blocking, file, line, message }) => (
        <li key={`${file}:${line}:${message}`}>
          <Badge tone={blocking ? "bad" : "plain"}>{blocking ? "blocking" : "minor"}</Badge>{" "}
          {file && !isOnLine && <code className="muted">{line ? `${file}:${line}` : file}</code>}{" "}
          <span className="plain-text">{message}</span>
        </li>
      ))}
    </ul>
  );
}

function Commit({ task, revision, isHead }: { task: string; revision: Revision; isHead: boolean }) {
  const { sha, files, gates, check_log, findings } = revision;
  return (
    <li className="card rows">
      <div className="row wrap">
        <Sha sha={sha} />
        {isHead && <Badge tone="accent">head</Badge>}
        <Link className="link small" href={changesHref(task, sha)}>
          {plural(files.length, "file")}
        </Link>
        <Size added={revision.lines_added} removed={revision.lines_removed} />
        <span className="grow" />
        <Time at={revision.created_at} />
      </div>
      <div>
        <GateList gates={gates} />
      </div>
      {findings.length > 0 && (
        <div>
          <Findings findings={findings} />
        </div>
      )}
      {check_log && (
        <details open={gates.some(({ gate, verdict }) => gate === "ci" && verdict === "fail")}>
          <summary className="muted">The check's log</summary>
          <pre className="code-block log">{withoutColours(check_log)}</pre>
        </details>
      )}
    </li>
  );
}

function LaunchRow({ launch }: { launch: Launch }) {
  const { session, role, model, machine, outcome, error, usage, started_at, ended_at } = launch;
  const about = [model, machine, ended_at && duration(ended_at - started_at), describeCost(usage)];
  return (
    <li className="stack tight">
      <div className="row">
        <Link className="link nowrap" href={`/chats/${session}`}>
          {words(role)}
        </Link>
        <span className="grow clip muted">{about.filter(Boolean).join(" · ")}</span>
        <Badge tone={error ? "bad" : outcome ? "plain" : "accent"}>
          {words(outcome ?? "running")}
        </Badge>
      </div>
      {error && <p className="muted small plain-text">{error}</p>}
    </li>
  );
}

export function Commits({ details: { task, revisions, launches } }: { details: TaskDetails }) {
  return (
    <>
      {revisions.length === 0 && (
        <Empty icon={GitCommitHorizontal} title="No commit has been judged yet">
          Every commit that the agent submits is judged afresh, gate by gate.
        </Empty>
      )}
      <ol className="stack">
        {revisions.map((revision) => (
          <Commit
            key={revision.sha + revision.created_at}
            task={task.id}
            revision={revision}
            isHead={revision.sha === task.head}
          />
        ))}
      </ol>
      {launches.length > 0 && (
        <Section title="Launches">
          <ol className="card rows">
            {launches.map((launch) => (
              <LaunchRow key={launch.id} launch={launch} />
            ))}
          </ol>
        </Section>
      )}
    </>
  );
}
