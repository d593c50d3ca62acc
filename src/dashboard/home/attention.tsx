import type { Ask, Hold } from "../../client/index.ts";
import { Holds } from "../components/feedback.tsx";
import { SteadyList } from "../components/steady-list.tsx";
import { useRead } from "../data/queries.ts";
import { AskCard } from "./ask-card.tsx";

const SAID_BY_ASK = ["ask", "approval", "gate", "plan"];

/** The open asks of one task or session, and whatever else holds it. */
export function Attention({
  isAbout,
  holds,
  shownSha,
}: {
  isAbout: (ask: Ask) => boolean;
  holds: readonly Hold[];
  /** The commit whose diff is on the page. */
  shownSha?: string;
}) {
  const asks = useRead("list_asks", { all: true }).data?.asks.filter(isAbout) ?? [];
  const others = holds.filter(({ kind }) => asks.length === 0 || !SAID_BY_ASK.includes(kind));
  if (asks.length + others.length === 0) return null;
  return (
    <div
      className="split-attention stack snug"
      role="group"
      aria-label="What it waits for"
      tabIndex={0}
    >
      <SteadyList>
        {asks.map((ask) => (
          <AskCard key={ask.id} ask={ask} isOnTask shownSha={shownSha} />
        ))}
      </SteadyList>
      <Holds holds={others} />
    </div>
  );
}
