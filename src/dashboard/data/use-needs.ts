import type { OperationName } from "../../client/index.ts";
import { may } from "../acting/deed.ts";
import { useRead } from "./queries.ts";
import { signedIn } from "./signed-in.ts";

/** As with asks, a named person is needed only for what they may settle. */
function ifOwn<Need>(settledBy: OperationName, needs: readonly Need[] = []): readonly Need[] {
  return signedIn().me.person === null || may(settledBy) ? needs : [];
}

/** Everything that waits for the reader. */
export function useNeeds() {
  const asks = useRead("list_asks", {});
  const unasked = useRead("list_waiting", {}).data?.unasked ?? [];
  const memories = ifOwn(
    "settle_memory_proposal",
    useRead("list_memory_proposals", {}).data?.proposals,
  );
  const leads = ifOwn("settle_pins", useRead("list_leads", {}).data?.leads).filter(
    ({ proposals }) => proposals.length > 0,
  );
  const machines = ifOwn("resume_profile", useRead("list_machines", {}).data?.machines);
  const loggedOut = machines.flatMap((machine) =>
    machine.profiles.flatMap((profile) =>
      profile.holds
        .filter(({ kind }) => kind === "logged_out")
        .map((hold) => ({ machine, profile, hold })),
    ),
  );
  const total =
    (asks.data?.asks.length ?? 0) +
    unasked.length +
    memories.length +
    leads.length +
    loggedOut.length;
  return { asks, unasked, memories, leads, loggedOut, total };
}
