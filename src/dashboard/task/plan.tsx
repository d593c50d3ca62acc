import { X } from "lucide-react";
import { Link } from "wouter";
import { Action } from "../acting/action.tsx";
import { Loaded } from "../components/feedback.tsx";
import { Badge } from "../components/inline.tsx";
import { Markdown } from "../components/markdown.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";

export function Plan({ task }: { task: string }) {
  return (
    <Loaded query={useRead("get_plan", { task })}>
      {({ plan }) =>
        plan && (
          <div className="stack plan">
            <Markdown text={plan.plan ?? "The plan is being written."} />
            {plan.pieces.length > 0 && (
              <Section title="Pieces">
                <ol className="card rows">
                  {plan.pieces.map(({ number, name, prompt, needs, task: started }) => (
                    <li key={number} className="row">
                      <div className="grow">
                        <strong>
                          {number}.{" "}
                          {started ? <Link href={`/tasks/${started}`}>{name}</Link> : name}
                        </strong>
                        <div className="muted small clamp">{prompt}</div>
                      </div>
                      {needs.length > 0 && <Badge>after {needs.join(", ")}</Badge>}
                      {!started && (
                        <Action
                          label={`Remove ${name}`}
                          icon={X}
                          look="icon"
                          submit="Remove"
                          operation="plan_pieces"
                          given={{ task, drop: [number] }}
                          explanation="The piece leaves the plan, and gets no task."
                          isDangerous
                          done={`${name} is removed from the plan.`}
                        />
                      )}
                    </li>
                  ))}
                </ol>
              </Section>
            )}
          </div>
        )
      }
    </Loaded>
  );
}
