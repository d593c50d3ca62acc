import { type GitLabState, NOT_FOUND, type Routes, USERS } from "./gitlab-state.ts";
import type { TestRepository } from "./repository.ts";

const orNotFound = (value: unknown) => (value === undefined ? NOT_FOUND : [200, value]);

export function projectRoutes(state: GitLabState): Routes {
  return {
    "GET /user": () => [200, USERS.owner],
    "GET /personal_access_tokens/self": () => [200, { scopes: state.scopes, expires_at: null }],
    "GET ~": () => [200, { id: 1, ...state.project }],
    "GET ~/members/all/:user_id": ([id]) =>
      orNotFound(state.levels[id] && { state: "active", access_level: state.levels[id] }),
    "GET ~/repository/branches/:branch": ([name]) =>
      orNotFound(
        state.tips()[name] && {
          name,
          protected: state.protections.some((rule) => rule.name === name),
        },
      ),
    "GET ~/protected_branches": () => [200, state.protections],
    "GET ~/approval_rules": () => orNotFound(state.approvalRules),
    "GET ~/push_rule": () => orNotFound(state.pushRule),
  };
}

export function pipelineRoutes(state: GitLabState, repo: TestRepository): Routes {
  const findJob = (id: string) => state.jobs.find((job) => job.id === Number(id) && !job.isOutside);
  const shown = ({ log: _log, retried: _retried, isOutside: _outside, ...job }) => job;
  const listPipelines = (isWanted) =>
    state.pipelines
      .filter(isWanted)
      .map(({ yaml_errors: _errors, ...pipeline }) => pipeline)
      .toReversed();

  /** A status joins the commit's newest pipeline, or else gets one of its own. */
  function setStatus(sha: string, { state: status, pipeline_id, name, description }) {
    const pipeline =
      state.pipelines.findLast((one) => one.sha === sha && one.id === (pipeline_id ?? one.id)) ??
      state.addPipeline(sha, { source: "external" });
    const open = state
      .jobsOf(pipeline.id)
      .find((job) => job.name === name && job.status === "pending");
    if (!["pending", "running", "success", "failed", "canceled"].includes(status))
      return [400, { error: "state does not have a valid value" }];
    if (open && status === "pending")
      return [400, { message: "Cannot transition status via :enqueue from :pending" }];
    const fields = { name, status, description, isOutside: true };
    return [201, shown(open ? Object.assign(open, fields) : state.addJob(pipeline, fields))];
  }

  return {
    "GET ~/pipelines?sha": (_, { sha }) => [200, listPipelines((one) => one.sha === sha)],
    "GET ~/merge_requests/:iid/pipelines": ([iid]) => [
      200,
      listPipelines(({ ref }) => ref.startsWith(`refs/merge-requests/${iid}/`)),
    ],
    "GET ~/pipelines/:id": ([id]) => {
      const pipeline = state.pipelines.find((one) => one.id === Number(id));
      return [200, { yaml_errors: null, ...pipeline, status: state.statusOf(pipeline) }];
    },
    "GET ~/pipelines/:id/bridges": ([id]) => [
      200,
      state
        .jobsOf(Number(id))
        .filter((job) => job.downstream_pipeline)
        .map(shown),
    ],
    "GET ~/repository/commits/:sha": ([sha]) => [
      200,
      { id: sha, parent_ids: repo.git(`rev-parse ${sha}^@`).split("\n") },
    ],
    "GET ~/repository/commits/:sha/statuses?name": ([sha], { name }) => [
      200,
      state.jobs
        .filter((job) => job.sha === sha && job.name === (name ?? job.name))
        .filter((job) => !job.retried && !job.downstream_pipeline)
        .map(shown),
    ],
    "POST ~/statuses/:sha?state&name&description&pipeline_id": ([sha], attributes) =>
      setStatus(sha, attributes),
    "GET ~/jobs/:id/trace": ([id]) => orNotFound(findJob(id)?.log),
    "POST ~/jobs/:id/retry": ([id]) => {
      const job = findJob(id);
      if (!job) return NOT_FOUND;
      if (job.retried) return [403, { message: "403 Forbidden - Job is not retryable" }];
      const pipeline = state.pipelines.find((one) => one.id === job.pipeline_id);
      return [201, shown(state.addJob(pipeline, { name: job.name, status: "pending" }))];
    },
  };
}
