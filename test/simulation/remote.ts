import { quickHash } from "./random.ts";

/** The model's check: no file says `bad` or is `forbidden`, and no two migrations share a number. */
export function checkFiles(files, namesFiles = false) {
  const numbers = Object.keys(files).flatMap((path) => /^migrations\/(\d+)/.exec(path)?.[1] ?? []);
  const failures = [
    ...Object.entries(files)
      .filter(([, text]) => text.startsWith("bad"))
      .map(([path, text]) => `FAIL ${path} is ${String(text)}`),
    ...(files.forbidden ?? "")
      .split(" ")
      .filter((path) => path in files)
      .map((path) => `FAIL ${namesFiles ? path : "a file"} is forbidden`),
    ...(new Set(numbers).size < numbers.length ? ["FAIL two migrations share a number"] : []),
  ];
  return failures.length === 0 ? null : failures.join("\n");
}

/** A git remote and its forge, small enough to reason about. Commits hold whole files. */
export function createRemote(now) {
  const commits = new Map();
  const refs = new Map();
  const pulls = [];
  /** Each move of a base by a landing. */
  const swaps = [];

  /** `task` stands for the trailer of a commit that lands one. */
  function commit(parents, files, task) {
    const sha = quickHash(`commit ${commits.size}`, 40);
    const ancestors = new Set([
      sha,
      ...parents.flatMap((parent) => [...commits.get(parent).ancestors]),
    ]);
    const tree = quickHash(
      JSON.stringify(Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1))),
      40,
    );
    commits.set(sha, { files, ancestors, tree, task, order: commits.size, at: now() });
    return sha;
  }

  const filesOf = (sha) => commits.get(sha).files;
  const treeOf = (sha) => commits.get(sha).tree;
  const contains = (sha, ancestor) => commits.get(sha).ancestors.has(ancestor);

  function mergeBase(a, b) {
    const shared = [...commits.get(a).ancestors].filter((sha) => contains(b, sha));
    return shared.reduce((best, sha) =>
      commits.get(sha).order > commits.get(best).order ? sha : best,
    );
  }

  function listLanded(tip) {
    const all = [...commits.get(tip).ancestors].map((sha) => ({
      sha,
      task: commits.get(sha).task,
    }));
    return all.filter(({ task }) => task !== undefined);
  }

  function changes(from, to) {
    const [before, after] = [filesOf(from), filesOf(to)];
    return Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
  }

  /** Applies what `theirs` changed since `fork` to `ours`. In a conflict, theirs is kept. */
  function merge(ours, theirs, fork = mergeBase(ours, theirs)) {
    const files = { ...filesOf(ours) };
    const conflicts = [];
    for (const path of changes(fork, theirs)) {
      const text = filesOf(theirs)[path];
      if (files[path] !== filesOf(fork)[path] && files[path] !== text) conflicts.push(path);
      if (text === undefined) delete files[path];
      else files[path] = text;
    }
    return { files, conflicts };
  }

  /** Where a head's own work begins, and whether the base has lost that commit. */
  function forkOf(sha, tip, forks = []) {
    const shared = [tip, ...forks].map((each) => mergeBase(sha, each));
    const lost = shared.findLast((each) => !contains(tip, each));
    return { merge_base: lost ?? shared[0], is_adrift: lost !== undefined };
  }

  function describe(sha, base, forks = []) {
    const base_sha = refs.get(base);
    const { merge_base, is_adrift } = forkOf(sha, base_sha, forks);
    const paths = changes(merge_base, sha);
    const texts = paths.map((path) => filesOf(sha)[path]);
    const statusOf = (path) =>
      path in filesOf(sha) ? (path in filesOf(merge_base) ? "modified" : "added") : "deleted";
    return {
      sha,
      tree: treeOf(sha),
      base_sha,
      merge_base,
      is_adrift,
      message: "Change the shop",
      files: paths.map((path, index) => ({
        path,
        status: statusOf(path),
        bytes: texts[index]?.length ?? 0,
      })),
      truncated: false,
      lines_added: paths.length,
      lines_removed: 0,
      conflicts: merge(base_sha, sha, merge_base).conflicts,
      escaping_links: [],
      flaws: paths
        .filter((_, index) => texts[index] === "secret")
        .map((path) => ({
          id: path,
          kind: "secret",
          text: `${path} holds what looks like a secret.`,
        })),
      weakened_tests: paths.filter((_, index) => texts[index] === "skipped test"),
      has_attribution: false,
      has_message_hook: ".husky/commit-msg" in filesOf(merge_base),
    };
  }

  function push(branch, files) {
    const tip = refs.get(branch);
    refs.set(branch, commit([tip], { ...filesOf(tip), ...files }));
    return refs.get(branch);
  }

  function openPull(branch, base, title) {
    const open = pulls.find((pull) => pull.branch === branch && pull.state === "open");
    if (open) return open;
    const number = pulls.length + 1;
    const url = `https://forge.test/acme/shop/pull/${number}`;
    const flags = { is_draft: false, is_fork: false, has_attribution: false };
    const lists = { labels: [], changes_requested_by: [], comments: [] };
    pulls.push({
      number,
      url,
      title,
      branch,
      base,
      state: "open",
      merged_sha: null,
      ...flags,
      ...lists,
    });
    return pulls.at(-1);
  }

  function viewPull(number) {
    const pull = pulls[number - 1];
    if (pull?.state === "open") pull.head = refs.get(pull.branch) ?? pull.head;
    return pull ? structuredClone(pull) : null;
  }

  const remote = {
    refs,
    pulls,
    swaps,
    commit,
    filesOf,
    treeOf,
    contains,
    mergeBase,
    forkOf,
    listLanded,
    changes,
    merge,
    describe,
    push,
    openPull,
    viewPull,
    issues: [],
    /** While set, every job that needs the remote fails with it. */
    outage: null,
    /** A person must act before the base can move. */
    blocker: null,
    /** Why it takes no push to a task's branch. */
    refusal: null,
    /** It takes no candidate that holds one of these tasks. */
    refusedAboard: [],
    /** What else a run of the check reports. */
    amendCheck: () => ({}),
    checksRun: [],
    checkMs: 0,
    isUnlucky: () => false,
    /** The trees that have passed the project's own check, and those that await a second run. */
    passedTrees: new Set(),
    doubted: new Map(),
    files: (branch = "main") => filesOf(refs.get(branch)),
    /** The forge's CI takes ten seconds. Tests replace it. */
    forgeChecks(sha) {
      const log = checkFiles(filesOf(sha));
      const isDone = now() >= commits.get(sha).at + 10_000;
      return [
        {
          name: "test",
          state: isDone ? (log ? "failed" : "passed") : "running",
          run: "1",
          url: null,
          log: isDone ? log : null,
        },
      ];
    },
  };
  refs.set("main", commit([], { "README.md": "A shop" }));
  return remote;
}
