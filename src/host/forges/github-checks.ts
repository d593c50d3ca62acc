import * as z from "zod";
import type { ForgeCheck } from "../../contract/jobs/index.ts";
import { LIMITS, MINUTE_MS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import { shorten } from "../text.ts";
import type { Api } from "./api.ts";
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
  output: z.object({ title: z.string().nullable(), summary: z.string().nullable() }),
});
type CheckRun = z.infer<typeof CheckRun>;

const CheckSuite = z.object({
  id: z.number(),
  conclusion: z.string().nullable(),
  latest_check_runs_count: z.number(),
  app: App,
});

export function createCheckRuns(api: Api) {
  const remembered = rememberLogs();

  async function logOf({ id, app }: CheckRun): Promise<string | undefined> {
    return app?.slug === "github-actions" ? remembered(id, () => downloadLog(api, id)) : undefined;
  }

  return {
    async list(sha: string): Promise<ForgeCheck[]> {
      const checks: ForgeCheck[] = [];
      let logsLeft = LOGS_PER_COMMIT;
      for (const run of await api.list("GET /commits/{sha}/check-runs", CheckRun, { sha })) {
        const state = stateOf(run);
        const log = state === "failed" && logsLeft-- > 0 ? await logOf(run) : undefined;
        checks.push({
          name: run.name.slice(0, 300),
          state,
          run: `${run.app?.slug === "github-actions" ? "job" : "check"}:${run.id}`,
          url: run.html_url?.slice(0, 1_000) ?? null,
          log: state === "failed" ? (log ?? summaryOf(run)) : null,
        });
      }
      return [...checks, ...(await listStillbornSuites(api, sha))];
    },

    /** Only GitHub Actions can be asked, and only for all the failed jobs of a workflow run. */
    async rerun(runs: readonly string[]): Promise<boolean> {
      const workflowRuns = new Set<number>();
      for (const job of runs.flatMap((run) => /^job:(\d+)$/.exec(run)?.[1] ?? [])) {
        const found = await api.find("GET /actions/jobs/{job}", z.object({ run_id: z.number() }), {
          job,
        });
        if (found) workflowRuns.add(found.run_id);
      }
      let wasRerun = false;
      for (const id of workflowRuns) {
        const reply = await api.attempt("POST /actions/runs/{id}/rerun-failed-jobs", { id }, [403]);
        wasRerun ||= reply.status === 201;
      }
      return wasRerun;
    },
  };
}

function stateOf({ status, conclusion }: CheckRun): ForgeCheck["state"] {
  return status === "completed" ? (CONCLUSIONS[conclusion ?? ""] ?? "unknown") : "running";
}

function summaryOf({ output }: CheckRun): string | null {
  const text = [output.title, output.summary].filter(Boolean).join("\n");
  return shorten(redact(text), LIMITS.log_chars / 8) || null;
}

/** A workflow that could not start, or awaits approval, has a suite but no run. */
async function listStillbornSuites(api: Api, sha: string): Promise<ForgeCheck[]> {
  const suites = await api.list("GET /commits/{sha}/check-suites", CheckSuite, { sha });
  return suites.flatMap(({ id, conclusion, latest_check_runs_count, app }): ForgeCheck[] => {
    const state = CONCLUSIONS[conclusion ?? ""];
    if (latest_check_runs_count > 0 || (state !== "failed" && state !== "needs_person")) return [];
    const log = state === "failed" ? `A workflow could not start: ${conclusion}.` : null;
    return [{ name: `${app?.slug ?? "check"} suite`, state, run: `suite:${id}`, url: null, log }];
  });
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
