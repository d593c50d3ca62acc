import { SAMPLE_PROJECT } from "../../contract/sample.ts";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { Filter } from "./filter.tsx";

export function useProjectNames(): string[] | undefined {
  const names = useRead("list_projects", {}).data?.projects.map(({ name }) => name);
  // The first is every form's default, which the sample should not be.
  return names?.toSorted((a, b) => Number(a === SAMPLE_PROJECT) - Number(b === SAMPLE_PROJECT));
}

/** The project that a page is about: the one in the address, or else the first. */
export function useChosenProject() {
  const [chosen, choose] = useParameter("project");
  const names = useProjectNames();
  const project = chosen ?? names?.[0];
  const chooser = names && names.length > 1 && (
    <Filter label="Project" choices={names} value={project} onChange={choose} />
  );
  return { project, chooser, hasNone: names?.length === 0 };
}
