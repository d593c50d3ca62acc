import type { Hold, Machine, Output } from "../../client/index.ts";
import { Action } from "../components/dialog.tsx";
import { CheckField } from "../components/fields.tsx";
import { Form, type Values } from "../components/form.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { call } from "../data/signed-in.ts";

export type Lead = Output<"create_lead">["lead"];

export function MemoryProposal({
  proposal,
}: {
  proposal: Output<"list_memory_proposals">["proposals"][number];
}) {
  const settle = (approve: boolean) => () =>
    call("settle_memory_proposal", { id: proposal.id, approve });
  return (
    <article className="card padded stack" aria-label={proposal.title}>
      <div className="row">
        <Badge tone="merged">memory</Badge>
        <span className="grow clip muted">Proposed by {proposal.proposed_by}</span>
        <Time at={proposal.created_at} />
      </div>
      <h2 className="ask-title">{proposal.title}</h2>
      <p className="plain-text muted">{proposal.body}</p>
      <div className="row">
        <Action label="Remember it" look="primary" run={settle(true)} />
        <Action label="Discard" look="quiet" run={settle(false)} />
      </div>
    </article>
  );
}

export function PinProposals({ lead }: { lead: Lead }) {
  const settle = (values: Values) =>
    call("settle_pins", {
      lead: lead.id,
      pins: lead.proposals.map(({ id }) => id).filter(values.checked),
      switch_over: values.checked("switch_over"),
    });
  return (
    <article className="card padded stack" aria-label={`Pins for ${lead.title}`}>
      <div className="row">
        <Badge tone="merged">pins</Badge>
        <span className="muted clip">{lead.title}</span>
      </div>
      <h2 className="ask-title">Keep these words of yours as standing direction?</h2>
      <Form submit="Pin the ticked ones" onSubmit={settle}>
        {lead.proposals.map(({ id, text }) => (
          <CheckField key={id} name={id} label={text} value />
        ))}
        {lead.memo !== null && (
          <CheckField
            name="switch_over"
            label="Then start afresh"
            hint="A new session, with only its brief, memo and pins."
          />
        )}
      </Form>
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
      <p className="muted">{hold.reason}</p>
      <div className="row">
        <Action
          label="I have logged it in"
          look="primary"
          run={() => call("resume_profile", { machine: machine.id, profile: profile.name })}
        />
      </div>
    </article>
  );
}
