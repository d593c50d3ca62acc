import type { Field } from "../acting/field.ts";

type ProjectField = Field<"add_project"> & Field<"update_project">;

const hasForge = (typed: (name: string) => string) => typed("forge.kind") !== "";

export const REPOSITORY: ProjectField = {
  name: "repo",
  label: "Repository",
  hint: "Where merges land: a git URL, or the full path of a checkout on one of your machines.",
};
export const MACHINE: ProjectField = {
  name: "machine",
  label: "Machine with these paths",
  hint: "For a repository or a clone that is given as a path.",
  source: "machines",
  half: true,
};
export const BASE: ProjectField = {
  name: "base",
  label: "Base branch",
  hint: "Tasks start from it and merge into it.",
  placeholder: "The repository's default",
  half: true,
};

export const FORGE: readonly ProjectField[] = [
  {
    name: "forge.kind",
    label: "Pull requests on",
    hint: "With no forge, tasks merge by plain git.",
    choices: {
      "": "None: plain git",
      github: "GitHub",
      gitlab: "GitLab",
      gitea: "Gitea or Forgejo",
    },
    half: true,
  },
  {
    name: "forge.token_env",
    label: "Variable with the forge's token",
    hint: "Its name on the host, never the token itself.",
    placeholder: "gh's login, GITLAB_TOKEN or GITEA_TOKEN",
    showsIf: hasForge,
    half: true,
  },
  {
    name: "forge.url",
    label: "The forge's address",
    placeholder: "From the repository's URL",
    showsIf: hasForge,
    half: true,
  },
  {
    name: "forge.repo",
    label: "Its name on the forge",
    placeholder: "owner/name",
    showsIf: hasForge,
    half: true,
  },
];
