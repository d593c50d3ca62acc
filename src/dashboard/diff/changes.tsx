import "../styles/diff.css";
import "../styles/diff-lines.css";
import { useQuery } from "@tanstack/react-query";
import { FileDiff } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { readDiffFiles } from "../../client/diff-files.ts";
import type { Finding, TaskDetails } from "../../client/index.ts";
import { short } from "../../contract/words.ts";
import { may } from "../acting/deed.ts";
import { maySteer } from "../acting/rights.ts";
import { Empty, Loaded, Notice } from "../components/feedback.tsx";
import { Sha } from "../components/inline.tsx";
import { signedIn } from "../data/signed-in.ts";
import { useParameter } from "../data/use-parameter.ts";
import { changesHref, usePinnedCommit, useShownCommit } from "../task/shown-commit.ts";
import { type Place, useCommentPlaces } from "./comments.ts";
import { UNCHANGING } from "./comparison.ts";
import { Files } from "./files.tsx";
import { useLastLooked } from "./marks.ts";
import { ReviewBar } from "./review-bar.tsx";
import { Switch } from "./switch.tsx";

const NO_FINDINGS: readonly Finding[] = [];

function Outdated({ task, sha, newest }: { task: string; sha: string; newest: string }) {
  return (
    <Notice tone="warn" role="status">
      This diff is outdated. It shows <Sha sha={sha} />, and the newest commit is{" "}
      <Sha sha={newest} />.{" "}
      <Link className="link" href={changesHref(task, newest)}>
        Show the newest
      </Link>
    </Notice>
  );
}

/** A comment stays with its commit, since its line may be another in the next. */
function CommentsElsewhere({ places }: { places: readonly Place[] }) {
  return [...Map.groupBy(places, ({ sha }) => sha)].map(([sha, [first, ...others]]) => (
    <Notice key={sha} tone="accent">
      You have {others.length > 0 ? `${others.length + 1} comments` : "a comment"} on{" "}
      <Sha sha={sha} /> that {others.length > 0 ? "are" : "is"} not sent.{" "}
      {first && (
        <Link className="link" href={changesHref(first.task, sha, first.since)}>
          Go to {others.length > 0 ? "them" : "it"}
        </Link>
      )}
    </Notice>
  ));
}

function CommitDiff({
  details,
  sha,
  places,
}: {
  details: TaskDetails;
  sha: string;
  places: readonly Place[];
}) {
  const { task, revisions } = details;
  const [since, setSince] = useParameter("since");
  const comparison = useMemo(() => ({ task: task.id, sha, since }), [task.id, sha, since]);
  const revision = revisions.find((each) => each.sha === sha);
  const query = useQuery({
    // A commit that is compared with another base is described again, and is another change.
    queryKey: ["list_diff_files", comparison, revision?.created_at],
    queryFn: () => readDiffFiles(signedIn().client, comparison),
    meta: UNCHANGING,
  });
  const lastLooked = useLastLooked(details, sha, query.isSuccess);
  const earlier = since ?? lastLooked;
  const scope = earlier && (
    <Switch
      label="What is shown"
      options={{
        all: "All",
        since: earlier === lastLooked ? "Since I last looked" : `Since ${short(earlier)}`,
      }}
      chosen={since ? "since" : "all"}
      onChoose={(chosen) => setSince(chosen === "since" ? earlier : "")}
    />
  );
  return (
    <>
      {!query.data && scope && <div className="toolbar diff-toolbar">{scope}</div>}
      <Loaded query={query}>
        {({ files }) => (
          <Files
            key={`${sha} ${since}`}
            {...{ comparison, files, places }}
            findings={revision?.findings ?? NO_FINDINGS}
            mayComment={task.ended_at === null && may("send") && maySteer(task)}
          >
            {scope}
          </Files>
        )}
      </Loaded>
    </>
  );
}

/** The Changes tab of a task. */
export function Changes({ details }: { details: TaskDetails }) {
  const { task, revisions } = details;
  const sha = useShownCommit(details);
  const places = useCommentPlaces(task.id);
  const elsewhere = places.filter((place) => place.sha !== sha);
  const awaitNext = usePinnedCommit(details, elsewhere.length < places.length);
  const newest = revisions[0]?.sha;
  if (sha === undefined) {
    return (
      <Empty icon={FileDiff} title="Nothing is submitted yet">
        When the agent ends its turn, its changes appear here, for you to comment on and approve.
      </Empty>
    );
  }
  return (
    <>
      {newest && newest !== sha && <Outdated task={task.id} sha={sha} newest={newest} />}
      <CommentsElsewhere places={elsewhere} />
      <CommitDiff details={details} sha={sha} places={places} />
      <ReviewBar details={details} sha={sha} places={places} onSent={awaitNext} />
    </>
  );
}
