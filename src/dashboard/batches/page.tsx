import { Layers } from "lucide-react";
import { useChosenProject } from "../components/choosers.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { NoProject } from "../projects/no-project.tsx";
import { PlanButton, Preview } from "./plan.tsx";
import { Progress } from "./progress.tsx";

function NewestBatch({ project }: { project: string }) {
  return (
    <Loaded query={useRead("orch_status", { project })}>
      {({ batch }) =>
        batch.id !== null ? (
          <Progress batch={batch} />
        ) : (
          <Empty icon={Layers} title="No batch has run in this project">
            A batch turns a folder of task packets into one tested branch. Write a packet with{" "}
            <code>sluice batch new</code>, commit it, and plan.
          </Empty>
        )
      }
    </Loaded>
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
            <PlanButton />
          </>
        )
      }
    >
      {hasNone && <NoProject />}
      {project &&
        (target ? (
          <Preview project={project} target={target} />
        ) : (
          <NewestBatch project={project} />
        ))}
    </Page>
  );
}
