import { installOf } from "../../../contract/install-inputs.ts";
import {
  type CheckResult,
  type CheckTerms,
  type Commit,
  ProofPart,
  ProofResult,
  SomeTests,
  type SpecOf,
} from "../../../contract/jobs/index.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import { SAMPLE_PROJECT } from "../../../contract/sample.ts";
import { plural } from "../../../contract/words.ts";
import { listed, oneLine, type Subject, type Tx } from "../../kernel/index.ts";
import { findJob, type Needs, needsOf, runJob } from "../machines/index.ts";
import { getProject, type Project, policyOf, preparationOf, runsOnOf } from "../projects/index.ts";
import { subjectOf, type Task } from "../tasks/index.ts";
import { repositoryFor } from "../work/index.ts";
import { type CheckRun, checkRuns, findBaseRun } from "./check-runs.ts";
import { listFlakyTests, noteFlakes } from "./flaky.ts";
import { ciSignature, failureOf, reasonSignature, stripColour } from "./signatures.ts";
import { type Failure, touchSubmitted } from "./store.ts";

/** A project's check as one task would run it. */
export interface Check {
  readonly task: Task;
  readonly project: Project;
  readonly command: string;
  readonly timeout_ms: number;

  readonly id: string;
}

export function checkFor(tx: Tx, task: Task): Check | undefined {
  const project = getProject(tx, task.project);
  const policy = policyOf(project);
  const command = task.request.check?.command ?? policy.check;
  if (command === null) return undefined;

  const timeout_ms = task.request.check?.timeout_ms ?? policy.check_timeout_minutes * MINUTE_MS;
  // A failure may be for want of a variable or a host, so a change to either makes another check.
  const { env, install_env, network, reports } = policy;
  const more = [
    installOf(policy) ?? [],
    env,
    install_env.map((name) => ({ name })),
    network ? { network } : [],
    reports.length > 0 ? { reports } : [],
  ].flat();
  const id = tx.ports
    .sha256(JSON.stringify([project.id, policy.setup, command, ...more]))
    .slice(0, 16);
  return { task, project, command, timeout_ms, id };
}

/** The signature of a check that passed only by changing tracked files, whichever they are. */
export const CHANGES_FILES = "check: changes tracked files";

export function listTests({ count, names }: SomeTests): string {
  const shown = names.slice(0, 3);
  return `${listed(shown)}${count > shown.length ? ` and ${count - shown.length} more` : ""}`;
}

function failureIn(check: Check, result: CheckResult): Failure | null {
  if (result.passed) return null;
  const { is_doubted, rerunnable, concerned } = result;
  return { ...describeFailure(check, result), is_doubted, tests: rerunnable, concerned };
}

function describeFailure(check: Check, result: CheckResult): Failure {
  const log = stripColour(result.log);
  const step =
    result.step === "check" ? `The check \`${oneLine(check.command, 80)}\`` : `The ${result.step}`;
  if (result.changed.length > 0) {
    const reason = `${step} changed ${listed(result.changed)}, so the commit itself has not passed. Commit those changes, or use a check that only reads.`;
    return { reason, log, signature: CHANGES_FILES };
  }
  const { failed, racy = [] } = result.tests ?? {};
  if (racy.length > 0) {
    const reason = `${step} passes only at times, and this change made it so: ${listed(racy, 3)}. Make it pass every time.`;
    return { reason, log, signature: reasonSignature(reason), racy_files: result.racy_files };
  }
  if (failed?.count) {
    const reason = `${step} failed ${plural(failed.count, "test")}: ${listTests(failed)}.`;
    return { reason, log, signature: reasonSignature(failed.names.toSorted().join(" | ")) };
  }
  const first = failureOf(log);
  const how = result.timed_out
    ? "reached its time limit."
    : `failed${first ? `: ${oneLine(first, 200)}` : "."}`;
  return { reason: `${step} ${how}`, log, signature: ciSignature([{ name: result.step, log }]) };
}

interface Wanted {
  readonly purpose: CheckRun["purpose"];
  readonly owner: Subject;
  readonly commit: Commit;
  /** What the check is to compare it with. */
  readonly base: Commit;
  readonly tree: string | null;
  /** For a candidate. */
  readonly pace?: Pace;
}

