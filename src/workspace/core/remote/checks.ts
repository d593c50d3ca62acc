import type { CheckResult, Commit } from "../../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { table } from "../../../storage/table.ts";
import { listed, oneLine, type Subject, type Tx } from "../../kernel/index.ts";
import { needsOf, runJob } from "../machines/index.ts";
import { getProject, type Project, policyOf, preparationOf, runsOnOf } from "../projects/index.ts";
import { repositoryFor, type Task } from "../tasks/index.ts";
import { ciSignature, failureOf, stripColour } from "./signatures.ts";
import { type Failure, touchSubmitted } from "./store.ts";

/** A project's check as one task would run it. */
export interface Recipe {
  readonly task: Task;
  readonly project: Project;
  readonly command: string;
  readonly timeout_ms: number;
  /** Changes with the commands, so a result of other commands never counts. */
  readonly id: string;
}

export function recipeFor(tx: Tx, task: Task): Recipe | undefined {
  const project = getProject(tx, task.project);
  const policy = policyOf(project);
  const command = task.options.check?.command ?? policy.check;
  if (command === null) return undefined;

  const timeout_ms = task.options.check?.timeout_ms ?? policy.check_timeout_minutes * MINUTE_MS;
  const id = tx.ports.sha256(JSON.stringify([project.id, policy.setup, command])).slice(0, 16);
  return { task, project, command, timeout_ms, id };
}

export interface Outcome {
  /** Null for a pass. */
  readonly failure: Failure | null;
}

/** Passes, by tree; and the results of bases, by commit. Both are git ids, so they share a table. */
const results = table<Outcome & { recipe: string; object: string }, "recipe" | "object">(
  "check_results",
  {
    key: ["recipe", "object"],
    json: ["failure"],
    isCached: true,
  },
);

export function findResult(tx: Tx, recipe: Recipe, object: string): Outcome | undefined {
  return results.get(tx, recipe.id, object);
}

export function recordResult(tx: Tx, recipe: Recipe, object: string, { failure }: Outcome): void {
  results.put(tx, { recipe: recipe.id, object, failure });
}

export function forgetFailures(tx: Tx, object: string, recipe: Recipe): void {
  results.remove(tx, "WHERE recipe = ? AND object = ? AND failure IS NOT NULL", recipe.id, object);
}

/** The signature of a check that passed only by changing tracked files, whichever they are. */
export const CHANGES_FILES = "check: changes tracked files";

function outcomeOf(recipe: Recipe, result: CheckResult): Outcome {
  if (result.passed) return { failure: null };
  const log = stripColour(result.log);
  const step =
    result.step === "setup" ? "The setup" : `The check \`${oneLine(recipe.command, 80)}\``;
  if (result.changed.length > 0) {
    const reason = `${step} changed ${listed(result.changed)}, so the commit itself has not passed. Commit those changes, or use a check that only reads.`;
    return { failure: { reason, log, signature: CHANGES_FILES } };
  }
  const first = failureOf(log);
  const how = result.timed_out
    ? "reached its time limit."
    : `failed${first ? `: ${oneLine(first, 200)}` : "."}`;
  return {
    failure: {
      reason: `${step} ${how}`,
      log,
      signature: ciSignature([{ name: result.step, log }]),
    },
  };
}

interface Run {
  readonly owner: Subject;
  readonly commit: Commit;
  /** What the check is to compare it with. */
  readonly base: Commit;
  readonly tree: string | null;
  readonly isUrgent: boolean;
}

/** Gives the outcome once a host has run the check. A tree that has passed is not run again. */
export function runCheck(
  tx: Tx,
  recipe: Recipe,
  { owner, commit, base, tree, isUrgent }: Run,
): Outcome | undefined {
  const known = tree === null ? undefined : findResult(tx, recipe, tree);
  if (known) return known;

  const { task, project, command, timeout_ms } = recipe;
  const result = runJob(tx, {
    owner,
    kind: "check",
    key: `${commit.sha} ${recipe.id}`,
    needs: { ...needsOf(project, ["check"], task.machine), runs_on: runsOnOf(project) },
    spec: () => ({
      repository: repositoryFor(tx, task),
      preparation: preparationOf(project),
      commit,
      base,
      command,
      timeout_ms,
      is_urgent: isUrgent,
    }),
  });
  if (!result) return undefined;

  const outcome = outcomeOf(recipe, result);
  if (result.passed && tree !== null) recordResult(tx, recipe, tree, outcome);
  return outcome;
}

export function baseCheckOwner(task: Task, sha: string): Subject {
  return { kind: "base_check", id: `${task.project} ${task.base} ${sha}` };
}

/** Checks a commit of the base itself, once for everyone who asks. */
export function checkBase(
  tx: Tx,
  recipe: Recipe,
  commit: Commit,
  tree: string | null,
): Outcome | undefined {
  const known = findResult(tx, recipe, commit.sha);
  if (known) return known;
  const outcome = runCheck(tx, recipe, {
    owner: baseCheckOwner(recipe.task, commit.sha),
    commit,
    base: commit,
    tree,
    isUrgent: true,
  });
  if (outcome) recordResult(tx, recipe, commit.sha, outcome);
  return outcome;
}

/** Whoever asked collects the result, and leaves it for the others. */
export function reconcileBaseCheck(tx: Tx, id: string): void {
  const [project = "", base = ""] = id.split(" ");
  touchSubmitted(tx, project);
  tx.touch("line", `${project} ${base}`);
}
