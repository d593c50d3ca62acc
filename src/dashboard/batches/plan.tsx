import { useQuery } from "@tanstack/react-query";
import { Layers } from "lucide-react";
import { type SubmitEvent, useId } from "react";
import { navigate } from "wouter/use-browser-location";
import { plural } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import { may } from "../acting/deed.ts";
import { Button } from "../components/button.tsx";
import { Empty, Loaded, Notice, Problem, ReadAt } from "../components/feedback.tsx";
import { Graph } from "../components/graph.tsx";
import { Section } from "../components/sections.tsx";
import { Timeline } from "../components/timeline.tsx";
import { signedIn } from "../data/signed-in.ts";
import { useParameter } from "../data/use-parameter.ts";

export function PlanButton() {
  const [, setTarget] = useParameter("plan");
  return (
    may("orch_plan") && (
      <Button label="Plan a batch" look="primary" onClick={() => setTarget("all")} />
    )
  );
}

function Target({ target }: { target: string }) {
  const [, setTarget] = useParameter("plan");
  const id = useId();
  function plan(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    setTarget(event.currentTarget.querySelector("input")?.value.trim() || "all");
  }
  return (
    <form className="field" onSubmit={plan}>
      <label htmlFor={id}>Packets</label>
      <div className="row">
        <input id={id} key={target} defaultValue={target} autoComplete="off" />
        <Button label="Plan" />
      </div>
      <p className="muted small">
        “all”, area names, or folders of the base branch that hold packets. Nothing starts yet.
      </p>
    </form>
  );
}

export function Preview({ project, target }: { project: string; target: string }) {
  const [, setTarget] = useParameter("plan");
  // No event tells of a push, so the plan is read afresh on each visit and says when.
  const plan = useQuery({
    queryKey: ["plan", project, target],
    queryFn: () => signedIn().client.settle("orch_plan", { project, target }),
    meta: { topics: [] },
    gcTime: 0,
  });
  const seen = plan.isError ? [] : (plan.data?.packets.map(({ id }) => id) ?? []);
  return (
    <>
      <div className="row wrap">
        <h2 className="ask-title nowrap">The plan</h2>
        <span className="grow" />

        <Button label="Discard" look="quiet" onClick={() => setTarget("")} />
        {seen.length > 0 && (
          <Action
            label={`Start ${plural(seen.length, "packet")}`}
            look="primary"
            operation="orch_start"
            given={{ project, target, packets: seen }}
            done="The batch is starting."
            after={() => navigate(`/batches?project=${encodeURIComponent(project)}`)}
          />
        )}
      </div>
      <Target target={target} />
      <ReadAt query={plan} />
      {plan.data && <Problem error={plan.error} />}
      <Loaded query={plan}>
        {({ packets, schedule, warnings }) =>
          packets.length === 0 ? (
            <Empty icon={Layers} title="No packet is pending here">
              {warnings.join(" ")} Write one with <code>sluice batch new</code> and push it, or name
              another folder.
            </Empty>
          ) : (
            <>
              {warnings.map((warning) => (
                <Notice key={warning} tone="warn">
                  {warning}
                </Notice>
              ))}
              <Graph
                label="Dependencies"
                nodes={packets.map(({ id, name, dependencies }) => ({
                  id,
                  title: id,
                  note: name,
                  tone: "plain",
                  needs: dependencies,
                }))}
              />
              <Section title="Expected schedule">
                <Timeline
                  rowName="Lane"
                  spans={schedule.map((span) => ({
                    ...span,
                    row: span.lane,
                    title: span.id,
                    tone: "accent",
                  }))}
                />
              </Section>
            </>
          )
        }
      </Loaded>
    </>
  );
}
