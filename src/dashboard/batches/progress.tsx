import { Link } from "wouter";
import { duration } from "../../client/format.ts";
import type { Batch, PacketStatus } from "../../client/index.ts";
import { Holds, Notice } from "../components/feedback.tsx";
import { Graph } from "../components/graph.tsx";
import { Badge, Meter, type Tone } from "../components/inline.tsx";
import { Figures, Section } from "../components/sections.tsx";
import { inRows, Timeline } from "../components/timeline.tsx";
import { BatchControls } from "./controls.tsx";

const TONES: Record<PacketStatus, Tone> = {
  pending: "plain",
  running: "accent",
  succeeded: "good",
  failed: "bad",
  stalled: "bad",
  skipped: "plain",
  blocked: "warn",
};

export function Progress({ batch, isNewest }: { batch: Batch; isNewest: boolean }) {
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
          <PhaseBadge phase={batch.phase} />
          <span className="grow" />
          <div className="row wrap">
            <BatchControls batch={batch} isNewest={isNewest} />
          </div>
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

export function PhaseBadge({ phase }: Pick<Batch, "phase">) {
  return (
    <Badge tone={phase === "completed" ? "good" : phase === "failed" ? "bad" : "accent"}>
      {phase}
    </Badge>
  );
}
