import { useLocation, useParams } from "wouter";
import type { Project } from "../../client/index.ts";
import { Holds, Loaded, Notice } from "../components/feedback.tsx";
import { ActionMenu } from "../components/menu.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/session.ts";
import { Agents, Gates, type PartProps, Repository } from "./rules.tsx";

const PROTECTION: Record<Project["protection"], string> = {
  cooperative:
    "Cooperative: agents run as your own user. The gates stop mistakes, not a determined agent.",
  isolated: "Isolated: agents and checks run in a wrapper that hides your credentials.",
  enforced: "Enforced: only a machine that runs no agent can move the base.",
};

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
