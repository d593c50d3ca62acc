import { useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { Session } from "../../client/index.ts";
import { ActionMenu, type MenuActions } from "../acting/menu.tsx";
import { maySteer } from "../acting/rights.ts";
import { Loaded } from "../components/feedback.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { Attention } from "../home/attention.tsx";
import { StopButton } from "../session/stop-button.tsx";
import { LEADS } from "../shell/places.ts";
import { CHARTER } from "./charter.tsx";
import { StatusBadge } from "./list.tsx";
import { Talk } from "./talk.tsx";

function chatActions({ id: session, name, archived }: Session): MenuActions {
  return [
    !archived && {
      label: "Adopt as a lead",
      explanation:
        "It keeps its history, writes a memo, and proposes some of your messages as pins.",
      operation: "adopt_session",
      given: { session },
      fields: [{ name: "kind", label: "Kind", hint: "A short name, such as billing." }, ...CHARTER],
      done: `${name} is now a lead.`,
      after: ({ lead }) => navigate(`/leads/${lead.kind}`),
    },
    !archived && {
      label: "Archive",
      explanation: "It moves to the archived chats. Nothing is deleted.",
      operation: "archive",
      given: { session },
      done: `${name} is archived.`,
    },
    archived && {
      label: "Bring back",
      explanation: "It returns with its session.",
      operation: "resurrect",
      given: { session, reason: "Brought back in the dashboard." },
      done: `${name} is back.`,
    },
    archived && {
      label: "Delete",
      explanation: "Its transcript is deleted for good. Its bookmarks and memories stay.",
      operation: "delete_session",
      given: { session },
      done: `${name} is deleted.`,
      after: () => navigate(LEADS.href),
    },
  ];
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
            maySteer(session) && (
              <>
                {session.status === "running" && <StopButton session={session.id} />}
                {session.role === "chat" && (
                  <ActionMenu label="More controls" actions={chatActions(session)} />
                )}
              </>
            )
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
