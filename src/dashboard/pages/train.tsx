import { CircleSlash, GitMerge } from "lucide-react";
import { Link } from "wouter";
import { duration } from "../../client/format.ts";
import type { Landing } from "../../client/index.ts";
import { plural } from "../../contract/words.ts";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Sha, Time } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { ProjectHolds } from "../projects/holds.tsx";
import { Mark, STATES } from "../tasks/marks.tsx";
import { TaskLinks } from "../tasks/rows.tsx";

const STAGES = [
  { state: "building", title: "Build the candidate" },
  { state: "testing", title: "Test it" },
  { state: "committing", title: "Move the base" },
];
const VOID = { title: "Void", icon: CircleSlash, tone: "warn" } as const;

function Passengers({ landing }: { landing: Landing }) {
  return (
    <div className="row wrap passengers">
      {landing.tasks.map(({ id, name }) => (
        <Link key={id} href={`/tasks/${id}`}>
          <strong>{name}</strong>
        </Link>
      ))}
    </div>
  );
}

function Route({
  landing: { project, base, base_sha, candidate, created_at, ended_at },
}: {
  landing: Landing;
}) {
  return (
    <div className="muted small">
      {project} · {base}
      {base_sha && candidate && (
        <>
          {" "}
          · <Sha sha={base_sha} /> → <Sha sha={candidate} />
        </>
      )}
      {ended_at !== null && ` · took ${duration(ended_at - created_at)}`}
    </div>
  );
}

function Running({ landing }: { landing: Landing }) {
  const reached = STAGES.findIndex(({ state }) => state === landing.state);
  return (
    <Section title={`Under way, with ${plural(landing.tasks.length, "task")}`}>
      <div className="card padded stack">
        <div>
          <Passengers landing={landing} />
          <Route landing={landing} />
        </div>
        <ol className="stages">
          {STAGES.map(({ title }, index) => (
            <li
              key={title}
              data-reached={index <= reached || undefined}
              aria-current={index === reached ? "step" : undefined}
            >
              {title}
            </li>
          ))}
        </ol>
        {landing.reason && <p className="muted">{landing.reason}</p>}
      </div>
    </Section>
  );
}

function Trains({ landings }: { landings: readonly Landing[] }) {
  const running = landings.filter(({ ended_at }) => ended_at === null);
  const ended = landings.filter(({ ended_at }) => ended_at !== null);
  const aboard = new Set(running.flatMap(({ tasks }) => tasks.map(({ id }) => id)));
  const waiting =
    useRead("list_tasks", { state: "landing" }).data?.tasks.filter(({ id }) => !aboard.has(id)) ??
    [];
  return (
    <>
      {running.map((landing) => (
        <Running key={landing.id} landing={landing} />
      ))}
      {waiting.length > 0 && (
        <Section title="Waiting for the next train">
          <TaskLinks tasks={waiting} />
        </Section>
      )}
      {ended.length > 0 && (
        <Section title="Earlier">
          <ol className="card rows">
            {ended.map((landing) => (
              <li key={landing.id} className="row top">
                <Mark look={landing.state === "landed" ? STATES.merged : VOID} />
                <div className="grow">
                  <Passengers landing={landing} />
                  <Route landing={landing} />
                  {landing.reason && <p className="muted small clamp">{landing.reason}</p>}
                </div>
                <Time at={landing.ended_at ?? landing.created_at} />
              </li>
            ))}
          </ol>
        </Section>
      )}
      {landings.length + waiting.length === 0 && (
        <Empty icon={GitMerge} title="Nothing has landed yet">
          Tasks that are ready are merged into a candidate and tested together. The base moves only
          to a candidate that passed.
        </Empty>
      )}
    </>
  );
}

export function TrainPage() {
  const projects = useRead("list_projects", {}).data?.projects ?? [];
  return (
    <Page title="Merge train" layout="narrow">
      <ProjectHolds projects={projects} />
      <Loaded query={useRead("list_landings", { limit: 30 })}>
        {({ landings }) => <Trains landings={landings} />}
      </Loaded>
    </Page>
  );
}
