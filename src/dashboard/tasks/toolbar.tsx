import type { ReactNode } from "react";
import { useProjectNames } from "../components/choosers.tsx";
import { Filter } from "../components/filter.tsx";
import { Tabs } from "../components/page.tsx";
import { useParameter } from "../data/use-parameter.ts";

export function TaskToolbar({ view, children }: { view: "list" | "board"; children?: ReactNode }) {
  const [project, setProject] = useParameter("project");
  const names = useProjectNames() ?? [];
  const query = project ? `?project=${encodeURIComponent(project)}` : "";
  const tabs = [
    { title: "List", href: `/tasks${query}`, isCurrent: view === "list" },
    { title: "Board", href: `/board${query}`, isCurrent: view === "board" },
  ];
  const choices = { "": "All projects", ...Object.fromEntries(names.map((name) => [name, name])) };
  return (
    <div className="toolbar">
      <Tabs label="View" tabs={tabs} />
      <span className="grow" />
      {children}
      {names.length > 1 && (
        <Filter label="Project" choices={choices} value={project} onChange={setProject} />
      )}
    </div>
  );
}
