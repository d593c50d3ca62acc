import { useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { Project } from "../../client/index.ts";
import { ActionMenu, type MenuActions } from "../acting/menu.tsx";
import { Holds, Loaded, Notice } from "../components/feedback.tsx";
import { Page } from "../components/page.tsx";
import { useRead } from "../data/queries.ts";
import { call } from "../data/signed-in.ts";
import { SettingsCard } from "../settings/card.tsx";
import { PROJECT_FORM } from "../settings/precomputed.ts";
import { BASE, FORGE, MACHINE, REPOSITORY } from "./fields.ts";

const PROTECTION: Record<Project["protection"], string> = {
  cooperative:
    "Cooperative: agents may run with no sandbox. The gates stop mistakes, not a determined agent.",
  isolated: "Isolated: agents and checks run in a sandbox that hides your credentials.",
  enforced: "Enforced: only a machine that runs no agent can move the base.",
};

/** The first card also says where the repository is. */
const CARDS = PROJECT_FORM.map(({ title, fields }, index) => ({
  title,
  fields: [
    ...(index === 0 ? [REPOSITORY, BASE, MACHINE] : []),
    ...fields.flatMap((field) => (field.name === "forge" ? FORGE : [field])),
  ],
}));

function projectActions({ id: project, name }: Project): MenuActions {
  return [
    {
      label: "Check again",
      explanation: "A host looks at the repository afresh. Do this once you have mended it.",
      operation: "update_project",
      // To name the repository again is what asks for the look, and it may have changed meanwhile.
      send: async () =>
        call("update_project", {
          project,
          repo: (await call("get_project", { project })).project.repo,
        }),
      done: `${name} is being checked.`,
    },
    {
      label: "Remove project",
      explanation: "Sluice forgets it. The repository and its history are untouched.",
      operation: "remove_project",
      given: { project },
      done: `${name} is removed.`,
      after: () => navigate("/projects"),
    },
  ];
}

export function ProjectPage() {
  const { id = "" } = useParams();
  const isTeam = Boolean(useRead("list_people", {}).data?.people.length);

  return (
    <Loaded query={useRead("get_project", { project: id })}>
      {({ project }) => (
        <Page
          title={project.name}
          parent={{ title: "Projects", href: "/projects" }}
          layout="narrow"
          actions={<ActionMenu label="More controls" actions={projectActions(project)} />}
        >
          <div className="stack">
            <Holds holds={project.holds} />
            <Notice tone="plain">{PROTECTION[project.protection]}</Notice>
          </div>
          {CARDS.filter(
            ({ title }) => title !== "Team" || isTeam || project.approvers !== "maintainers",
          ).map((card) => (
            <SettingsCard
              key={card.title}
              {...card}
              operation="update_project"
              given={{ project: project.id }}
              current={project}
            />
          ))}
        </Page>
      )}
    </Loaded>
  );
}
