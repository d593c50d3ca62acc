import { useLocation, useParams } from "wouter";
import type { Input, Project } from "../../client/index.ts";
import { Holds, Loaded, Notice } from "../components/basics.tsx";
import { ModelField } from "../components/choosers.tsx";
import { CheckField, SelectField, TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { ActionMenu } from "../components/menu.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/session.ts";
import { SettingsCard } from "../settings/card.tsx";
import { FORGES, forgeOf } from "./add-project.tsx";

const METHODS = ["squash", "merge", "rebase"] as const;

const PROTECTION: Record<Project["protection"], string> = {
  cooperative:
    "Cooperative: agents run as your own user. The gates stop mistakes, not a determined agent.",
  isolated: "Isolated: agents and checks run in a wrapper that hides your credentials.",
  enforced: "Enforced: only a machine that runs no agent can move the base.",
};

interface PartProps {
  readonly project: Project;
  readonly save: (
    change: (values: Values) => Omit<Input<"update_project">, "project">,
  ) => (values: Values) => Promise<unknown>;
}

function Repository({ project, save }: PartProps) {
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

function Gates({ project, save }: PartProps) {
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

function Agents({ project, save }: PartProps) {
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

export function ProjectPage() {
  const { id = "" } = useParams();
  const [, navigate] = useLocation();
  const save: PartProps["save"] = (change) => (values) =>
    call("update_project", { ...change(values), project: id });
  const remove = {
    label: "Remove project",
    explanation: "Sluice forgets it. The repository and its history are untouched.",
    isDangerous: true,
    run: () => call("remove_project", { project: id }).then(() => navigate("/projects")),
  };
  return (
    <Loaded query={useRead("get_project", { project: id })}>
      {({ project }) => (
        <Page
          title={project.name}
          parent={{ title: "Projects", href: "/projects" }}
          layout="narrow"
          actions={<ActionMenu label="More controls" actions={[remove]} />}
        >
          <div className="stack">
            <Holds holds={project.holds} />
            <Notice tone="plain">{PROTECTION[project.protection]}</Notice>
          </div>
          <Repository project={project} save={save} />
          <Gates project={project} save={save} />
          <Agents project={project} save={save} />
        </Page>
      )}
    </Loaded>
  );
}
