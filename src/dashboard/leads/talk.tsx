import { Square } from "lucide-react";
import type { Session } from "../../client/index.ts";
import { Action } from "../components/dialog.tsx";
import { Bars } from "../conversation/bars.tsx";
import { Composer } from "../conversation/composer.tsx";
import { Transcript } from "../conversation/transcript.tsx";
import { call } from "../data/session.ts";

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
      <Action label="Stop" icon={Square} run={() => call("stop", { session: id })} />
    )
  );
}
