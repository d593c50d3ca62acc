import { Square } from "lucide-react";
import type { Session } from "../../client/index.ts";
import { Holds } from "../components/basics.tsx";
import { Action } from "../components/dialog.tsx";
import { Bars } from "../conversation/bars.tsx";
import { Composer } from "../conversation/composer.tsx";
import { Transcript } from "../conversation/transcript.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/session.ts";
import { AskCard } from "../home/ask-card.tsx";

export function Talk({ session: { id, status, archived } }: { session: Session }) {
  return (
    <>
      <Transcript session={id} />
      <Bars session={id} />
      {status !== "closed" && !archived && <Composer to={id} session={id} />}
    </>
  );
}

/** A conversation's open asks and its holds. */
export function Attention({ session }: { session: Session }) {
  const asks =
    useRead("list_asks", {}).data?.asks.filter((ask) => ask.session === session.id) ?? [];
  if (asks.length + session.holds.length === 0) return null;
  return (
    <div
      className="split-attention stack snug"
      role="group"
      aria-label="What it waits for"
      tabIndex={0}
    >
      {asks.map((ask) => (
        <AskCard key={ask.id} ask={ask} isOnTask />
      ))}
      <Holds holds={session.holds} />
    </div>
  );
}

export function StopButton({ session: { id, status } }: { session: Session }) {
  return (
    status === "running" && (
      <Action label="Stop" icon={Square} run={() => call("stop", { session: id })} />
    )
  );
}
