import { shellWord } from "../../src/contract/words.ts";
import type { TestRepository } from "./repository.ts";
import type { Sandbox } from "./sandbox.ts";

const PERMISSIONS = {
  owner: "admin",
  colleague: "write",
  stranger: "read",
  "app[bot]": "none",
  "echo[bot]": "none",
};
const NOT_FOUND = [404, { message: "Not Found" }];

export function createGitHubState() {
  let clock = Date.parse("2026-01-01T00:00:00Z");
  let lastId = 100;
  return {
    pulls: [],
    issues: [],
    statuses: [],
    checkRuns: [],
    checkSuites: [],
    reruns: [] as number[],
    protection: undefined as { approvals: number; checks: string[] } | undefined,
    /** Classic protection's further settings. */
    classic: {},
    /** The rules of every branch but Sluice's own, and of those. */
    rulesets: [],
    ownRulesets: [],
    /** Further rules on branches under sluice/land/. */
    deepRulesets: [],
    bypassedRulesets: [] as number[],
    settings: { private: true, permissions: { admin: true, push: true, pull: true } } as Record<
      string,
      unknown
    >,
    /** Null for a fine-grained token. */
    scopes: ["repo", "workflow"] as string[] | null,
    workflowRuns: [{ id: 7, status: "completed" }] as Record<string, unknown>[],
    /** The API versions that it has, of which the first is the default. */
    versions: ["2026-03-10", "2022-11-28"],
    /** The forge calls every pull request unmergeable, whatever git says. */
    seesConflicts: false,
    /** Runs between a merge's arrival and its execution. */
    beforeMerge: () => undefined,
    now: () => new Date((clock += 1_000)).toISOString(),
    newId: () => (lastId += 1),
  };
}

