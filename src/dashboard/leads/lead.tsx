import { MessagesSquare, NotebookPen, PinOff } from "lucide-react";
import { Link, useLocation, useParams } from "wouter";
import { describeCost } from "../../contract/cost.ts";
import { ModelField } from "../components/choosers.tsx";
import { Action } from "../components/dialog.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Form, type Values } from "../components/form.tsx";
import { Time } from "../components/inline.tsx";
import { Markdown } from "../components/markdown.tsx";
import { ActionMenu } from "../components/menu.tsx";
import { Page, Scroller, Tabs } from "../components/page.tsx";
import { Facts, Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { Attention } from "../home/attention.tsx";
import { type Lead, PinProposals } from "../home/proposals.tsx";
import { LEADS } from "../shell/places.ts";
import { areaText, CharterFields, charterOf } from "./charter.tsx";
import { StatusBadge } from "./list.tsx";
import { StopButton, Talk } from "./talk.tsx";

const TABS = { "": "Transcript", charter: "Charter", log: "Decision log", details: "Details" };

function DecisionLog({ lead }: { lead: Lead }) {
  return (
    <Loaded query={useRead("list_notes", { lead: lead.kind, limit: 100 })}>
      {({ notes }) =>
        notes.length === 0 ? (
          <Empty icon={NotebookPen} title="No decisions yet">
            The lead notes here what it decided, and why.
          </Empty>
        ) : (
          <ol className="card rows">
            {notes.map(({ id, at, author, text }) => (
              <li key={id}>
                <div className="row">
                  <strong className="grow">{author}</strong>
                  <Time at={at} />
                </div>
                <p className="plain-text">{text}</p>
              </li>
            ))}
          </ol>
        )
      }
    </Loaded>
  );
}

function Charter({ lead }: { lead: Lead }) {
  const save = (values: Values) =>
    call("update_lead", { lead: lead.id, model: values.optional("model"), ...charterOf(values) });
  return (
    <Form submit="Save" doneText="Saved" onSubmit={save}>
      <CharterFields lead={lead} />
      <ModelField value={lead.session.model} />
    </Form>
  );
}

function Side({ lead }: { lead: Lead }) {
  const { session, pins, memo, earlier_sessions } = lead;
  const history = earlier_sessions.map((id, index) => (
    <Link key={id} className="link hint" href={`/chats/${id}`}>
      Session {earlier_sessions.length - index}
    </Link>
  ));
  return (
    <>
      {lead.proposals.length > 0 && <PinProposals lead={lead} />}
      <Section title="Details">
        <Facts
          entries={{
            Goal: lead.goal,
            Area:
              lead.kind === "tech"
                ? "The whole workspace"
                : areaText(lead.area) || "None, so it can only read",
            Agent: session.model,
            Cost: describeCost(session.usage),
            Earlier: history.length > 0 && history,
          }}
        />
      </Section>
      <Section title="Pins">
        {pins.length === 0 && (
          <p className="muted">Words of yours that it proposes to keep, and you confirm.</p>
        )}
        {pins.map(({ id, text }) => (
          <div key={id} className="row top">
            <p className="grow plain-text">{text}</p>
            <Action
              label="Unpin"
              icon={PinOff}
              look="icon"
              run={() => call("remove_pin", { lead: lead.id, pin: id })}
            />
          </div>
        ))}
      </Section>
      <Section title="Memo">
        {memo ? (
          <Markdown text={memo} />
        ) : (
          <p className="muted">What it writes here survives a fresh start.</p>
        )}
      </Section>
    </>
  );
}

function Controls({ lead }: { lead: Lead }) {
  const [, navigate] = useLocation();
  const freshStart = {
    label: "Start afresh",
    explanation: "It gets a new session with only its brief, memo and pins. You keep the old one.",
    run: () => call("fresh_start", { lead: lead.id }),
  };
  const retire = {
    label: "Retire",
    explanation: "Its session stays, as an archived chat.",
    isDangerous: true,
    run: () => call("remove_lead", { lead: lead.id }).then(() => navigate(LEADS.href)),
  };
  return (
    <>
      <StopButton session={lead.session} />
      <ActionMenu label="More controls" actions={[freshStart, retire]} />
    </>
  );
}

function LeadView({ lead, tab }: { lead: Lead; tab: string }) {
  const tabs = Object.entries(TABS).map(([name, title]) => ({
    title,
    href: `/leads/${lead.kind}${name && `/${name}`}`,
    isCurrent: name === tab,
    className: name === "details" ? "only-narrow" : undefined,
  }));
  return (
    <Page
      title={lead.title}
      parent={LEADS}
      badge={<StatusBadge session={lead.session} />}
      actions={<Controls lead={lead} />}
      layout="fill"
    >
      <div className="split" data-tab={tab}>
        <div className="toolbar">
          <Tabs label="Parts of the lead" tabs={tabs} />
        </div>
        <Attention isAbout={(ask) => ask.session === lead.session.id} holds={lead.session.holds} />
        <div className="split-main">
          {tab === "charter" || tab === "log" ? (
            <Scroller label={TABS[tab]}>
              <div className="page-content narrow">
                {tab === "log" ? <DecisionLog lead={lead} /> : <Charter lead={lead} />}
              </div>
            </Scroller>
          ) : (
            <Talk session={lead.session} />
          )}
        </div>
        <div className="split-side stack loose" role="group" aria-label="Details" tabIndex={0}>
          <Side lead={lead} />
        </div>
      </div>
    </Page>
  );
}

export function LeadPage() {
  const { kind, tab = "" } = useParams();
  const query = useRead("list_leads", {});
  const lead = query.data?.leads.find((each) => each.kind === kind);
  if (lead) return <LeadView lead={lead} tab={tab} />;
  return (
    <Loaded query={query}>
      {() => (
        <Empty icon={MessagesSquare} title="There is no such lead">
          <Link href={LEADS.href}>See the leads</Link>.
        </Empty>
      )}
    </Loaded>
  );
}
