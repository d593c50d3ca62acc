import { X } from "lucide-react";
import { Link } from "wouter";
import { Action } from "../components/dialog.tsx";
import { Loaded } from "../components/feedback.tsx";
import { Badge } from "../components/inline.tsx";
import { Markdown } from "../components/markdown.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";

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
                          run={() => call("plan_pieces", { task, drop: [number] })}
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
