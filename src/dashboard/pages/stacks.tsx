import { GitBranch, Plus, Trash2 } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { useChosenProject } from "../components/choosers.tsx";
import { Action, FormButton } from "../components/dialog.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Graph } from "../components/graph.tsx";
import { Badge } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Section } from "../components/sections.tsx";
import { inRows, Timeline } from "../components/timeline.tsx";
import { useRead } from "../data/queries.ts";
import { call, signedIn } from "../data/signed-in.ts";
import { NoProject } from "../projects/no-project.tsx";
import { STATES } from "../tasks/marks.tsx";
import { LandStack } from "./land-stack.tsx";

type Card = Output<"add_card">["card"];

const STACKS_SHOWN = 3;

function Stack({ id }: { id: string }) {
  const stack = useRead("stack_status", { id }).data?.stack;
  if (!stack) return null;
  const nodes = stack.items.map(({ card, title, parent, task }) => ({
    id: card,
    title,
    note: task
      ? `${STATES[task.state].title}${task.pull ? ` · #${task.pull.number}` : ""}`
      : "Not started",
    tone: task ? STATES[task.state].tone : "plain",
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
          tone: STATES[task.state].tone,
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

function AddCard({ project, cards }: { project: string; cards: readonly Card[] }) {
  const open = cards.filter(({ state }) => state === "open");
  const parents = {
    "": "The base branch",
    ...Object.fromEntries(open.map(({ id, title }) => [id, title])),
  };
  const add = (values: Values) =>
    call("add_card", {
      project,
      title: values.text("title"),
      body: values.text("body"),
      parent: values.optional("parent"),
    });
  return (
    <FormButton label="Add a card" icon={Plus} submit="Add card" onSubmit={add}>
      <TextField name="title" label="Title" required />
      <TextField name="body" label="What should be done?" rows={4} />
      <SelectField name="parent" label="Builds on" choices={parents} />
    </FormButton>
  );
}

function Board({ project, cards }: { project: string; cards: readonly Card[] }) {
  const titles = new Map(cards.map(({ id, title }) => [id, title]));
  const left = cards.filter(({ state }) => state !== "done");
  return (
    <Section title="Backlog">
      {left.length === 0 ? (
        <Empty icon={GitBranch} title="No open cards">
          Each card becomes a task. One that builds on another starts from its branch, and they land
          from the bottom up.
        </Empty>
      ) : (
        <ul className="card rows">
          {left.map(({ id, title, body, parent, issue, state, task }) => (
            <li key={id} className="row">
              <div className="grow">
                <strong>{task ? <Link href={`/tasks/${task}`}>{title}</Link> : title}</strong>
                <div className="muted small clamp">
                  {[issue && `#${issue}`, parent && `On ${titles.get(parent)}`, body]
                    .filter(Boolean)
                    .join(" · ")}
                </div>
              </div>
              {state === "open" ? (
                <Action
                  label={`Remove ${title}`}
                  icon={Trash2}
                  look="icon"
                  run={() => call("remove_card", { card: id })}
                />
              ) : (
                <Badge tone="accent">{state}</Badge>
              )}
            </li>
          ))}
        </ul>
      )}
      <div className="form-actions">
        <FormButton
          label="Import issues"
          submit="Import"
          onSubmit={(values) =>
            signedIn().client.settle("import_cards", { project, label: values.text("label") })
          }
        >
          <TextField
            name="label"
            label="Label"
            hint="The forge's open issues with this label become cards."
            required
          />
        </FormButton>
        <AddCard project={project} cards={cards} />
        {left.some(({ state }) => state === "open") && (
          <Action
            label="Run as a stack"
            look="primary"
            run={() => call("stack", { target: project })}
          />
        )}
      </div>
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
          <Board project={project} cards={cards} />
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
