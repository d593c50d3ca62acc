import type { TestRepository } from "./repository.ts";

export const USERS = {
  owner: { id: 1, username: "owner" },
  colleague: { id: 2, username: "colleague" },
  stranger: { id: 3, username: "stranger" },
};
export const NOT_FOUND = [404, { message: "404 Not found" }];

export type GitLabState = ReturnType<typeof createGitLabState>;

/**
 * A route as GitLab's documents write it, with `/projects/:id` shortened to `~`. After a `?` come
 * the attributes that it takes. It is given the path's parameters and those attributes.
 */
export type Routes = Record<string, (path: string[], attributes) => unknown[]>;

/** A new project on GitLab's free plan. */
export function createGitLabState(repo: TestRepository) {
  let clock = Date.parse("2026-01-01T00:00:00Z");
  let lastId = 100;
  const state = {
    requests: [],
    pipelines: [],
    /** Jobs, trigger jobs and outside statuses, which GitLab keeps in one table. */
    jobs: [],
    project: {
      archived: false,
      merge_requests_access_level: "enabled",
      merge_method: "merge",
      squash_option: "default_off",
      only_allow_merge_if_pipeline_succeeds: false,
      only_allow_merge_if_all_discussions_are_resolved: false,
    } as Record<string, unknown>,
    /** By user's id: Maintainer, Developer and Reporter. */
    levels: { 1: 40, 2: 30, 3: 20 } as Record<string, number>,
    scopes: ["api"],
    protections: [],
    /** Undefined on the free plan, which lacks these routes. */
    approvalRules: undefined,
    pushRule: undefined,
    /** The quick actions that GitLab would have run. */
    quickActions: [] as string[],
    /** Runs between a merge's arrival and its execution. */
    beforeMerge: () => undefined,
    now: () => new Date((clock += 1_000)).toISOString(),
    newId: () => (lastId += 1),

    tips(): Record<string, string> {
      const format = "--format='%(refname:lstrip=2) %(objectname)'";
      const lines = repo.git(`for-each-ref ${format} refs/heads`).split("\n");
      return Object.fromEntries(lines.map((line) => line.split(" ")));
    },
    /** GitLab runs the quick actions in a text, and stores the rest. */
    interpret(text: string): string {
      return text.replaceAll("\r", "").replace(/^\/[a-z_]+( .*)?$\n?/gim, (action) => {
        state.quickActions.push(action.trim());
        return "";
      });
    },
    addPipeline(sha: string, fields = {}) {
      state.pipelines.push({ id: state.newId(), sha, ref: "branch", source: "push", ...fields });
      return state.pipelines.at(-1);
    },
    /** A job takes the place of its pipeline's earlier one of that name. */
    addJob({ id: pipeline_id, sha, ref }, fields) {
      for (const job of state.jobsOf(pipeline_id)) job.retried ||= job.name === fields.name;
      const id = state.newId();
      const target_url = `https://gitlab.example/jobs/${id}`;
      const usual = { allow_failure: false, description: null, target_url };
      state.jobs.push({ id, pipeline_id, sha, ref, ...usual, ...fields });
      return state.jobs.at(-1);
    },
    jobsOf: (pipeline: number) =>
      state.jobs.filter(({ pipeline_id, retried }) => pipeline_id === pipeline && !retried),
    statusOf({ id, yaml_errors }): string {
      const jobs = state.jobsOf(id).filter(({ allow_failure }) => !allow_failure);
      if (jobs.some(({ status }) => status === "pending" || status === "running")) return "running";
      const isGreen = jobs.every(({ status }) => status === "success" || status === "skipped");
      return isGreen && !yaml_errors ? "success" : "failed";
    },
  };
  return state;
}
