import { useLocation, useParams } from "wouter";
import type { Session } from "../../client/index.ts";
import { Loaded } from "../components/feedback.tsx";
import { TextField } from "../components/fields.tsx";
import { ActionMenu } from "../components/menu.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { Attention } from "../home/attention.tsx";
import { LEADS } from "../shell/places.ts";
import { CharterFields, charterOf } from "./charter.tsx";
import { StatusBadge } from "./list.tsx";
import { StopButton, Talk } from "./talk.tsx";

function ChatMenu({ session: { id: session, archived } }: { session: Session }) {
  const [, navigate] = useLocation();
  return (
    <ActionMenu
      label="More controls"
      actions={[
        !archived && {
          label: "Adopt as a lead",
          explanation:
            "It keeps its history, writes a memo, and proposes some of your messages as pins.",
          fields: (
            <>
              <TextField name="kind" label="Kind" hint="A short name, such as billing." required />
              <CharterFields />
            </>
          ),
          async run(values) {
            const { lead } = await call("adopt_session", {
              session,
              kind: values.text("kind"),
              ...charterOf(values),
            });
            navigate(`/leads/${lead.kind}`);
          },
        },
        !archived && {
          label: "Archive",
          explanation: "It leaves the list. Nothing is deleted.",
          run: () => call("archive", { session }),
        },
        archived && {
          label: "Bring back",
          explanation: "It returns with its session.",
          run: () => call("resurrect", { session, reason: "Brought back in the dashboard." }),
        },
        archived && {
          label: "Delete",
          explanation: "Its transcript is deleted for good. Its bookmarks and memories stay.",
          isDangerous: true,
          run: () => call("delete_session", { session }).then(() => navigate(LEADS.href)),
        },
      ]}
    />
  );
}

/** Any one session: a chat, a review, or a lead's before a fresh start. */
export function ChatPage() {
  const { id = "" } = useParams();
  return (
    <Loaded query={useRead("get_session", { session: id })}>
      {({ session }) => (
        <Page
          title={session.name}
          parent={session.task ? { title: "Its task", href: `/tasks/${session.task}` } : LEADS}
          badge={<StatusBadge session={session} />}
          actions={
            <>
              <StopButton session={session} />
              {session.role === "chat" && <ChatMenu session={session} />}
            </>
          }
          layout="fill"
        >
          <Attention isAbout={(ask) => ask.session === session.id} holds={session.holds} />
          <Talk session={session} />
        </Page>
      )}
    </Loaded>
  );
}
