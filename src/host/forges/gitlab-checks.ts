import * as z from "zod";
import { Sha } from "../../contract/ids.ts";
import { type ForgeCheck, VERDICT_STATUS } from "../../contract/jobs/index.ts";
import { LIMITS } from "../../contract/limits.ts";
import { redact } from "../../contract/redact.ts";
import type { RerunAnswer } from "./forge.ts";
import { type GitLabApi, WHOLE } from "./gitlab-api.ts";
import { readProject } from "./gitlab-shapes.ts";
import { listStatuses, Status } from "./gitlab-statuses.ts";
import { excerptOf, LOGS_PER_COMMIT, rememberLogs } from "./job-log.ts";
import { Text } from "./shapes.ts";

const STATES: Record<string, ForgeCheck["state"]> = {
  created: "running",
  waiting_for_resource: "running",
  waiting_for_callback: "running",
  preparing: "running",
  scheduled: "running",
  pending: "running",
  running: "running",
  success: "passed",
  failed: "failed",
  skipped: "neutral",
  manual: "needs_person",
};
const MERGED_RESULT = /^refs\/merge-requests\/\d+\/merge$/;
const SECTION_MARK = /section_(start|end):\d+:\S+\r/g;

const Pipeline = z.object({ id: z.number(), sha: Sha, ref: Text, source: Text });
type Pipeline = z.infer<typeof Pipeline>;
const PipelineDetails = z.object({ status: z.string(), web_url: Text, yaml_errors: Text });
const Trigger = Status.extend({
  web_url: Text,
  downstream_pipeline: z.object({ web_url: z.string() }).nullish(),
});
const Requests = z.array(z.object({ iid: z.number(), state: z.string(), sha: Sha.nullable() }));
const Parents = z.object({ parent_ids: z.array(Sha) });
const Trace = z.custom<ReadableStream<Uint8Array>>((body) => body instanceof ReadableStream);

/** A pipeline's own status counts Sluice's verdict too, so its jobs are judged one by one. */
export function createChecks(api: GitLabApi): (sha: string) => Promise<ForgeCheck[]> {
  const remembered = rememberLogs();

  return async function list(head) {
    const checks: ForgeCheck[] = [];
    let logsLeft = LOGS_PER_COMMIT;
    for (const sha of [head, ...(await listMergedResults(api, head))]) {
      const { jobs, empty } = await readPipelines(api, sha);
      for (const job of jobs) {
        const check = asCheck(job);
        const wantsLog = check.state === "failed" && logsLeft-- > 0;
        const log = wantsLog ? await remembered(job.id, () => downloadLog(api, job.id)) : undefined;
        checks.push({ ...check, log: log || check.log });
      }
      checks.push(...empty);
    }
    return checks;
  };
}

/** The latest job of each name and ref, and a check for each current pipeline that has no job. */
async function readPipelines(api: GitLabApi, sha: string) {
  const pipelines = await api.read(z.array(Pipeline), (client, project) =>
    client.Pipelines.all(project, { sha, ...WHOLE }),
  );
  const statuses = await listStatuses(api, sha);
  const ofCi = pipelines.filter(({ source }) => source !== "external");
  const empty: ForgeCheck[] = [];
  for (const { id } of latestBy(ofCi, ({ ref, source }) => `${ref} ${source}`)) {
    statuses.push(...(await listTriggers(api, id)));
    const own = statuses.filter(({ pipeline_id = id }) => pipeline_id === id);
    if (own.every(isVerdict)) empty.push(await judgeEmpty(api, id, own.length > 0));
  }
  const jobs = latestBy(statuses, ({ ref, name }) => `${ref} ${name}`);
  return { jobs: jobs.filter((job) => !isVerdict(job) && !waitsForPerson(job, jobs)), empty };
}

/** The jobs behind a blocking manual one would seem to run for ever, and hide that it blocks. */
function waitsForPerson({ status, ref }: Status, all: readonly Status[]): boolean {
  const blocks = (job: Status) => job.ref === ref && job.status === "manual" && !job.allow_failure;
  return status === "created" && all.some(blocks);
}

function isVerdict({ name }: Status): boolean {
  return name === VERDICT_STATUS;
}

