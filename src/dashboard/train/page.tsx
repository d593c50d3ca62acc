import { GitMerge } from "lucide-react";
import { arrangeLines, listEarlier, TRAIN_STALE_MS, type Train } from "../../client/train.ts";
import { Empty, Loaded } from "../components/feedback.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { ProjectHolds } from "../projects/holds.tsx";
import { Earlier } from "./earlier.tsx";
import { LineGrid } from "./line.tsx";

const LATEST = { limit: 30 };

/** The page reads again by the clock only while it shows an estimate. */
function Lines({ train }: { train: Train }) {
  const { dataUpdatedAt } = useRead("list_landings", LATEST, { everyMs: TRAIN_STALE_MS });
  return arrangeLines(train).map((line) => (
    <LineGrid key={`${line.project} ${line.base}`} line={line} now={dataUpdatedAt} />
  ));
}

function Trains({ train }: { train: Train }) {
  const earlier = listEarlier(train);
  const hasLines = arrangeLines(train).length > 0;
  if (!hasLines && earlier.length === 0)
    return (
      <Empty icon={GitMerge} title="Nothing has landed yet">
        Tasks that are ready are merged into a candidate and tested together. The base moves only to
        a candidate that passed.
      </Empty>
    );
  return (
    <>
      {hasLines && <Lines train={train} />}
      {earlier.length > 0 && <Earlier landings={earlier} />}
    </>
  );
}

export function TrainPage() {
  const projects = useRead("list_projects", {}).data?.projects ?? [];
  return (
    <Page title="Merge train">
      <ProjectHolds projects={projects} />
      <Loaded query={useRead("list_landings", LATEST)}>
        {(train) => <Trains train={train} />}
      </Loaded>
    </Page>
  );
}
