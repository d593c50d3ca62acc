import { Link, useParams } from "wouter";
import type { Output, Task } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { plural } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import { Loaded, Notice } from "../components/feedback.tsx";
import { Size } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Facts, Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { GateBadges, StateIcon } from "../tasks/marks.tsx";

type Attempt = Output<"list_attempts">["attempts"][number];

export function AttemptsLink({ task }: { task: Task }) {
  const attempts = useRead("list_attempts", { task: task.id }).data?.attempts ?? [];
  if (attempts.length === 0) return null;
  return (
    <Section title="Attempts">
      <Link className="link" href={`/attempts/${task.id}`}>
        Compare all {attempts.length}
      </Link>
    </Section>
  );
}

function AttemptCard({
  attempt: { task, model, size, summary, chosen_for },
}: {
  attempt: Attempt;
}) {
  const proof = task.gates.find(({ gate, verdict }) => gate === "proof" && verdict !== "off");
  return (
    <article className="card padded stack" aria-label={task.name}>
      <Link className="row" href={`/tasks/${task.id}`}>
        <StateIcon state={task.state} />
        <strong className="clip">{task.name}</strong>
      </Link>
      {chosen_for && <Notice tone="good">Chosen. {chosen_for}</Notice>}
      <GateBadges gates={task.gates} />
      <Facts
        entries={{
          Agent: model,
          Tests: proof?.reason,
          Size: size && (
            <>
              <Link className="link" href={`/tasks/${task.id}/changes`}>
                {plural(size.files, "file")}
              </Link>{" "}
              <Size added={size.lines_added} removed={size.lines_removed} />
            </>
          ),
          Cost: describeCost(task.usage) ?? "None reported",
        }}
      />
      <p className="plain-text muted grow">{summary}</p>
      {task.ended_at === null && chosen_for === null && (
        <div>
          <Action
            label="Choose this one"
            operation="choose_attempt"
            given={{ task: task.id }}
            explanation="The other attempts are dropped, and their work is kept. This one still needs your approval, unless it is armed."
            done={`${task.name} is chosen.`}
          />
        </div>
      )}
    </article>
  );
}

export function AttemptsPage() {
  const { id = "" } = useParams();
  return (
    <Page title="Attempts">
      <Loaded query={useRead("list_attempts", { task: id })}>
        {({ attempts }) => (
          <div className="side-by-side">
            {attempts.map((attempt) => (
              <AttemptCard key={attempt.task.id} attempt={attempt} />
            ))}
            {attempts.length === 0 && <p className="muted">That task is tried only once.</p>}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