function latestBy<Item extends { id: number }>(items: Item[], keyOf: (item: Item) => string) {
  const oldestFirst = items.sort((a, b) => a.id - b.id);
  return [...new Map(oldestFirst.map((item) => [keyOf(item), item])).values()];
}

/** The jobs that start another pipeline. They have no log. */
async function listTriggers(api: GitLabApi, pipeline_id: number): Promise<Status[]> {
  const triggers = await api.read(z.array(Trigger), (client, project) =>
    client.Jobs.allPipelineBridges(project, pipeline_id, WHOLE),
  );
  return triggers.map(({ downstream_pipeline: started, web_url, ...job }) => ({
    ...job,
    pipeline_id,
    target_url: started?.web_url ?? web_url,
    description: `The pipeline that it triggers ${started ? "failed" : "could not start"}.`,
  }));
}

/** A pipeline whose configuration is invalid has no job that could fail. */
async function judgeEmpty(api: GitLabApi, id: number, holdsVerdict: boolean): Promise<ForgeCheck> {
  const { status, web_url, yaml_errors } = await api.read(PipelineDetails, (client, project) =>
    client.Pipelines.show(project, id),
  );
  const state = yaml_errors ? "failed" : holdsVerdict ? undefined : STATES[status];
  const log = redact(`The pipeline could not start. ${yaml_errors}`.trim());
  return {
    name: "pipeline",
    state: state ?? "unknown",
    run: `pipeline:${id}`,
    url: web_url.slice(0, 1_000) || null,
    log: state === "failed" ? log.slice(0, LIMITS.log_chars) : null,
  };
}

function asCheck({ id, name, status, allow_failure, description, target_url }: Status): ForgeCheck {
  const isOptional = allow_failure && (status === "failed" || status === "manual");
  const state = isOptional ? "neutral" : (STATES[status] ?? "unknown");
  return {
    name: name.slice(0, 300),
    state,
    run: `job:${id}`,
    url: target_url.slice(0, 1_000) || null,
    log: (state === "failed" && redact(description).slice(0, LIMITS.log_chars)) || null,
  };
}

/** A merged results pipeline runs on a commit of GitLab's own, which merges the head into its base. */
async function listMergedResults(api: GitLabApi, head: string): Promise<string[]> {
  if (!(await readProject(api)).merge_pipelines_enabled) return [];
  const requests = await api.read(Requests, (client, project) =>
    client.Commits.allMergeRequests(project, head),
  );
  const commits: string[] = [];
  for (const { iid } of requests.filter(({ state, sha }) => state === "opened" && sha === head)) {
    const pipelines = await api.read(z.array(Pipeline), (client, project) =>
      client.MergeRequests.allPipelines(project, iid),
    );
    const [latest] = latestBy(pipelines, ({ ref }) => ref).filter(isMergedResult);
    if (!latest) continue;
    const { parent_ids } = await api.read(Parents, (client, project) =>
      client.Commits.show(project, latest.sha),
    );
    if (parent_ids.includes(head)) commits.push(latest.sha);
  }
  return commits;
}

function isMergedResult({ ref }: Pipeline): boolean {
  return MERGED_RESULT.test(ref);
}

/** Empty for an outside service's status, and for a log that was erased or is kept from the token. */
async function downloadLog(api: GitLabApi, job: number): Promise<string | undefined> {
  const trace = await api.find(
    Trace,
    (client, project) => client.Jobs.showLog(project, job),
    [403, 404],
  );
  if (!trace) return "";
  // The failure stands without a log that broke off, and the next look tries again.
  return (await excerptOf(trace).catch(() => undefined))?.replace(SECTION_MARK, "");
}

export async function retryJobs(api: GitLabApi, runs: readonly string[]): Promise<RerunAnswer> {
  let answer: RerunAnswer = "refused";
  for (const job of runs.flatMap((run) => /^job:(\d+)$/.exec(run)?.[1] ?? [])) {
    const denial = await api.attempt(
      (client, project) => client.Jobs.retry(project, Number(job)),
      [400, 403, 404],
    );
    // A job can be retried only once, so this is what follows a lost reply.
    if (!denial || /not retryable/i.test(denial.said)) answer = "started";
  }
  return answer;
}
