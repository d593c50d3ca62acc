import { projectTier } from "../../../contract/operations/projects.ts";
import { phrase } from "../../../contract/phrase.ts";
import { type Ask, raiseAsk } from "../../core/asks/index.ts";
import {
  getProject,
  listProjects,
  type Project,
  policyOf,
  requireProject,
  updateProject,
} from "../../core/projects/index.ts";
import { callerOf, handler, hasRight, invalid, logDecision, type Tx } from "../../kernel/index.ts";

function setTier(tx: Tx, project: Project, tier: "production" | "fast"): void {
  updateProject(tx, project, { policy: { ...project.policy, tier } });
  logDecision(tx, `${project.name} is now on the ${tier} tier.`);
  tx.touch("project_changed");
}

/** `fast` takes gates away, so a lead's word that the owner wants it is not enough. */
export const handleProjectTier = handler(projectTier, {
  target: (tx, input) => ({
    value: input.project === undefined ? undefined : requireProject(tx, input.project),
  }),
  run(tx, project, { tier }) {
    if (tier !== undefined && !project)
      throw invalid(phrase`Setting a \`tier\` needs a \`project\`.`);
    let ask: string | undefined;
    if (project && tier !== undefined && tier !== policyOf(project).tier) {
      const { session, launch } = callerOf(tx);
      if (tier === "production" || hasRight(tx, "act_unasked")) setTier(tx, project, tier);
      else {
        const title = `Put ${project.name} on the fast tier?`;
        const detail = "Its tasks would then merge by themselves, with no CI and no review.";
        ask = raiseAsk(tx, {
          key: `tier:${project.id}:${launch}`,
          kind: "tier",
          subject: project.id,
          session,
          title,
          detail,
        }).id;
      }
    }
    const shown = project ? [getProject(tx, project.id)] : listProjects(tx);
    return { tiers: shown.map((each) => ({ project: each.name, tier: policyOf(each).tier })), ask };
  },
});

export function answerTierAsk(tx: Tx, { answer, subject }: Ask): void {
  if (answer === "approve" && subject !== null) setTier(tx, getProject(tx, subject), "fast");
}
