import { MessagesSquare, PinOff } from "lucide-react";
import { Link, useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { describeCost } from "../../contract/cost.ts";
import { Action } from "../acting/action.tsx";
import { ActionMenu, type MenuActions } from "../acting/menu.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Markdown } from "../components/markdown.tsx";
import { Page, Scroller, Tabs } from "../components/page.tsx";
import { Facts, Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { Attention } from "../home/attention.tsx";
import { type Lead, PinProposals } from "../home/proposals.tsx";
import { StopButton } from "../session/stop-button.tsx";
import { LEADS } from "../shell/places.ts";
import { areaText, Charter } from "./charter.tsx";
import { DecisionLog } from "./decision-log.tsx";
import { StatusBadge } from "./list.tsx";
import { Talk } from "./talk.tsx";

const TABS = { "": "Transcript", charter: "Charter", log: "Decision log", details: "Details" };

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
              operation="remove_pin"
              given={{ lead: lead.id, pin: id }}
              explanation="The lead no longer takes these words as standing direction."
              done="It is unpinned."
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
  const given = { lead: lead.id };
  const actions: MenuActions = [
    {
      label: "Start afresh",
      explanation:
        "It gets a new session with only its brief, memo and pins. You keep the old one.",
      operation: "fresh_start",
      given,
      done: ({ when }) => `${lead.title} starts afresh${when === "now" ? "" : " after its turn"}.`,
    },
    {
      label: "Retire",
      explanation: "Its session stays, as an archived chat. Its schedules are deleted.",
      operation: "remove_lead",
      given,
      done: `${lead.title} is retired.`,
      link: () => `/chats/${lead.session.id}`,
      after: () => navigate(LEADS.href),
    },
  ];
  return (
    <>
      {lead.session.status === "running" && <StopButton session={lead.session.id} />}
      <ActionMenu label="More controls" actions={actions} />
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
