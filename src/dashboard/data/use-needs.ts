import { useRead } from "./queries.ts";

/** Everything that waits for the owner. */
export function useNeeds() {
  const asks = useRead("list_asks", {});
  const unasked = useRead("list_waiting", {}).data?.unasked ?? [];
  const memories = useRead("list_memory_proposals", {}).data?.proposals ?? [];
  const leads = (useRead("list_leads", {}).data?.leads ?? []).filter(
    ({ proposals }) => proposals.length > 0,
  );
  const machines = useRead("list_machines", {}).data?.machines ?? [];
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
