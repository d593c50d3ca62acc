import { useLocation, useParams } from "wouter";
import type { Project } from "../../client/index.ts";
import { Holds, Loaded, Notice } from "../components/feedback.tsx";
import { TextField } from "../components/fields.tsx";
import type { Values } from "../components/form.tsx";
import { ActionMenu } from "../components/menu.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { SettingsCard } from "../settings/card.tsx";
import { PROJECT_FORM } from "../settings/precomputed.ts";

const PROTECTION: Record<Project["protection"], string> = {
  cooperative:
    "Cooperative: agents run as your own user. The gates stop mistakes, not a determined agent.",
  isolated: "Isolated: agents and checks run in a wrapper that hides your credentials.",
  enforced: "Enforced: only a machine that runs no agent can move the base.",
};

function Origin({ project }: { project: Project }) {
  return (
    <>
      <code className="field muted">{project.repo}</code>
      <TextField
        name="base"
        label="Base branch"
        hint="Tasks start from it and merge into it."
        value={project.base}
        half
      />
    </>
  );
}

export function ProjectPage() {
  const { id = "" } = useParams();
  const [, navigate] = useLocation();
  const save = (changes: object, values: Values) =>
    call("update_project", { ...changes, base: values.optional("base"), project: id });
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
          {PROJECT_FORM.map((section, index) => (
            <SettingsCard key={section.title} section={section} current={project} save={save}>
              {index === 0 && <Origin project={project} />}
            </SettingsCard>
          ))}
        </Page>
      )}
    </Loaded>
  );
}
