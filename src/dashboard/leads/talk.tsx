import type { Session } from "../../client/index.ts";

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
