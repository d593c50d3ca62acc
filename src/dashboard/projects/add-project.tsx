import { Plus } from "lucide-react";
import { FormDialog, Opens } from "../components/dialog.tsx";
import { MoreFields, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { call } from "../data/signed-in.ts";

export const FORGES = { none: "None: plain git", github: "GitHub", gitea: "Gitea or Forgejo" };

export function forgeOf(values: Values) {
  const kind = values.choice("forge", ["none", "github", "gitea"]);
  return kind === "none" ? null : { kind, token_env: values.optional("token_env") };
}

function add(values: Values): Promise<unknown> {
  const repo = values.text("repo");
  const folder = repo
    .replace(/(\.git)?\/*$/, "")
    .split(/[/:]/)
    .at(-1);
  return call("add_project", {
    repo,
    name: values.optional("name") ?? (folder || "project"),
    base: values.optional("base"),
    setup: values.optional("setup"),
    check: values.optional("check"),
    forge: forgeOf(values),
  });
}

export function AddProjectDialog({ onClose }: { onClose: () => void }) {
  return (
    <FormDialog title="Add a project" submit="Add project" onSubmit={add} onClose={onClose}>
      <TextField
        name="repo"
        label="Repository"
        hint="Where merges land: a git URL, or the full path of a checkout on your machine."
        required
      />
      <TextField
        name="setup"
        label="Setup command"
        hint="Prepares a fresh checkout."
        placeholder="npm ci"
        half
      />
      <TextField
        name="check"
        label="Check command"
        hint="Must pass before a merge."
        placeholder="npm test"
        half
      />
      <MoreFields title="More options">
        <TextField name="name" label="Name" placeholder="The repository's" half />
        <TextField name="base" label="Base branch" placeholder="The repository's default" half />
        <SelectField name="forge" label="Pull requests on" choices={FORGES} half />
        <TextField
          name="token_env"
          label="Variable with the forge's token"
          placeholder="On GitHub: gh's login"
          half
        />
      </MoreFields>
    </FormDialog>
  );
}

export function AddProjectButton() {
  return (
    <Opens label="Add a project" icon={Plus} look="primary">
      {(close) => <AddProjectDialog onClose={close} />}
    </Opens>
  );
}
