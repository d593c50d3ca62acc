import * as z from "zod";
import type { ForgeCheck } from "../../contract/jobs/index.ts";
import type { Api } from "./api.ts";
import { excerptOf, LOGS_PER_COMMIT, rememberLogs } from "./job-log.ts";

/** What the numbers in a job's link mean differs by version, so they are only compared. */
const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;

const Runs = z.object({ workflow_runs: z.array(z.object({ id: z.number() })) });
const Jobs = z.object({ jobs: z.array(z.object({ id: z.number(), html_url: z.string() })) });

/** Gitea Actions reports each job as a status, whose text says only how long the job ran. */
export function createActionLogs(api: Api) {
  const remembered = rememberLogs();

  return async function addLogs(sha: string, checks: readonly ForgeCheck[]): Promise<ForgeCheck[]> {
    // Older versions have no API for logs, and the failure stands without one.
    const download = (page: string) => downloadLog(api, sha, page).catch(() => undefined);
    const withLogs: ForgeCheck[] = [];
    let logsLeft = LOGS_PER_COMMIT;
    for (const check of checks) {
      const page = check.state === "failed" ? JOB_PAGE.exec(check.url ?? "")?.[0] : undefined;
      const log = page && logsLeft-- > 0 ? await remembered(check.run, () => download(page)) : null;
      withLogs.push(page ? { ...check, log: log ?? null } : check);
    }
    return withLogs;
  };
}

async function findJob(api: Api, sha: string, page: string): Promise<number | undefined> {
  const limit = 50;
  const { workflow_runs } = await api.call("GET /actions/runs", Runs, { head_sha: sha, limit });
  for (const { id } of workflow_runs) {
    const parameters = { id, status: "failure", limit };
    const { jobs } = await api.call("GET /actions/runs/{id}/jobs", Jobs, parameters);
    const job = jobs.find(({ html_url }) => html_url.endsWith(page));
    if (job) return job.id;
  }
  return undefined;
}

async function downloadLog(api: Api, sha: string, page: string): Promise<string | undefined> {
  const job = await findJob(api, sha, page);
  if (job === undefined) return undefined;
  const request = { parseSuccessResponseBody: false };
  const { data } = await api.attempt("GET /actions/jobs/{job}/logs", { job, request });
  return data instanceof ReadableStream ? excerptOf(data) : undefined;
}
