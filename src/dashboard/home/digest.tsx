import { useState } from "react";
import { Link } from "wouter";
import { relativeTime } from "../../client/format.ts";
import type { Task } from "../../client/index.ts";
import { describeCost } from "../../contract/cost.ts";
import { Figures, Section } from "../components/sections.tsx";
import { useRead } from "../data/queries.ts";
import { signedIn } from "../data/signed-in.ts";
import { useNeeds } from "../data/use-needs.ts";
import { TaskLinks } from "../tasks/rows.tsx";

const TASKS_SHOWN = 6;
/** A reload, or a look at another tab, is not a new visit. */
const BETWEEN_VISITS_MS = 30 * 60_000;

/** When the previous visit ended. The digest of a first visit covers the last day. */
function previousVisit(): number | undefined {
  const key = `sluice.last-seen.${signedIn().me.workspace}`;
  const [seenAt, earlier] = (localStorage.getItem(key) ?? "").split(",").map(Number);
  const since = seenAt && Date.now() - seenAt > BETWEEN_VISITS_MS ? seenAt : earlier || undefined;
  localStorage.setItem(key, `${Date.now()},${since ?? ""}`);
  return since;
}

function Some({ title, tasks, state }: { title: string; tasks: readonly Task[]; state: string }) {
  if (tasks.length === 0) return null;
  const all = tasks.length > TASKS_SHOWN && (
    <Link className="link small" href={`/tasks?state=${state}`}>
      Show all
    </Link>
  );
  return (
    <Section title={title} action={all}>
      <TaskLinks tasks={tasks.slice(0, TASKS_SHOWN)} />
    </Section>
  );
}

export function Digest() {
  const [since] = useState(previousVisit);
  const digest = useRead("get_digest", { since }).data;
  const { asks, unasked } = useNeeds();
  const working =
    useRead("list_tasks", { state: "working", limit: TASKS_SHOWN + 1 }).data?.tasks ?? [];
  if (!digest) return null;

  const carded = [
    ...(asks.data?.asks ?? []).map(({ task }) => task),
    ...unasked.map(({ id }) => id),
  ];
  const stuck = digest.stuck.filter(({ id }) => !carded.includes(id));
  return (
    <div className="stack loose">
      <Section title={since ? `Since your last visit, ${relativeTime(since)}` : "In the last day"}>
        <Figures
          entries={{
            Merged: digest.merged_count,
            Cost: describeCost(digest) ?? "None reported",
            Stuck: stuck.length + digest.failed.length,
          }}
        />
      </Section>
      <Some title="Stuck" tasks={[...digest.failed, ...stuck]} state="open" />
      <Some
        title="Working now"
        tasks={working.filter(({ holds }) => holds.length === 0)}
        state="working"
      />
      <Some title="Merged" tasks={digest.merged} state="merged" />
    </div>
  );
}
