import { lazy, Suspense } from "react";
import { useParams } from "wouter";
import type { TaskDetails } from "../../client/index.ts";
import { MaySteer, maySteer } from "../acting/rights.ts";
import { Loaded, Loading } from "../components/feedback.tsx";
import { Markdown } from "../components/markdown.tsx";
import { Page, Scroller, Tabs } from "../components/page.tsx";
import { Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { Attention } from "../home/attention.tsx";
import { Bars } from "../session/bars.tsx";
import { Composer } from "../session/composer.tsx";
import { NothingSaid, Transcript } from "../session/transcript.tsx";
import { StateBadge } from "../tasks/marks.tsx";
import { Commits } from "./commits.tsx";
import { TaskControls } from "./controls.tsx";
import { Plan } from "./plan.tsx";
import { useShownCommit } from "./shown-commit.ts";
import { TaskSide } from "./side.tsx";

const Changes = lazy(async () => ({ default: (await import("../diff/changes.tsx")).Changes }));

const TABS = {
  "": "Transcript",
  changes: "Changes",
  commits: "Commits",
  brief: "Brief",
  details: "Details",
};
const PARENT = { title: "Tasks", href: "/tasks" };

function TranscriptTab({ details: { task } }: { details: TaskDetails }) {
  // A search hit or a bookmark may lie in an earlier session of the task, or in a review.
  const session = useParameter("session")[0] ?? task.session;
  return (
    <>
      {session ? <Transcript session={session} /> : <NothingSaid />}
      {task.session && <Bars session={task.session} />}
      {task.ended_at === null && maySteer(task) && (
        <Composer to={task.id} session={task.session} isTask />
      )}
    </>
  );
}

function Brief({
  details: { task, prompt, description, scope_changes },
}: {
  details: TaskDetails;
}) {
  const hasPlan = Boolean(useRead("get_plan", { task: task.id }).data?.plan);
  return (
    <>
      {description && (
        <Section title="Description">
          <p className="plain-text">{description}</p>
        </Section>
      )}
      <Section title="Prompt">
        <Markdown text={prompt} />
      </Section>
      {scope_changes.length > 0 && (
        <Section title="Changes of scope">
          {scope_changes.map((text) => (
            <Markdown key={text} text={text} />
          ))}
        </Section>
      )}
      {hasPlan && (
        <Section title="Plan">
          <Plan task={task.id} />
        </Section>
      )}
    </>
  );
}

function TabContent({ tab, details }: { tab: string; details: TaskDetails }) {
  if (tab !== "commits" && tab !== "brief") return <TranscriptTab details={details} />;
  return (
    <Scroller label={TABS[tab]}>
      <div className="page-content narrow stack loose">
        {tab === "commits" ? <Commits details={details} /> : <Brief details={details} />}
      </div>
    </Scroller>
  );
}

function TaskView({ details, tab }: { details: TaskDetails; tab: string }) {
  const { task } = details;
  const commit = useShownCommit(details);
  const shownSha = tab === "changes" ? commit : undefined;
  const tabs = Object.entries(TABS).map(([name, title]) => ({
    title,
    href: `/tasks/${task.id}${name && `/${name}`}`,
    isCurrent: name === tab,
    className: name === "details" ? "only-narrow" : undefined,
  }));
  const toolbar = (
    <div className="toolbar">
      <Tabs label="Parts of the task" tabs={tabs} />
    </div>
  );
  return (
    <Page
      title={task.name}
      parent={PARENT}
      badge={<StateBadge task={task} />}
      actions={maySteer(task) && <TaskControls task={task} shownSha={shownSha} />}
      layout="fill"
    >
      {tab === "changes" ? (
        <>
          {toolbar}
          <Suspense fallback={<Loading />}>
            <Changes details={details} />
          </Suspense>
        </>
      ) : (
        <div className="split" data-tab={tab}>
          {toolbar}
          <Attention isAbout={(ask) => ask.task === task.id} holds={task.holds} />
          <div className="split-main">
            <TabContent tab={tab} details={details} />
          </div>
          <div className="split-side stack loose" role="group" aria-label="Details" tabIndex={0}>
            <TaskSide details={details} />
          </div>
        </div>
      )}
    </Page>
  );
}

export function TaskPage() {
  const { id = "", tab = "" } = useParams();
  return (
    <Loaded query={useRead("get_task_details", { task: id })}>
      {(details) => (
        <MaySteer value={maySteer(details.task)}>
          <TaskView details={details} tab={tab} />
        </MaySteer>
      )}
    </Loaded>
  );
}