/** Each route gives a status and the fields that matter. Branches are those of a real repository. */
export function githubRoutes(
  state: ReturnType<typeof createGitHubState>,
  repo: TestRepository,
  sandbox: Sandbox,
) {
  const findPull = (number: string) => state.pulls.find((pull) => pull.number === Number(number));

  /** As on GitHub, a pull request follows its branch, and closes when either branch is deleted. */
  function refresh() {
    const lines = repo.git("for-each-ref --format='%(refname:lstrip=2) %(objectname)' refs/heads");
    const tips = Object.fromEntries(lines.split("\n").map((line) => line.split(" ")));
    for (const pull of state.pulls.filter(({ state }) => state === "open")) {
      if (!tips[pull.head.ref] || !tips[pull.base.ref]) pull.state = "closed";
      else if (pull.head.sha !== tips[pull.head.ref]) pull.updated_at = state.now();
      for (const side of [pull.head, pull.base]) side.sha = tips[side.ref] ?? side.sha;
    }
    return tips;
  }

  function show({ discussion: _discussion, ...pull }) {
    return pull;
  }

  function refusalOf(pull): string | undefined {
    const { approvals = 0, checks = [] } = state.protection ?? {};
    const given = pull.discussion.reviews.filter(({ state }) => state === "APPROVED").length;
    const isGreen = (name: string) =>
      state.checkRuns.some(
        (run) =>
          run.head_sha === pull.head.sha && run.name === name && run.conclusion === "success",
      );
    if (pull.state !== "open" || state.seesConflicts) return "Pull Request is not mergeable";
    if (state.rulesets.some(({ type }) => type === "merge_queue"))
      return "Repository rule violations found\n\nChanges must be made through the merge queue\n\n";
    if (given < approvals)
      return `At least ${approvals} approving review is required by reviewers with write access.`;
    const missing = checks.find((name) => !isGreen(name));
    return missing && `Required status check "${missing}" is expected.`;
  }

  function merge(pull, { sha, merge_method, commit_title = pull.title, commit_message = "" }) {
    state.beforeMerge();
    refresh();
    if (sha !== undefined && sha !== pull.head.sha) {
      return [409, { message: "Head branch was modified. Review and try the merge again." }];
    }
    const isUnscoped = state.scopes?.includes("workflow") === false;
    const workflow =
      isUnscoped &&
      repo.git(`diff --name-only ${pull.base.sha}...${pull.head.sha} -- .github/workflows`);
    if (workflow) {
      const message = `refusing to allow an OAuth App to create or update workflow \`${workflow}\` without \`workflow\` scope`;
      return [403, { message }];
    }
    const refusal = refusalOf(pull);
    if (refusal) return [405, { message: refusal }];

    const message = shellWord(`${commit_title}\n\n${commit_message}`);
    const script = {
      squash: `git merge -q --squash ${pull.head.sha}; git commit -qm ${message}`,
      merge: `git merge -q --no-ff -m ${message} ${pull.head.sha}`,
      rebase: `git rebase -q --force-rebase HEAD ${pull.head.sha}`,
    }[merge_method];
    const work = `rm -rf merging; git clone -qs ${repo.url} merging; cd merging; git checkout -q ${pull.base.sha}`;
    try {
      sandbox.sh(
        `${work}; ${script}; git push -q origin HEAD:${shellWord(`refs/heads/${pull.base.ref}`)}`,
      );
    } catch {
      return [405, { message: "Pull Request is not mergeable" }];
    }
    const merged = {
      state: "closed",
      merged: true,
      merged_at: state.now(),
      updated_at: state.now(),
    };
    Object.assign(pull, merged, { merge_commit_sha: repo.tip(pull.base.ref) });
    return [
      200,
      { sha: pull.merge_commit_sha, merged: true, message: "Pull Request successfully merged" },
    ];
  }

  const classic = () => ({
    required_status_checks: { strict: false, contexts: state.protection?.checks ?? [] },
    required_pull_request_reviews: { required_approving_review_count: state.protection?.approvals },
    ...state.classic,
  });
  const onCommit = (items, sha: string) => items.filter((item) => item.head_sha === sha);

  return {
    "GET ": () => [200, { archived: false, ...state.settings }],
    "GET /pulls": (_, { state: wanted = "open" }) => {
      refresh();
      return [200, state.pulls.filter((pull) => pull.state === wanted).map(show)];
    },
    "POST /pulls": (_, { head, base, title, body }) => {
      const tips = refresh();
      const isTaken = state.pulls.some((pull) => pull.state === "open" && pull.head.ref === head);
      if (isTaken || !tips[head] || !tips[base]) return [422, { message: "Validation Failed" }];
      const number = state.pulls.length + state.issues.length + 1;
      const side = (ref: string) => ({ ref, sha: tips[ref], repo: { id: 1 } });
      const pull = {
        number,
        title,
        body,
        state: "open",
        head: side(head),
        base: side(base),
        merged: false,
      };
      const discussion = { comments: [], reviews: [], lines: [] };
      const links = {
        html_url: `https://github.example/owner/shop/pull/${number}`,
        merge_commit_sha: "f".repeat(40),
      };
      state.pulls.push({ ...pull, ...links, updated_at: state.now(), discussion });
      return [201, show(state.pulls.at(-1))];
    },
    "GET /pulls/{pull_number}": (number) =>
      refresh() && findPull(number) ? [200, show(findPull(number))] : NOT_FOUND,
    "PATCH /pulls/{pull_number}": (number, { base, ...change }) => {
      const pull = findPull(number);
      if (base && pull.state !== "open") return [422, { message: "Validation Failed" }];
      Object.assign(pull, change, { updated_at: state.now() }).base.ref = base ?? pull.base.ref;
      return [200, show(pull)];
    },
    "PUT /pulls/{pull_number}/merge": (number, body) => merge(findPull(number), body),
    "GET /pulls/{pull_number}/reviews": (number) => [200, findPull(number).discussion.reviews],
    "GET /pulls/{pull_number}/comments": (number) => [200, findPull(number).discussion.lines],
    "GET /collaborators/{username}/permission": (login) => [
      200,
      { permission: PERMISSIONS[login] },
    ],
    "POST /statuses/{sha}": (head_sha, status) => {
      state.statuses.push({ id: state.newId(), head_sha, ...status });
      return [201, state.statuses.at(-1)];
    },
    "GET /commits/{ref}/statuses": (sha) => [200, onCommit(state.statuses, sha).toReversed()],
    "GET /commits/{ref}/check-runs": (sha) => [200, onCommit(state.checkRuns, sha), "check_runs"],
    "GET /commits/{ref}/check-suites": (sha) => [
      200,
      onCommit(state.checkSuites, sha),
      "check_suites",
    ],
    "GET /actions/jobs/{job_id}": (id) => [200, { id: Number(id), run_id: 7 }],
    "GET /actions/jobs/{job_id}/logs": (id) => [302, `/logs/${id}`],
    "GET /actions/runs": (_, { head_sha }) => [
      200,
      onCommit(state.workflowRuns, head_sha),
      "workflow_runs",
    ],
    "GET /actions/runs/{run_id}": (id) => [
      200,
      state.workflowRuns.find((run) => run.id === Number(id)),
    ],
    "POST /actions/runs/{run_id}/rerun-failed-jobs": (id) => {
      state.reruns.push(Number(id));
      return [201, {}];
    },
    "GET /branches/{branch}": (name) => {
      const enabled = state.protection !== undefined;
      const protection = { enabled, required_status_checks: classic().required_status_checks };
      return [200, { name, protected: enabled, protection }];
    },
    "GET /branches/{branch}/protection": () => (state.protection ? [200, classic()] : NOT_FOUND),
    "GET /rules/branches/{branch}": (name) => [
      200,
      name.startsWith("sluice/")
        ? [...state.ownRulesets, ...(name.startsWith("sluice/land/") ? state.deepRulesets : [])]
        : state.rulesets,
    ],
    "GET /rulesets/{ruleset_id}": (id) => [
      200,
      { current_user_can_bypass: state.bypassedRulesets.includes(Number(id)) ? "always" : "never" },
    ],
  };
}
