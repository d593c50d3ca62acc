import type { Hold, Machine, Output } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { Form } from "../acting/form.tsx";
import { Badge, Sentence, Time } from "../components/inline.tsx";
import { holdInPageWords } from "../components/wording.ts";

export type Lead = Output<"create_lead">["lead"];

export function MemoryProposal({
  proposal,
}: {
  proposal: Output<"list_memory_proposals">["proposals"][number];
}) {
  const { id, title, scope_name, proposed_by } = proposal;
  return (
    <article className="card padded stack" aria-label={proposal.title}>
      <div className="row">
        <Badge tone="merged">memory</Badge>
        <span className="grow clip muted">
          For {scope_name}, from {proposed_by}
        </span>
        <Time at={proposal.created_at} />
      </div>
      <h2 className="ask-title">{proposal.title}</h2>
      <p className="plain-text muted">{proposal.body}</p>
      <div className="row">
        <Action
          label="Remember it"
          look="primary"
          operation="settle_memory_proposal"
          given={{ id, approve: true }}
          done={`Remembered: ${title}`}
          link={() => `/memory?scope=${proposal.scope_id}`}
        />
        <Action
          label="Discard"
          look="quiet"
          operation="settle_memory_proposal"
          given={{ id, approve: false }}
          explanation="The proposal is deleted."
          isDangerous
          done={`Discarded: ${title}`}
        />
      </div>
    </article>
  );
}

export function PinProposals({ lead }: { lead: Lead }) {
  return (
    <article className="card padded stack" aria-label={`Pins for ${lead.title}`}>
      <div className="row">
        <Badge tone="merged">pins</Badge>
        <span className="muted clip">{lead.title}</span>
      </div>
      <h2 className="ask-title">Keep these words of yours as standing direction?</h2>
      <Form
        submit="Pin the ticked ones"
        operation="settle_pins"
        given={{ lead: lead.id }}
        draft={`pins ${lead.proposals.map(({ id }) => id).join()}`}
        fields={[
          {
            name: "pins",
            label: "Your words",
            choices: Object.fromEntries(lead.proposals.map(({ id, text }) => [id, text])),
            initial: lead.proposals.map(({ id }) => id),
            emptyMeans: [],
          },
          lead.memo !== null && {
            name: "switch_over",
            label: "Then start afresh",
            hint: "A new session, with only its brief, memo and pins.",
          },
        ]}
        done={`The pins of ${lead.title} are settled.`}
      />
    </article>
  );
}

export function LoggedOut({
  machine,
  profile,
  hold,
}: {
  machine: Machine;
  profile: { name: string };
  hold: Hold;
}) {
  return (
    <article className="card padded stack" aria-label={`${profile.name} is logged out`}>
      <div className="row">
        <Badge tone="bad">logged out</Badge>
        <span className="muted clip">{machine.name}</span>
      </div>
      <h2 className="ask-title">
        Log {profile.name} in again on {machine.name}
      </h2>
      <p className="muted">
        <Sentence text={holdInPageWords(hold)} />
      </p>
      <div className="row">
        <Action
          label="I have logged it in"
          look="primary"
          operation="resume_profile"
          given={{ machine: machine.id, profile: profile.name }}
          done={`${profile.name} gets work again.`}
        />
      </div>
    </article>
  );
}
