import { Square } from "lucide-react";
import type { Session } from "../../client/index.ts";
import { Action } from "../acting/action.tsx";
import { Bars } from "../session/bars.tsx";
import { Composer } from "../session/composer.tsx";
import { Transcript } from "../session/transcript.tsx";

export function Talk({ session: { id, status, archived } }: { session: Session }) {
  return (
    <>
      <Transcript session={id} />
      <Bars session={id} />
      {status !== "closed" && !archived && <Composer to={id} session={id} />}
    </>
  );
}

export function StopButton({ session: { id, status } }: { session: Session }) {
  return (
    status === "running" && (
      <Action
        label="Stop"
        icon={Square}
        operation="stop"
        given={{ session: id }}
        done="The agent was told to stop."
      />
    )
  );
}
