import * as z from "zod";
import type { ForgeCheck } from "../../contract/jobs/index.ts";
import { LIMITS, MINUTE_MS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import { shorten } from "../wording/text.ts";
import type { Api } from "./api.ts";
import { listLaterRuns, type WorkflowRun } from "./github-workflows.ts";
import { excerptOf, LOGS_PER_COMMIT, rememberLogs } from "./job-log.ts";

const CONCLUSIONS: Record<string, ForgeCheck["state"]> = {
  success: "passed",
  neutral: "neutral",
  skipped: "neutral",
  failure: "failed",
  timed_out: "failed",
  startup_failure: "failed",
  action_required: "needs_person",
};

const App = z.object({ slug: z.string().optional() }).nullable();

const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullable(),
  app: App,
  check_suite: z.object({ id: z.number() }).nullable(),
  output: z.object({ title: z.string().nullable(), summary: z.string().nullable() }),
});
type CheckRun = z.infer<typeof CheckRun>;

const CheckSuite = z.object({
  id: z.number(),
  conclusion: z.string().nullable(),
  latest_check_runs_count: z.number(),
  app: App,
});
type CheckSuite = z.infer<typeof CheckSuite>;

export function createCheckRuns(api: Api): (sha: string) => Promise<ForgeCheck[]> {
  const remembered = rememberLogs();

  async function logOf({ id, app }: CheckRun): Promise<string | undefined> {
    return app?.slug === "github-actions" ? remembered(id, () => downloadLog(api, id)) : undefined;
  }

  return async function list(sha) {
    const runs = await api.list("GET /commits/{sha}/check-runs", CheckRun, { sha });
    const suites = await api.list("GET /commits/{sha}/check-suites", CheckSuite, { sha });
    const mayRepeat = suites.filter(({ app }) => app?.slug === "github-actions").length > 1;
    const later = mayRepeat ? await listLaterRuns(api, sha) : new Map<number, WorkflowRun[]>();

    const checks: ForgeCheck[] = [];
    let logsLeft = LOGS_PER_COMMIT;
    for (const run of runs) {
      const state = standingOf(run, runs, later.get(run.check_suite?.id ?? -1) ?? []);
      if (state === "superseded") continue;
      const log = state === "failed" && logsLeft-- > 0 ? await logOf(run) : undefined;
      checks.push({
        name: run.name.slice(0, 300),
        state,
        run: `${run.app?.slug === "github-actions" ? "job" : "check"}:${run.id}`,
        url: run.html_url?.slice(0, 1_000) ?? null,
        log: state === "failed" ? (log ?? summaryOf(run)) : null,
      });
    }
    const isCurrent = ({ id }: CheckSuite) =>
      (later.get(id) ?? []).every(({ conclusion }) => conclusion === "skipped");
    return [...checks, ...suites.filter(isCurrent).flatMap(asStillborn)];
  };
}

/** GitHub keeps every run of a workflow on a commit, each in a suite of its own. */
function standingOf(
  run: CheckRun,
  all: readonly CheckRun[],
  later: readonly WorkflowRun[],
): ForgeCheck["state"] | "superseded" {
  const repeats = all.filter(
    ({ name, check_suite }) =>
      name === run.name && later.some(({ check_suite_id }) => check_suite_id === check_suite?.id),
  );
  // A job that was skipped the second time, as on a new label, has disproved nothing.
  if (repeats.some(({ conclusion }) => conclusion !== "skipped")) return "superseded";
  if (repeats.length > 0) return stateOf(run);
  if (later.some(({ status }) => status !== "completed")) return "running";
  // A job that was cancelled before its matrix was expanded has a name that never comes again.
  const wasReplaced = later.some(({ conclusion }) => conclusion === "success");
  return run.conclusion === "cancelled" && wasReplaced ? "superseded" : stateOf(run);
}

function stateOf({ status, conclusion }: CheckRun): ForgeCheck["state"] {
  return status === "completed" ? (CONCLUSIONS[conclusion ?? ""] ?? "unknown") : "running";
}

function summaryOf({ output }: CheckRun): string | null {
  const text = [output.title, output.summary].filter(Boolean).join("\n");
  return shorten(redact(text), LIMITS.log_chars / 8) || null;
}

/** A workflow that could not start, or awaits approval, has a suite but no run. */
function asStillborn({ id, conclusion, latest_check_runs_count, app }: CheckSuite): ForgeCheck[] {
  const state = CONCLUSIONS[conclusion ?? ""];
  if (latest_check_runs_count > 0 || (state !== "failed" && state !== "needs_person")) return [];
  const log = state === "failed" ? `A workflow could not start: ${conclusion}.` : null;
  return [{ name: `${app?.slug ?? "check"} suite`, state, run: `suite:${id}`, url: null, log }];
}

/** The log lies at a short-lived address on another host, which must never get the token. */
async function downloadLog(api: Api, job: number): Promise<string | undefined> {
  const parameters = { job, request: { redirect: "manual" } };
  const reply = await api.attempt("GET /actions/jobs/{job}/logs", parameters, [403, 404, 410]);
  if (reply.status !== 302) return undefined;

  try {
    const signal = AbortSignal.timeout(MINUTE_MS);
    const { ok, body } = await fetch(String(reply.headers.location), { signal });
    return ok && body ? await excerptOf(body) : undefined;
  } catch {
    // The failure stands without its log, and the next look tries again.
    return undefined;
  }
}
