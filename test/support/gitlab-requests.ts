import { shellWord } from "../../src/contract/words.ts";
import { type GitLabState, NOT_FOUND, type Routes, USERS } from "./gitlab-state.ts";
import type { TestRepository } from "./repository.ts";
import type { Sandbox } from "./sandbox.ts";

/** GitLab's merge requests, whose branches are those of a real repository. */
export function requestRoutes(state: GitLabState, repo: TestRepository, sandbox: Sandbox): Routes {
  const find = (iid: string) => state.requests.find((request) => request.iid === Number(iid));

  /** A merge request follows its branch, and closes when that is deleted. */
  function refresh() {
    const tips = state.tips();
    for (const request of state.requests.filter((one) => one.state === "opened")) {
      if (tips[request.source_branch]) request.sha = tips[request.source_branch];
      else request.state = "closed";
    }
    return tips;
  }

  function mergeStatusOf(request): string {
    const { project, approvalRules = [] } = state;
    const pipeline = state.pipelines.findLast(({ sha }) => sha === request.sha);
    const ci = project.only_allow_merge_if_pipeline_succeeds
      ? pipeline && state.statusOf(pipeline)
      : "success";
    const reviews = Object.entries(request.reviews).filter(([who]) => who !== "stranger");
    const count = (wanted: string) => reviews.filter(([, review]) => review === wanted).length;
    const isBehind = () =>
      repo.git(`rev-list -1 ${shellWord(request.target_branch)} --not ${request.sha}`) !== "";
    if (request.state !== "opened") return "not_open";
    if (ci !== "success") return ci === "running" ? "ci_still_running" : "ci_must_pass";
    if (project.only_allow_merge_if_all_discussions_are_resolved && request.notes.length > 0)
      return "discussions_not_resolved";
    if (count("requested_changes") > 0) return "requested_changes";
    if (approvalRules.some((rule) => count("approved") < rule.approvals_required))
      return "not_approved";
    return project.merge_method !== "merge" && isBehind() ? "need_rebase" : "mergeable";
  }

  function show(request) {
    const { notes: _notes, reviews: _reviews, ...shown } = request;
    return { ...shown, detailed_merge_status: mergeStatusOf(request) };
  }

  /** Squashing makes a commit of its own, which is then merged as the project says. */
  function mergeWithGit(request, { squash_commit_message, merge_commit_message }) {
    const { merge_method, squash_option } = state.project;
    const squashes = { always: true, never: false }[String(squash_option)] ?? request.squash;
    const [base, text] = [shellWord(request.target_branch), (given) => shellWord(given ?? "Merge")];
    const script = [
      `rm -rf merging; git clone -qs -b ${base} ${repo.url} merging; cd merging; git checkout -q --detach`,
      squashes
        ? `git merge -q --squash ${request.sha}; git commit -qm ${text(squash_commit_message)}`
        : `git checkout -q ${request.sha}`,
      `source=$(git rev-parse HEAD); git checkout -q ${base}`,
      `git merge -q ${merge_method === "ff" ? "--ff-only" : "--no-ff"} -m ${text(merge_commit_message)} $source`,
      `git push -q origin HEAD; echo $source; git rev-parse HEAD`,
    ];
    const [source, tip] = sandbox.sh(script.join("; ")).split("\n").slice(-2);
    return {
      squash_commit_sha: squashes ? source : null,
      merge_commit_sha: merge_method === "ff" ? null : tip,
    };
  }

  function merge(request, attributes) {
    state.beforeMerge();
    refresh();
    const rule = state.protections.find(({ name }) => name === request.target_branch);
    if (rule?.merge_access_levels.every(({ access_level }) => access_level > state.levels[1]))
      return [401, { message: "401 Unauthorized" }];
    if (mergeStatusOf(request) !== "mergeable") return [405, { message: "405 Method Not Allowed" }];
    if (attributes.sha && attributes.sha !== request.sha)
      return [409, { message: `SHA does not match HEAD of source branch: ${request.sha}` }];
    request.squash ||= attributes.squash;
    try {
      Object.assign(request, mergeWithGit(request, attributes), { state: "merged" });
    } catch {
      request.merge_error = "Something went wrong during merge pre-receive hook.";
      return [422, { message: "Branch cannot be merged" }];
    }
    return [200, show(request)];
  }

  return {
    "GET ~/merge_requests?state&source_branch": (_, wanted) => {
      refresh();
      const isWanted = (request) =>
        Object.keys(wanted).every((key) => request[key] === wanted[key]);
      return [200, state.requests.filter(isWanted).map(show).toReversed()];
    },
    "POST ~/merge_requests?source_branch&target_branch&title&description&remove_source_branch": (
      _,
      { source_branch, target_branch, title, description },
    ) => {
      const sha = refresh()[source_branch];
      if (
        state.requests.some((one) => one.state === "opened" && one.source_branch === source_branch)
      )
        return [
          409,
          { message: ["Another open merge request already exists for this source branch"] },
        ];
      const iid = state.requests.length + 1;
      state.requests.push({
        id: state.newId(),
        iid,
        web_url: `https://gitlab.example/acme/web/shop/-/merge_requests/${iid}`,
        state: "opened",
        title,
        description: state.interpret(description),
        draft: false,
        labels: [],
        source_branch,
        target_branch,
        source_project_id: 1,
        target_project_id: 1,
        sha,
        squash: state.project.squash_option === "default_on",
        merge_commit_sha: null,
        squash_commit_sha: null,
        merge_error: null,
        notes: [],
        reviews: {},
      });
      return [201, show(state.requests.at(-1))];
    },
    "GET ~/merge_requests/:iid": ([iid]) =>
      refresh() && find(iid) ? [200, show(find(iid))] : NOT_FOUND,
    "PUT ~/merge_requests/:iid?title&description&target_branch&state_event&squash": (
      [iid],
      { state_event, description, ...change },
    ) => {
      const request = Object.assign(find(iid), change);
      if (description !== undefined) request.description = state.interpret(description);
      if (state_event === "close" && request.state === "opened") request.state = "closed";
      return [200, show(request)];
    },
    "PUT ~/merge_requests/:iid/merge?sha&squash&squash_commit_message&merge_commit_message&should_remove_source_branch":
      ([iid], attributes) => merge(find(iid), attributes),
    "GET ~/merge_requests/:iid/discussions": ([iid]) => [
      200,
      find(iid).notes.map((note) => ({ id: String(note.id), notes: [note] })),
    ],
    "GET ~/merge_requests/:iid/reviewers": ([iid]) => [
      200,
      Object.entries(find(iid).reviews).map(([who, state]) => ({ user: USERS[who], state })),
    ],
    "GET ~/merge_requests/:iid/approvals": ([iid]) => {
      const approving = Object.keys(USERS).filter((who) => find(iid).reviews[who] === "approved");
      return [200, { approved_by: approving.map((who) => ({ user: USERS[who] })) }];
    },
    "GET ~/repository/commits/:sha/merge_requests": ([sha]) => [
      200,
      state.requests.filter((request) => request.sha === sha).map(show),
    ],
  };
}