/** How and where one of several candidates is checked. */
export interface Pace extends Pick<SpecOf<"check">, "is_hasty" | "first" | "first_ms"> {
  readonly is_spare: boolean;
  readonly machine: string | null;
}

function isProved({ task, project }: Check): boolean {
  return policyOf(project).test_changes !== "off" && !task.request.gates_off?.includes("proof");
}

export function needsFor({ project }: Pick<Check, "project">, preferred: string | null): Needs {
  return {
    ...needsOf(project, ["check"], preferred),
    runs_on: runsOnOf(project),
    sandbox: project.name !== SAMPLE_PROJECT,
  };
}

function termsOf(
  tx: Tx,
  { task, project, command, timeout_ms }: Check,
  commit: Commit,
  base: Commit,
): CheckTerms {
  const { reports, rerun_flaky } = policyOf(project);
  const flaky = rerun_flaky ? listFlakyTests(tx, project.id).map(({ name }) => name) : null;
  const [repository, preparation] = [repositoryFor(tx, task), preparationOf(project)];
  return { repository, preparation, commit, base, command, timeout_ms, reports, flaky };
}

/** Has a host try one part of a head's proof. The task's machine likely has the head's results. */
export function runProof(
  tx: Tx,
  check: Check,
  { part, commit, base }: { part: ProofPart; commit: Commit; base: Commit },
): ProofResult["found"] | undefined {
  const { task } = check;
  return runJob(tx, {
    owner: subjectOf(task),
    kind: "proof",
    name: part,
    key: `${commit.sha} ${base.sha} ${check.id}`,
    needs: needsFor(check, task.machine),
    spec: () => ({ ...termsOf(tx, check, commit, base), part, prove: task.request.prove === true }),
  })?.found;
}

/** Has a host run the check, and gives that run once it is in the history. */
export function runCheck(
  tx: Tx,
  check: Check,
  { purpose, owner, commit, base, tree, pace }: Wanted,
): CheckRun | undefined {
  const { task, project, command } = check;
  const machine = findJob(tx, owner, "check")?.ran_on ?? null;
  const is_head = purpose === "head" && isProved(check);
  const { is_hasty = false, first = [], first_ms = 0 } = pace ?? {};
  const result = runJob(tx, {
    owner,
    kind: "check",
    key: `${commit.sha} ${check.id}`,
    needs: needsFor(check, pace?.machine ?? task.machine),
    orders: pace && { is_spare: pace.is_spare },
    spec: () => ({
      ...termsOf(tx, check, commit, base),
      is_urgent: purpose !== "head",
      is_head,
      is_hasty,
      first,
      first_ms,
    }),
  });
  if (result && !result.is_doubted) noteFlakes(tx, project.id, "local", result.tests?.flaky ?? []);
  return (
    result &&
    checkRuns.append(tx, {
      check_id: check.id,
      command,
      purpose,
      task: purpose === "head" ? task.id : null,
      sha: commit.sha,
      tree,
      base_sha: purpose === "base" ? commit.sha : null,
      read_base: result.read_base ?? null,
      machine,
      duration_ms: Math.round(result.duration_ms),
      tests: result.tests && {
        ...result.tests,
        to_prove: result.to_prove,
        compared_with: is_head ? base.sha : null,
      },
      failure: failureIn(check, result),
      is_superseded: false,
      at: tx.now,
    })
  );
}

/** Checks a commit of the base itself, once for everyone who asks. */
export function checkBase(
  tx: Tx,
  check: Check,
  commit: Commit,
  tree: string | null,
): CheckRun | undefined {
  const owner = baseCheckOwner(check.task, commit.sha);
  return (
    findBaseRun(tx, check.id, commit.sha, tree) ??
    runCheck(tx, check, { purpose: "base", owner, commit, base: commit, tree })
  );
}

export function baseCheckOwner(task: Task, sha: string): Subject {
  return { kind: "base_check", id: `${task.project} ${task.base} ${sha}` };
}

/** Whoever asked collects the result, and leaves it for the others. */
export function reconcileBaseCheck(tx: Tx, id: string): void {
  const [project = "", base = ""] = id.split(" ");
  touchSubmitted(tx, project);
  tx.touch("line", `${project} ${base}`);
}
