import * as z from "zod";
import type { Api } from "./api.ts";
import type { RerunAnswer } from "./forge.ts";
import { complaintIn } from "./trouble.ts";

const WorkflowRun = z.object({
  id: z.number(),
  workflow_id: z.number(),
  event: z.string(),
  head_branch: z.string().nullable(),
  check_suite_id: z.number().optional(),
  /** When its latest attempt began. */
  run_started_at: z.string().optional(),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
});
export type WorkflowRun = z.infer<typeof WorkflowRun>;

const Job = z.object({ run_id: z.number() });

/** For each check suite of a commit, the later runs of the same workflow for the same cause. */
export async function listLaterRuns(api: Api, sha: string): Promise<Map<number, WorkflowRun[]>> {
  const runs = await api.listIfAllowed("GET /actions/runs", WorkflowRun, { head_sha: sha });
  const causeOf = (run: WorkflowRun) => `${run.workflow_id} ${run.event} ${run.head_branch}`;
  const isLater = (a: WorkflowRun, b: WorkflowRun) =>
    ((a.run_started_at ?? "").localeCompare(b.run_started_at ?? "") || a.id - b.id) > 0;
  const laterThan = (run: WorkflowRun) =>
    runs.filter((other) => isLater(other, run) && causeOf(other) === causeOf(run));
  return new Map(runs.map((run) => [run.check_suite_id ?? 0, laterThan(run)]));
}

/** GitHub reruns all the failed jobs of a workflow run, and only once that run has ended. */
export async function rerunJobs(api: Api, runs: readonly string[]): Promise<RerunAnswer> {
  const ids = new Set<number>();
  for (const job of runs.flatMap((run) => /^job:(\d+)$/.exec(run)?.[1] ?? [])) {
    const found = await api.find("GET /actions/jobs/{job}", Job, { job }, [403, 404]);
    if (found) ids.add(found.run_id);
  }
  for (const id of ids) {
    const { status } = await api.call("GET /actions/runs/{id}", WorkflowRun, { id });
    if (status !== "completed") return "too_early";
  }
  let answer: RerunAnswer = "refused";
  for (const id of ids) {
    const reply = await api.attempt("POST /actions/runs/{id}/rerun-failed-jobs", { id }, [403]);
    // It had ended a moment ago, so someone else has just started it again.
    if (reply.status === 201 || /already running/i.test(complaintIn(reply))) answer = "started";
  }
  return answer;
}
