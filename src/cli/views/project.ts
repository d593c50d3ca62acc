import type { Model, Project } from "../../client/index.ts";
import { fields, indent, lines, section } from "../terminal/layout.ts";
import { bold, dim } from "../terminal/style.ts";
import { holdLines } from "./task.ts";

function modelText(model: Model): string {
  if (typeof model === "string") return model;
  return Object.entries(model)
    .map(([role, name]) => `${role}: ${name}`)
    .join(", ");
}

export function projectView({ project }: { project: Project }, defaultAgent?: string): string {
  const none = dim("none");
  return lines(
    bold(project.name),
    fields([
      ["Repository", project.repo],
      ["Base", project.base ?? dim("not found yet")],
      ["Forge", project.forge?.kind],
      [
        "Agent",
        project.model ? modelText(project.model) : (defaultAgent ?? dim("the machine's default")),
      ],
      ["Install", project.install],
      ["Setup", project.setup ?? none],
      ["Check", project.check ?? none],
      ["Copies", project.copy.join(", ")],
      [
        "Variables",
        [...project.env, ...project.install_env.map((name) => `${name} (install)`)].join(", "),
      ],
      ["Network", project.network && (project.network.join(", ") || "only the model and Sluice")],
      ["Review", project.review ? "by a fresh, read-only agent" : none],
      [
        "Merge",
        `${project.method}, ${project.merge === "auto" && project.approvers !== "others" ? "by itself" : "when you approve"}`,
      ],
      ["Approvers", project.approvers !== "maintainers" && project.approvers],
      [
        "Issues",
        project.issue_label &&
          `labelled ${project.issue_label}, ${project.linear_team ? `of ${project.linear_team} in Linear` : "on the forge"}`,
      ],
      ["Tier", project.tier !== "production" && project.tier],
      ["Protected", project.protected.join(", ")],
      ["Protection", project.protection],
    ]),
    holdLines(project.holds.filter(({ kind }) => kind !== "verifying")),
  );
}

export function pushNotice({ base, forge }: Project, remote: string | undefined): string {
  const branches = `a sluice/* branch for each task${forge ? ", with a pull request," : ""} and for each merge under test`;
  const text = remote
    ? `To ${remote}: ${branches}; and ${base}, only to a commit that passed the gates. Your checkout is never changed.`
    : `Nothing leaves this machine. This checkout gets ${branches}; and ${base} moves, with its files, only to a commit that passed the gates.`;
  return section("What Sluice will push", indent(text));
}
