import { Link } from "wouter";
import { duration } from "../../client/format.ts";
import type { Batch, PacketStatus } from "../../client/index.ts";
import { Action, FormButton } from "../components/dialog.tsx";
import { Holds, Notice } from "../components/feedback.tsx";
import { CheckField, SelectField } from "../components/fields.tsx";
import { Graph } from "../components/graph.tsx";
import { Badge, Meter, type Tone } from "../components/inline.tsx";
import { Figures, Section } from "../components/sections.tsx";
import { inRows, Timeline } from "../components/timeline.tsx";
import { call, signedIn } from "../data/signed-in.ts";

const MODES = ["fast-forward", "merge", "pr"] as const;

const TONES: Record<PacketStatus, Tone> = {
  pending: "plain",
  running: "accent",
  succeeded: "good",
  failed: "bad",
  stalled: "bad",
  skipped: "plain",
  blocked: "warn",
};

function Controls({ batch: { project, phase, integration } }: { batch: Batch }) {
  const isActive = phase === "executing" || phase === "merging";
  const isHalted = phase === "paused" || phase === "stopped" || phase === "failed";
  return (
    <>
      {isActive && <Action label="Pause" run={() => call("orch_pause", { project })} />}
      {isHalted && (
        <Action
          label="Resume"
          run={() => call("orch_resume", { project, force: phase !== "paused" })}
        />
      )}
      {(isActive || phase === "paused") && (
        <FormButton
          label="Abort"
          look="danger"
          submit="Abort"
          isDangerous
          onSubmit={(values) => call("orch_abort", { project, hard: values.checked("hard") })}
        >
          <CheckField
            name="hard"
            label="Give running packets no grace period"
            hint="Worktrees and branches stay either way."
          />
        </FormButton>
      )}
      {integration && (
        <Link className="button" href={`/tasks/${integration}`}>
          See its integration
        </Link>
      )}
      {phase === "completed" && !integration && (
        <FormButton
          label="Integrate"
          submit="Integrate"
          onSubmit={(values) =>
            signedIn().client.settle("orch_integrate", {
              project,
              mode: values.choice("mode", MODES),
            })
          }
        >
          <SelectField
            name="mode"
            label="How"
            hint="Every way goes through the gates."
            choices={MODES}
          />
        </FormButton>
      )}
    </>
  );
}

export function Progress({ batch }: { batch: Batch }) {
  const { packets } = batch;
  const running = packets.filter(({ status }) => status === "running");
  const nodes = packets.map(({ id, name, status, task, dependencies }) => ({
    id,
    title: `${id} · ${status}`,
    note: name,
    tone: TONES[status],
    href: `/tasks/${task}`,
    needs: dependencies,
  }));
  const spans = packets.flatMap(({ id, status, started_at, ended_at }) =>
    started_at
      ? { id, title: id, start: started_at, end: ended_at ?? Date.now(), tone: TONES[status] }
      : [],
  );
  return (
    <>
      <div className="stack">
        <div className="row wrap">
          <h2 className="ask-title">{batch.branch ?? batch.id}</h2>
          <Badge
            tone={
              batch.phase === "completed" ? "good" : batch.phase === "failed" ? "bad" : "accent"
            }
          >
            {batch.phase}
          </Badge>
          <span className="grow" />
          <Controls batch={batch} />
        </div>
        <Holds holds={batch.holds} />
        {batch.errors.map((error) => (
          <Notice key={error} tone="bad">
            {error}
          </Notice>
        ))}
        {batch.warnings.map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
        {batch.summary && <Notice tone="accent">{batch.summary}</Notice>}
        <Figures
          entries={{
            Done: `${batch.counts.succeeded}/${packets.length}`,
            Wave: `${batch.wave}/${batch.waves}`,
            Elapsed: duration(batch.elapsed_ms),
          }}
        />
      </div>
      {running.length > 0 && (
        <Section title="Running">
          <ul className="card rows">
            {running.map(({ id, name, task, step, ticked, boxes }) => (
              <li key={id} className="stack tight">
                <div className="row">
                  <Link className="clip" href={`/tasks/${task}`}>
                    <strong>{id}</strong> {name}
                  </Link>
                  <span className="grow clip muted">{step}</span>
                  <span className="muted small nowrap">
                    {ticked} of {boxes}
                  </span>
                </div>
                <Meter label={`${id}'s ticked boxes`} value={ticked} max={boxes} />
              </li>
            ))}
          </ul>
        </Section>
      )}
      {nodes.length > 0 && (
        <Section title="Dependencies">
          <Graph label="Dependencies" nodes={nodes} />
        </Section>
      )}
      {spans.length > 0 && (
        <Section title="Lanes">
          <Timeline rowName="Lane" spans={inRows(spans)} />
        </Section>
      )}
    </>
  );
}
