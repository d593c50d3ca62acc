import { GitBranch, Plus } from "lucide-react";
import { Link } from "wouter";
import type { Output } from "../../client/index.ts";
import { plural } from "../../contract/words.ts";
import { Action } from "../acting/action.tsx";
import { ActionMenu, type MenuActions } from "../acting/menu.tsx";
import { Empty } from "../components/feedback.tsx";
import type { Choices } from "../components/filter.tsx";
import { Badge } from "../components/inline.tsx";
import { Section } from "../components/sections.tsx";

type Card = Output<"add_card">["card"];

function fieldsOf(parents: readonly Card[]) {
  const open = parents.filter(({ state }) => state === "open").map(({ id, title }) => [id, title]);
  const choices: Choices = { "": "The base branch", ...Object.fromEntries(open) };
  return [
    { name: "title", label: "Title" },
    { name: "body", label: "What should be done?", rows: 4 },
    { name: "parent", label: "Builds on", choices },
  ] as const;
}

function cardActions(current: Card, cards: readonly Card[]): MenuActions {
  const { id: card, title } = current;
  return [
    {
      label: "Edit",
      submit: "Save",
      operation: "update_card",
      given: { card },
      current,
      fields: fieldsOf(cards.filter(({ id }) => id !== card)),
      done: "The card is saved.",
    },
    {
      label: "Remove",
      explanation: `The card “${title}” is deleted, with its text.`,
      operation: "remove_card",
      given: { card },
      done: `${title} is removed.`,
    },
  ];
}

function CardRow({ card, cards }: { card: Card; cards: readonly Card[] }) {
  const { title, body, reference, state, task } = card;
  const parent = cards.find(({ id }) => id === card.parent);
  return (
    <li className="row">
      <div className="grow">
        <strong>{task ? <Link href={`/tasks/${task}`}>{title}</Link> : title}</strong>
        <div className="muted small clamp">
          {[reference, parent && `On ${parent.title}`, body].filter(Boolean).join(" · ")}
        </div>
      </div>
      {state === "open" ? (
        <ActionMenu label={`Controls for ${title}`} actions={cardActions(card, cards)} />
      ) : (
        <Badge tone="accent">{state}</Badge>
      )}
    </li>
  );
}

export function Backlog({ project, cards }: { project: string; cards: readonly Card[] }) {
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
          {left.map((card) => (
            <CardRow key={card.id} card={card} cards={cards} />
          ))}
        </ul>
      )}
      <div className="form-actions">
        <Action
          label="Import issues"
          submit="Import"
          operation="import_cards"
          given={{ project }}
          fields={[
            {
              name: "label",
              label: "Label",
              hint: "Open issues with this label become cards.",
            },
          ]}
          done={(imported) => `${plural(imported.cards.length, "issue")} came in.`}
        />
        <Action
          label="Add a card"
          icon={Plus}
          submit="Add card"
          operation="add_card"
          given={{ project }}
          fields={fieldsOf(cards)}
          done="The card is added."
        />
        {left.some(({ state }) => state === "open") && (
          <Action
            label="Run as a stack"
            look="primary"
            operation="stack"
            given={{ target: project }}
            done="The stack has begun."
          />
        )}
      </div>
    </Section>
  );
}
