// What the batch operations share: their target, and their replies.
import { type Phrase, phrase } from "../../../contract/phrase.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { listProjects, type Project, projectTarget } from "../../core/projects/index.ts";
import { listed, type Target, type Tx, wrongState } from "../../kernel/index.ts";
import { type Batch, findNewestBatch } from "./store.ts";
import { describeBatch } from "./view.ts";

export function targetOf(tx: Tx, { project }: { project?: string }): Target<Project> {
  if (project !== undefined) return projectTarget(tx, { project });
  const [only, ...others] = listProjects(tx);
  if (only && others.length === 0) return projectTarget(tx, { project: only.id });
  if (!only)
    throw new Refusal(
      "project_not_found",
      "There is no project yet. Run `sluice init` in a repository.",
    );
  throw new Refusal(
    "invalid_input",
    `Name a project: ${listed(
      [only, ...others].map(({ name }) => name),
      20,
    )}.`,
  );
}

/** A refusal thrown from a late reply keeps what the call did, such as using up a host's answer. */
export function refuseLater(refusal: Refusal): () => never {
  return () => {
    throw refusal;
  };
}

export function reply(project: Project, refusal?: Refusal) {
  if (refusal) return refuseLater(refusal);
  return (tx: Tx) => ({ batch: describeBatch(tx, project, findNewestBatch(tx, project.id)) });
}

export function requireBatch(tx: Tx, project: Project): Batch {
  const batch = findNewestBatch(tx, project.id);
  if (batch) return batch;
  throw wrongState(`${project.name} has had no batch. Start one with \`sluice batch start\`.`);
}

export function inWrongState({ branch, state }: Batch, advice: string | Phrase): Refusal {
  return wrongState(phrase`The batch ${branch} is ${state}. ${advice}`);
}
