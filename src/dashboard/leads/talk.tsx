import type { Session } from "../../client/index.ts";
import { maySteer } from "../acting/rights.ts";
import { Bars } from "../session/bars.tsx";
import { Composer } from "../session/composer.tsx";
import { Transcript } from "../session/transcript.tsx";

export function Talk({ session }: { session: Session }) {
  const { id, status, archived } = session;
  return (
    <>
      <Transcript session={id} />
      <Bars session={id} />
      {status !== "closed" && !archived && maySteer(session) && <Composer to={id} session={id} />}
    </>
  );
}
