import { useChosenProject } from "../components/choosers.tsx";
import { pullName } from "../../contract/words.ts";
import { Loaded } from "../components/feedback.tsx";
import { Graph } from "../components/graph.tsx";
import { Page } from "../components/page.tsx";
import { Section } from "../components/sections.tsx";
import { inRows, Timeline } from "../components/timeline.tsx";
import { useRead } from "../data/queries.ts";
import { NoProject } from "../projects/no-project.tsx";
import { lookOf } from "../tasks/marks.tsx";
import { Backlog } from "./backlog.tsx";
import { LandStack } from "./land-stack.tsx";

const STACKS_SHOWN = 3;

function Stack({ id }: { id: string }) {
  const stack = useRead("stack_status", { id }).data?.stack;
  if (!stack) return null;
  const nodes = stack.items.map(({ card, title, parent, task }) => ({
    id: card,
    title,
    note: task
      ? `${lookOf(task).title}${task.pull ? ` · ${pullName(task.pull)}` : ""}`
      : "Not started",
    tone: task ? lookOf(task).tone : "plain",
    href: task ? `/tasks/${task.id}` : undefined,
    needs: parent ? [parent] : [],
  }));
  const spans = stack.items.flatMap(({ card, title, task }) =>
    task?.started_at
      ? {
          id: card,
          title,
          start: task.started_at,
          end: task.ended_at ?? Date.now(),
          tone: lookOf(task).tone,
        }
      : [],
  );
  const land = stack.state === "running" && (
    <LandStack id={id} tasks={stack.items.flatMap(({ task }) => task ?? [])} />
  );
  return (
    <Section
      title={`Stack ${id.slice(0, 6)}: ${stack.state}, ${stack.merged} of ${stack.items.length} merged`}
      action={land}
    >
      <Graph label={`Stack ${id}`} nodes={nodes} />
      {spans.length > 0 && <Timeline rowName="Row" spans={inRows(spans)} />}
    </Section>
  );
}

function ProjectStacks({ project }: { project: string }) {
  return (
    <Loaded query={useRead("list_cards", { project })}>
      {({ cards, stacks }) => (
        <>
          {stacks.slice(0, STACKS_SHOWN).map((id) => (
            <Stack key={id} id={id} />
          ))}
          <Backlog project={project} cards={cards} />
        </>
      )}
    </Loaded>
  );
}

export function StacksPage() {
  const { project, chooser, hasNone } = useChosenProject();
  return (
    <Page title="Stacks" actions={chooser}>
      {hasNone && <NoProject />}
      {project && <ProjectStacks project={project} />}
    </Page>
  );
}
