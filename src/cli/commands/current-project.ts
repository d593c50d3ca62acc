import { SAMPLE_PROJECT } from "../../contract/sample.ts";
import { call } from "../connection/client.ts";
import { UserError } from "../errors.ts";
import { findCheckout, isCheckoutAt } from "../repository/git.ts";

/** The project named, or else the one that the current folder belongs to, or else the only one. */
export async function currentProject(named: string | undefined): Promise<string> {
  if (named !== undefined) return named;
  if (process.env.SLUICE_ROLE === "worker" && process.env.SLUICE_TASK) {
    return (await call("get_task", { task: process.env.SLUICE_TASK })).task.project;
  }
  const { projects } = await call("list_projects", {});
  const here = findCheckout(process.cwd());
  const match = projects.find(
    ({ repo, checkout }) => isCheckoutAt(here, checkout) || isCheckoutAt(here, repo),
  );
  if (match) return match.name;

  const [only, ...others] = projects.filter(({ name }) => name !== SAMPLE_PROJECT);
  if (only && others.length === 0) return only.name;
  const choices = only
    ? `, or choose with --project: ${projects.map((p) => p.name).join(", ")}`
    : "";
  throw new UserError(`This folder is in no project. Run "sluice init" in a repository${choices}.`);
}
