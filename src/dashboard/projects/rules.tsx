import type { Input, Project } from "../../client/index.ts";
import { ModelField } from "../components/choosers.tsx";
import { CheckField, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { SettingsCard } from "../settings/card.tsx";
import { FORGES, forgeOf } from "./add-project.tsx";

const METHODS = ["squash", "merge", "rebase"] as const;

export interface PartProps {
  readonly project: Project;
  readonly save: (
    change: (values: Values) => Omit<Input<"update_project">, "project">,
  ) => (values: Values) => Promise<unknown>;
}

export function Repository({ project, save }: PartProps) {
  const onSubmit = save((values) => {
    const forge = forgeOf(values);
    return {
      base: values.optional("base"),
      setup: values.optional("setup") ?? null,
      check: values.optional("check") ?? null,
      copy: values.list("copy"),
      forge: forge && { ...project.forge, ...forge },
    };
  });
  return (
    <SettingsCard title="Repository" onSubmit={onSubmit}>
      <code className="field muted">{project.repo}</code>
      <TextField name="setup" label="Setup command" value={project.setup} half />
      <TextField name="check" label="Check command" value={project.check} half />
      <TextField name="base" label="Base branch" value={project.base} half />
      <TextField
        name="copy"
        label="Ignored files to copy in"
        value={project.copy.join(", ")}
        placeholder=".env"
        half
      />
      <SelectField
        name="forge"
        label="Pull requests on"
        choices={FORGES}
        value={project.forge?.kind ?? "none"}
        half
      />
      <TextField
        name="token_env"
        label="Variable with the forge's token"
        value={project.forge?.token_env}
        half
      />
    </SettingsCard>
  );
}

export function Gates({ project, save }: PartProps) {
  const onSubmit = save((values) => ({
    merge: values.choice("merge", ["manual", "auto"]),
    method: values.choice("method", METHODS),
    tier: values.choice("tier", ["production", "fast"]),
    protected: values.list("protected"),
    required_checks: values.list("required_checks"),
    review: values.checked("review"),
    merge_approvals: values.checked("merge_approvals"),
    forbid_attribution: values.checked("forbid_attribution"),
    rerun_flaky: values.checked("rerun_flaky"),
    repair_base: values.checked("repair_base"),
  }));
  return (
    <SettingsCard title="Gates" onSubmit={onSubmit}>
      <SelectField
        name="merge"
        label="A task that passes"
        choices={{ manual: "Waits for my approval", auto: "Merges by itself" }}
        value={project.merge}
        half
      />
      <SelectField
        name="method"
        label="Merge method"
        choices={METHODS}
        value={project.method}
        half
      />
      <SelectField
        name="tier"
        label="Tier"
        choices={{ production: "Production: every gate", fast: "Fast: no check, no review" }}
        value={project.tier}
        half
      />
      <TextField
        name="protected"
        label="More protected files"
        value={project.protected.join(", ")}
        placeholder="migrations/**"
        half
      />
      <TextField
        name="required_checks"
        label="The forge's checks that must report"
        value={project.required_checks.join(", ")}
      />
      <CheckField name="review" label="A fresh agent reviews every commit" value={project.review} />
      <CheckField
        name="merge_approvals"
        label="Ask me about protected files"
        hint="CI, deploy and hook scripts, agent instructions, and deleted tests."
        value={project.merge_approvals}
      />
      <CheckField
        name="forbid_attribution"
        label="Refuse commits that credit an AI"
        value={project.forbid_attribution}
      />
      <CheckField
        name="rerun_flaky"
        label="Rerun a failed forge check once"
        value={project.rerun_flaky}
      />
      <CheckField
        name="repair_base"
        label="Repair a red base without asking"
        value={project.repair_base}
      />
    </SettingsCard>
  );
}

export function Agents({ project, save }: PartProps) {
  const onSubmit = save((values) => ({
    // An empty field keeps a model that is set role by role, which it cannot show.
    model: values.optional("model") ?? (typeof project.model === "string" ? null : undefined),
    runs_on: values.optional("runs_on") ?? null,
    launch_timeout_minutes: values.number("launch"),
    check_timeout_minutes: values.number("check"),
    checkpoints: values.checked("checkpoints"),
  }));
  return (
    <SettingsCard title="Agents" onSubmit={onSubmit}>
      <ModelField value={project.model} />
      <TextField
        name="runs_on"
        label="Machine or label"
        value={project.runs_on}
        placeholder="Any"
        half
      />
      <TextField
        name="launch"
        label="Longest turn, in minutes"
        type="number"
        value={project.launch_timeout_minutes}
        half
      />
      <TextField
        name="check"
        label="Longest check, in minutes"
        type="number"
        value={project.check_timeout_minutes}
        half
      />
      <CheckField
        name="checkpoints"
        label="Push unfinished work once a second machine is linked"
        hint="On a public remote, it is public."
        value={project.checkpoints}
      />
    </SettingsCard>
  );
}
