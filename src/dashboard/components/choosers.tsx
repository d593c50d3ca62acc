import type { Model } from "../../client/index.ts";
import { SAMPLE_PROJECT } from "../../contract/sample.ts";
import { useRead } from "../data/queries.ts";
import { useParameter } from "../data/use-parameter.ts";
import { Loading } from "./feedback.tsx";
import { Filter, SelectField, TextField } from "./fields.tsx";

export function useProjectNames(): string[] | undefined {
  const names = useRead("list_projects", {}).data?.projects.map(({ name }) => name);
  // The first is every form's default, which the sample should not be.
  return names?.toSorted((a, b) => Number(a === SAMPLE_PROJECT) - Number(b === SAMPLE_PROJECT));
}

export function ProjectField({ half = true }: { half?: boolean }) {
  const [chosen] = useParameter("project");
  const names = useProjectNames();
  if (names === undefined) return <Loading />;
  return <SelectField name="project" label="Project" choices={names} value={chosen} half={half} />;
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

interface ModelProps {
  readonly name?: string;
  readonly label?: string;
  readonly hint?: string;
  readonly value?: Model | null;
  readonly required?: boolean;
}

export function ModelField({ name = "model", label = "Agent", hint, value, required }: ModelProps) {
  const machines = useRead("list_machines", {}).data?.machines ?? [];
  const profiles = [
    ...new Set(machines.flatMap((machine) => machine.profiles.map((profile) => profile.name))),
  ];
  const byRole = typeof value === "object" && value !== null;
  return (
    <TextField
      name={name}
      label={label}
      hint={hint}
      half
      value={byRole ? "" : value}
      required={required}
      placeholder={
        byRole ? "Set for each role" : required ? "profile or profile/model" : "The default"
      }
      suggestions={profiles}
    />
  );
}
