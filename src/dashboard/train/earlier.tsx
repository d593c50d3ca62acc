import { CircleSlash } from "lucide-react";
import { Link } from "wouter";
import { duration } from "../../client/format.ts";
import type { Landing } from "../../client/index.ts";
import { Sha, Time } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";
import { Mark, STATES } from "../tasks/marks.tsx";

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

export function Earlier({ landings }: { landings: readonly Landing[] }) {
  return (
    <Section title="Earlier">
      <ol className="card rows">
        {landings.map((landing) => (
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
  );
}
