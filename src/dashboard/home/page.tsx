import { Inbox } from "lucide-react";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Page } from "../components/page.tsx";
import { SteadyList } from "../components/steady-list.tsx";
import { useRead } from "../data/queries.ts";
import { useNeeds } from "../data/use-needs.ts";
import { NewTaskButton } from "../tasks/new-task.tsx";
import { ApproveTogether } from "./approve-together.tsx";
import { AskCard } from "./ask-card.tsx";
import { Digest } from "./digest.tsx";
import { FirstSteps } from "./first-steps.tsx";
import { LoggedOut, MemoryProposal, PinProposals } from "./proposals.tsx";
import { WaitingTask } from "./waiting-task.tsx";

/** Each card reads its own evidence, so a long backlog is worked through from the oldest. */
const ASKS_SHOWN = 20;

export function HomePage() {
  const { asks, unasked, memories, leads, loggedOut, total } = useNeeds();
  const totals = useRead("get_workspace", {}).data?.tasks;
  const isNew =
    total === 0 && totals !== undefined && Object.values(totals).every((each) => each === 0);
  if (isNew)
    return (
      <Page title="Needs you" layout="narrow">
        <FirstSteps />
      </Page>
    );

  return (
    <Page
      title="Needs you"
      actions={<ApproveTogether asks={asks.data?.asks.slice(0, ASKS_SHOWN) ?? []} />}
    >
      <Loaded query={asks}>
        {({ asks }) => (
          <div className="columns">
            <div className="stack">
              <SteadyList>
                {loggedOut.map((each) => (
                  <LoggedOut key={each.machine.id + each.profile.name} {...each} />
                ))}
                {asks.slice(0, ASKS_SHOWN).map((ask) => (
                  <AskCard key={ask.id} ask={ask} />
                ))}
                {asks.length > ASKS_SHOWN && (
                  <p className="muted">{asks.length - ASKS_SHOWN} more wait behind these.</p>
                )}
                {unasked.slice(0, ASKS_SHOWN).map((task) => (
                  <WaitingTask key={task.id} task={task} />
                ))}
                {unasked.length > ASKS_SHOWN && (
                  <p className="muted">{unasked.length - ASKS_SHOWN} more wait behind these.</p>
                )}
                {leads.map((lead) => (
                  <PinProposals key={lead.id} lead={lead} />
                ))}
                {memories.map((proposal) => (
                  <MemoryProposal key={proposal.id} proposal={proposal} />
                ))}
              </SteadyList>
              {total === 0 && (
                <Empty icon={Inbox} title="Nothing needs you" action={<NewTaskButton />}>
                  Merges to approve, plans and agents' questions appear here.
                </Empty>
              )}
            </div>
            <Digest />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
