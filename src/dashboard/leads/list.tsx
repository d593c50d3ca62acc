import { MessagesSquare, Plus } from "lucide-react";
import { Link, useLocation } from "wouter";
import type { Session } from "../../client/index.ts";
import { ModelField, ProjectField } from "../components/choosers.tsx";
import { FormButton } from "../components/dialog.tsx";
import { Empty, Loaded } from "../components/feedback.tsx";
import { CheckField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { Badge, Time } from "../components/inline.tsx";
import { Page } from "../components/page.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { CharterFields, charterOf } from "./charter.tsx";

export function StatusBadge({ session: { status, archived } }: { session: Session }) {
  const tone = status === "running" ? "accent" : status === "waiting" ? "warn" : "plain";
  return <Badge tone={tone}>{archived ? "archived" : status}</Badge>;
}

function NewLead({ isFirst }: { isFirst: boolean }) {
  const [, navigate] = useLocation();
  async function create(values: Values): Promise<void> {
    const { lead } = await call("create_lead", {
      kind: values.text("kind"),
      model: values.text("model"),
      ...charterOf(values),
    });
    navigate(`/leads/${lead.kind}`);
  }
  return (
    <FormButton label="New lead" icon={Plus} submit="Create lead" onSubmit={create}>
      <TextField
        name="kind"
        label="Kind"
        value={isFirst ? "tech" : ""}
        hint="A short name. tech is the Tech lead."
        half
        required
      />
      <ModelField required />
      <CharterFields />
    </FormButton>
  );
}

function NewChat() {
  const [, navigate] = useLocation();
  async function start(values: Values): Promise<void> {
    const { session } = await call("start_session", {
      project: values.text("project"),
      prompt: values.text("prompt"),
      model: values.optional("model"),
      read_only: values.checked("read_only"),
    });
    navigate(`/chats/${session.id}`);
  }
  return (
    <FormButton label="New chat" icon={Plus} submit="Start chat" onSubmit={start}>
      <TextField name="prompt" label="What do you want to know?" rows={4} required />
      <ProjectField />
      <ModelField />
      <CheckField name="read_only" label="It may only read" value />
    </FormButton>
  );
}

export function LeadsPage() {
  const leads = useRead("list_leads", {});
  const chats =
    useRead("sessions", { limit: 200 }).data?.sessions.filter(({ role }) => role === "chat") ?? [];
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
      {chats.length > 0 && (
        <Section title="Chats">
          <ul className="card rows">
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
        </Section>
      )}
    </Page>
  );
}
