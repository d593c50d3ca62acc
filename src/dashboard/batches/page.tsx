import { Layers } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { SECOND_MS } from "../../contract/limits.ts";
import { plural } from "../../contract/words.ts";
import { useChosenProject } from "../components/choosers.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { NoProject } from "../projects/no-project.tsx";
import { PlanButton, Preview } from "./plan.tsx";
import { PhaseBadge, Progress } from "./progress.tsx";

type Listed = Output<"list_batches">["batches"][number];

function History({ project, batches }: { project: string; batches: readonly Listed[] }) {
  return (
    <Section title="Other batches">
      <ol className="card rows">
        {batches.map(
          ({ id, branch, target, phase, succeeded, total, can_integrate, created_at }) => (
            <li key={id} className="row wrap">
              <div className="grow">
                <Link href={`/batches?${new URLSearchParams({ project, batch: id })}`}>
                  <strong>{branch}</strong>
                </Link>
                <div className="muted small clamp">
                  {succeeded} of {plural(total, "packet")} · {target}
                </div>
              </div>
              {can_integrate && <Badge tone="warn">not integrated</Badge>}
              <PhaseBadge phase={phase} />
              <Time at={created_at} />
            </li>
          ),
        )}
      </ol>
    </Section>
  );
}

function Batches({ project }: { project: string }) {
  const [chosen] = useParameter("batch");
  const all = useRead("list_batches", { project }).data?.batches ?? [];
  const batch = all.find(({ id }) => id === chosen)?.id;
  // A start that came to nothing does not take the place of the batch before it.
  const steered = all.find(
    ({ total, phase }) => total > 0 || (phase !== "failed" && phase !== "stopped"),
  );
  const others = all.filter(({ id }) => id !== (batch ?? all[0]?.id));
  const query = useRead("orch_status", { project, batch }, { everyMs: 60 * SECOND_MS });
  return (
    <>
      <Loaded query={query}>
        {({ batch: shown }) =>
          shown.id !== null ? (
            <Progress batch={shown} isNewest={shown.id === steered?.id} />
          ) : (
            <Empty icon={Layers} title="No batch has run in this project">
              A batch turns a folder of task packets into one tested branch. Write a packet with{" "}
              <code>sluice batch new</code>, commit it, and plan.
            </Empty>
          )
        }
      </Loaded>
      {others.length > 0 && <History project={project} batches={others} />}
    </>
  );
}

export function BatchesPage() {
  const { project, chooser, hasNone } = useChosenProject();
  const [target] = useParameter("plan");
  return (
    <Page
      title="Batches"
      actions={
        project && (
          <>
            {chooser}
            {!target && <PlanButton />}
          </>
        )
      }
    >
      {hasNone && <NoProject />}
      {project &&
        (target ? <Preview project={project} target={target} /> : <Batches project={project} />)}
    </Page>
  );
}
