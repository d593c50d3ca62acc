import { MessagesSquare, Plus } from "lucide-react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { Session } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { modelField, projectField } from "../acting/field.ts";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Filter } from "../components/filter.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Pager } from "../components/pager.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { CHARTER } from "./charter.tsx";

export function StatusBadge({ session: { status, archived } }: { session: Session }) {
  const tone = status === "running" ? "accent" : status === "waiting" ? "warn" : "plain";
  return <Badge tone={tone}>{archived ? "archived" : status}</Badge>;
}

function NewLead({ isFirst }: { isFirst: boolean }) {
  return (
    <Action
      label="New lead"
      icon={Plus}
      submit="Create lead"
      operation="create_lead"
      fields={[
        {
          name: "kind",
          label: "Kind",
          hint: "A short name. tech is the Tech lead.",
          initial: isFirst ? "tech" : "",
          half: true,
        },
        modelField("profile or profile/model"),
        ...CHARTER,
      ]}
      done={({ lead }) => `${lead.title} is created.`}
      after={({ lead }) => navigate(`/leads/${lead.kind}`)}
    />
  );
}

function NewChat() {
  return (
    <Action
      label="New chat"
      icon={Plus}
      submit="Start chat"
      operation="start_session"
      fields={[
        { name: "prompt", label: "What do you want to know?", rows: 4 },
        projectField(),
        modelField(),
        { name: "read_only", label: "It may only read", initial: true },
        { name: "name", label: "Name", placeholder: "From the prompt", place: "rare" },
      ]}
      done={null}
      after={({ session }) => navigate(`/chats/${session.id}`)}
    />
  );
}

function Chats() {
  const [which, setWhich] = useParameter("chats");
  const [cursor, setCursor] = useParameter("cursor");
  const archived = which === "archived";
  const query = useRead("list_chats", { archived, cursor }, { keepsPrevious: true });
  const choices = { "": "Open", archived: "Archived" };
  const filter = <Filter label="Which chats" choices={choices} value={which} onChange={setWhich} />;
  return (
    <Section title="Chats" action={filter}>
      <Loaded query={query}>
        {({ chats, next_cursor }) => (
          <>
            <ul className="card rows">
              {chats.length === 0 && (
                <li className="muted">No chat is {archived ? "archived" : "open"}.</li>
              )}
              {chats.map((chat) => (
                <li key={chat.id} className="row">
                  <Link className="grow clip" href={`/chats/${chat.id}`}>
                    <strong>{chat.name}</strong> <span className="muted">{chat.project}</span>
                  </Link>
                  <StatusBadge session={chat} />
                  <Time at={chat.active_at} />
                </li>
              ))}
            </ul>
            <Pager at={cursor} next={next_cursor} go={setCursor} />
          </>
        )}
      </Loaded>
    </Section>
  );
}

export function LeadsPage() {
  const leads = useRead("list_leads", {});

  const hasTech = leads.data?.leads.some(({ kind }) => kind === "tech") ?? false;
  return (
    <Page
      title="Leads and chats"
      layout="narrow"
      actions={
        <>
          <NewChat />
          <NewLead isFirst={!hasTech} />
        </>
      }
    >
      <Loaded query={leads}>
        {({ leads }) =>
          leads.length === 0 ? (
            <Empty icon={MessagesSquare} title="No leads yet">
              A lead is a standing agent. Tell the Tech lead a goal, and it starts the tasks, sees
              them merged, and asks you only what it must.
            </Empty>
          ) : (
            <Section title="Leads">
              <ul className="card rows">
                {leads.map(({ id, kind, title, goal, session }) => (
                  <li key={id} className="row">
                    <div className="grow">
                      <Link href={`/leads/${kind}`}>
                        <strong>{title}</strong>
                      </Link>
                      <div className="muted small clamp">{goal}</div>
                    </div>
                    <StatusBadge session={session} />
                    <Time at={session.active_at} />
                  </li>
                ))}
              </ul>
            </Section>
          )
        }
      </Loaded>
      <Chats />
    </Page>
  );
}
