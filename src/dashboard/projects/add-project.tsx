import { Plus } from "lucide-react";
import { Action, type ActionSpec } from "../acting/action.tsx";
import { call } from "../data/signed-in.ts";
import { BASE, FORGE, MACHINE, REPOSITORY } from "./fields.ts";

function folderOf(repo: string): string {
  return (
    repo
      .replace(/(\.git)?\/*$/, "")
      .split(/[/:]/)
      .at(-1) || "project"
  );
}

export const ADD_PROJECT: ActionSpec<"add_project"> = {
  label: "Add a project",
  submit: "Add project",
  operation: "add_project",
  fields: [
    REPOSITORY,
    {
      name: "install",
      label: "Install command",
      hint: "Runs once for each lockfile.",
      placeholder: "npm ci",
      half: true,
    },
    {
      name: "setup",
      label: "Setup command",
      hint: "Prepares each fresh checkout.",
      placeholder: "npm run prepare",
      half: true,
    },
    {
      name: "check",
      label: "Check command",
      hint: "Must pass before a merge.",
      placeholder: "npm test",
    },
    { name: "name", label: "Name", placeholder: "The repository's", emptyMeans: "", place: "rare" },
    ...[BASE, MACHINE, ...FORGE].map((field) => ({ ...field, place: "rare" as const })),
  ],
  send: (input) => call("add_project", { ...input, name: input.name || folderOf(input.repo) }),
  done: ({ project }) => `The project ${project.name} is added.`,
  link: ({ project }) => `/projects/${project.id}`,
};

export function AddProjectButton() {
  return <Action {...ADD_PROJECT} icon={Plus} look="primary" />;
}
