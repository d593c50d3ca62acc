import { Link } from "wouter";
import type { TaskState } from "../../client/index.ts";
import { Problem } from "../components/feedback.tsx";
import { Page, Scroller } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { StateIcon, STATES } from "./marks.tsx";
import { TaskCard } from "./rows.tsx";
import { TaskToolbar } from "./toolbar.tsx";

const CARDS_SHOWN = 15;

const COLUMNS: readonly { state: TaskState; meaning: string }[] = [
  { state: "queued", meaning: "Tasks wait here for a slot, in the order that they will start." },
  { state: "working", meaning: "An agent is writing the change." },
  { state: "gating", meaning: "The check and the review judge its commit." },
  { state: "landing", meaning: "The merge itself is tested." },
  { state: "merged", meaning: "It is on the base, with a receipt." },
  { state: "failed", meaning: "It gave up, and its work is kept. You can bring it back." },
];

function Column({ state, meaning }: (typeof COLUMNS)[number]) {
  const [project] = useParameter("project");
  const { data, error } = useRead("list_tasks", { state, project, limit: CARDS_SHOWN });
  const total = useRead("get_workspace", {}).data?.tasks[state];
  return (
    <section className="board-column stack snug">
      <div className="row">
        <StateIcon state={state} />
        <h2>{STATES[state].title}</h2>
        {project === undefined && <span className="muted">{total}</span>}
      </div>
      {!data && <Problem error={error} />}
      {data?.tasks.map((task) => (
        <TaskCard key={task.id} task={task} />
      ))}
      {data?.tasks.length === 0 && <p className="muted small">{meaning}</p>}
      {data?.next_cursor && (
        <Link
          className="link small"
          href={`/tasks?${new URLSearchParams({ state, ...(project && { project }) })}`}
        >
          Show all
        </Link>
      )}
    </section>
  );
}

export function BoardPage() {
  return (
    <Page title="Tasks" layout="fill">
      <TaskToolbar view="board" />
      <Scroller label="Board">
        <div className="board">
          {COLUMNS.map((column) => (
            <Column key={column.state} {...column} />
          ))}
        </div>
      </Scroller>
    </Page>
  );
}
