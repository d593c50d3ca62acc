import { useInfiniteQuery } from "@tanstack/react-query";
import { ListTodo } from "lucide-react";
import { useEffect, useMemo } from "react";
import type { Input, TaskState } from "../../client/index.ts";
import { Empty, Loading, Problem } from "../components/feedback.tsx";
import { Filter } from "../components/filter.tsx";
import { Page } from "../components/page.tsx";
import { useVirtualRows, VirtualList } from "../components/virtual-list.tsx";
import { call } from "../data/signed-in.ts";
import { useParameter } from "../data/use-parameter.ts";
import { STATES } from "./marks.tsx";
import { NewTaskButton } from "./new-task.tsx";
import { TaskRow } from "./rows.tsx";
import { TaskToolbar } from "./toolbar.tsx";

const FIRST_PAGE = 40;
const LATER_PAGES = 200;
const ROWS_AHEAD = 5;

const FILTERS = {
  "": "All states",
  open: "Open",
  ...Object.fromEntries(Object.entries(STATES).map(([state, { title }]) => [state, title])),
  archived: "All, with archived",
};

function isState(name: string | undefined): name is TaskState | "open" {
  return name === "open" || (name !== undefined && Object.hasOwn(STATES, name));
}

function Tasks({ filter }: { filter: Input<"list_tasks"> }) {
  const { data, error, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: ["task-pages", filter],
    queryFn: ({ pageParam }) =>
      call("list_tasks", {
        ...filter,
        cursor: pageParam || undefined,
        limit: pageParam ? LATER_PAGES : FIRST_PAGE,
      }),
    initialPageParam: "",
    getNextPageParam: (page) => page.next_cursor,
    // Every loaded page is read again on a change, so a long scroll is not kept once it is left.
    gcTime: 0,
  });
  const tasks = useMemo(() => data?.pages.flatMap((page) => page.tasks) ?? [], [data]);
  const rows = useVirtualRows({
    count: tasks.length,
    rowHeight: 41,
    getItemKey: (index) => tasks[index]?.id ?? index,
  });

  const isNearEnd = (rows.virtualizer.range?.endIndex ?? 0) >= tasks.length - ROWS_AHEAD;
  useEffect(() => {
    if (isNearEnd && hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [isNearEnd, hasNextPage, isFetching, error, fetchNextPage]);

  if (!data)
    return error ? (
      <div className="placeholder">
        <Problem error={error} />
      </div>
    ) : (
      <Loading />
    );
  if (tasks.length === 0) {
    return (
      <Empty
        icon={ListTodo}
        title={filter.state ? "No such tasks" : "No tasks yet"}
        action={<NewTaskButton />}
      >
        A task is a piece of work for an agent. It gets its own worktree, and merges only when its
        gates pass.
      </Empty>
    );
  }
  return (
    <VirtualList rows={rows} label="Tasks">
      {(index) => tasks[index] && <TaskRow task={tasks[index]} />}
    </VirtualList>
  );
}

export function TaskListPage() {
  const [state, setState] = useParameter("state");
  const [project] = useParameter("project");
  const filter = {
    project,
    state: isState(state) ? state : undefined,
    include_archived: state === "archived",
  };
  return (
    <Page title="Tasks" layout="fill">
      <TaskToolbar view="list">
        <Filter label="State" choices={FILTERS} value={state} onChange={setState} />
      </TaskToolbar>
      <Tasks key={`${state}/${project}`} filter={filter} />
    </Page>
  );
}
