import type { BuildResult, SpecOf } from "../../src/contract/jobs/index.ts";
import { startHostAlone } from "./host.ts";
import type { Files, TestRepository } from "./repository.ts";
import type { Sandbox } from "./sandbox.ts";
import { newId } from "./stand-in-workspace.ts";
import type { TestForge } from "./test-forge.ts";

type Remote = Partial<TestForge> & { repo: TestRepository };

/** A real host, and the jobs by which a commit is published, watched and landed. */
export async function startLandingHost(sandbox: Sandbox, { repo, forge, env }: Remote) {
  const host = await startHostAlone(
    { sandbox, env, profiles: { sh: 'eval "$(tail -n 1)"' } },
    repo,
  );
  const { workspace } = host;
  const repository = Object.assign(host.repository, { forge: forge ?? null });
  const base = repo.base;

  const publish = (head, changes = {}) =>
    workspace.perform({
      kind: "publish",
      repository,
      base,
      branch: head.branch,
      head,
      task: newId(),
      synced: null,
      forks: [],
      cleared: [],
      copy: [],
      title: "A change",
      body: "Why.",
      ...changes,
    });

  return {
    host,
    repo,
    publish,
    /** Makes a commit in a worktree, without publishing it. */
    work: async (name: string, script: string) => {
      const [task, branch] = [newId(), `sluice/${name}`];
      const { worktree } = await host.launch("sh", { prompt: script, place: { task, branch } });
      return { task, head: { sha: worktree.head, branch } };
    },
    /** A published task, ready to board a landing. */
    ready: async (name: string, files: Files = { [name]: `${name}\n` }) => {
      const branch = `sluice/${name}`;
      const head = { branch, sha: repo.commit(files, { branch, message: `Work on ${name}` }) };
      const { outcome } = await publish(head);
      const task = newId();
      const message = `Add ${name}\n\nSluice-Task: ${task}`;
      return {
        task,
        head,
        pull: outcome.pull?.number ?? null,
        message,
        facts: outcome.facts,
      };
    },
    build: async (passengers, { method = "squash", landing = newId() } = {}) => {
      const spec = { repository, landing, base, method, passengers };
      const built: BuildResult = await workspace.perform({
        ...spec,
        kind: "build",
        last_seen: null,
        passengers: passengers.map((each) => ({
          ...each,
          forks: [each.facts.merge_base],
          judged_from: each.facts.merge_base,
        })),
      });
      const aboard = built.steps.map((step) => ({
        ...passengers.find(({ task }) => task === step.task),
        ...step,
      }));
      const land = ({ cancel = false, attempt = 1, heeds_checks = true } = {}) =>
        workspace.perform(
          {
            ...spec,
            kind: "land",
            base_sha: built.base_sha,
            passengers: aboard,
            heeds_checks,
            cancel,
          },
          attempt,
        );
      return { built, landing, land };
    },
    watch: (passengers, changes: Partial<SpecOf<"watch">> = {}) => {
      const tasks = passengers.map(({ task, head, pull, facts }) => ({
        task,
        base,
        head,
        pull,
        forks: [facts.merge_base],
        judged_from: facts.merge_base,
      }));
      const commits = passengers.map(({ head }) => head.sha);
      return workspace.perform({
        kind: "watch",
        repository,
        bases: [{ branch: base, last_seen: null }],
        tasks,
        commits,
        known: null,
        first_look_ms: 0,
        interval_ms: 100,
        ...changes,
      });
    },
    ask: (request) => workspace.perform({ kind: "forge", repository, request }),
    perform: (spec) => workspace.perform({ repository, ...spec }),
  };
}
