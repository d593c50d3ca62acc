import { plural } from "../../contract/words.ts";
import { Action, Button, FormButton } from "../components/dialog.tsx";
import { Loaded, Notice } from "../components/feedback.tsx";
import { TextField } from "../components/fields.tsx";
import { Graph } from "../components/graph.tsx";
import { Section } from "../components/sections.tsx";
import { Timeline } from "../components/timeline.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { useParameter } from "../data/use-parameter.ts";

export function PlanButton() {
  const [, setTarget] = useParameter("plan");
  return (
    <FormButton
      label="Plan a batch"
      look="primary"
      submit="Plan"
      onSubmit={async (values) => setTarget(values.text("target"))}
    >
      <TextField
        name="target"
        label="Packets"
        value="all"
        hint="all, area names, or folders of the base branch that hold packets. Nothing starts yet."
        required
      />
    </FormButton>
  );
}

export function Preview({ project, target }: { project: string; target: string }) {
  const [, setTarget] = useParameter("plan");
  const plan = useRead("orch_plan", { project, target }, { topics: [] });
  const start = () => call("orch_start", { project, target }).then(() => setTarget(""));
  return (
    <>
      <div className="row wrap">
        <h2 className="grow ask-title">The plan for {target}</h2>
        <Button label="Discard" look="quiet" onClick={() => setTarget("")} />
        {plan.data && (
          <Action
            label={`Start ${plural(plan.data.packets.length, "packet")}`}
            look="primary"
            run={start}
          />
        )}
      </div>
      <Loaded query={plan}>
        {({ packets, schedule, warnings }) => (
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
        )}
      </Loaded>
    </>
  );
}
