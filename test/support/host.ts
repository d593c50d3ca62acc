import type { LaunchSpec, Repository, WorktreePlace } from "../../src/contract/jobs/index.ts";
import { createRepository, type RepositoryOptions, type TestRepository } from "./repository.ts";
import { createSandbox } from "./sandbox.ts";
import { createMachine, type SluiceOptions } from "./sluice.ts";
import { LAUNCH, newId, startStandInWorkspace } from "./stand-in-workspace.ts";

export const NO_PREPARATION = { setup: null, copy: [], timeout_ms: 60_000 };

type Changes = Partial<Omit<LaunchSpec, "place">> & { place?: Partial<WorktreePlace> };

/** The built `sluice host` with one project, taking its jobs from the test instead of a server. */
export async function startHostAlone(
  options: SluiceOptions = {},
  source: RepositoryOptions | TestRepository = {},
) {
  const { sandbox = createSandbox(), env, ...settings } = options;
  const machine = createMachine(sandbox, "sluice", env);
  machine.configure(settings);
  const workspace = await startStandInWorkspace(machine.home);
  const repo = "url" in source ? source : createRepository(sandbox, source);
  const repository: Repository = { id: newId(), name: repo.name, repo: repo.url, forge: null };
  const task = { id: newId() };

  /** A worker's launch in the worktree of `task`, unless the changes name another. */
  function launchSpec(profile: string, { place, ...changes }: Changes = {}): LaunchSpec {
    const id = place?.task ?? task.id;
    const worktree: WorktreePlace = {
      kind: "worktree",
      repository,
      preparation: NO_PREPARATION,
      task: id,
      branch: `sluice/${id}`,
      base: repo.base,
      head: null,
      left_at: null,
      synced: null,
      forks: [],
      needs: [],
      cleared: [],
      receive_base: false,
      checkpoint: null,
      title: "Do the work",
      progress_file: null,
      ...place,
    };
    return { ...LAUNCH, session: id, profile, place: worktree, ...changes };
  }

  const host = {
    ...machine,
    sandbox,
    workspace,
    repo,
    repository,
    task,
    process: await machine.serve(["host"]),
    launchSpec,
    launch: (profile: string, changes?: Changes) => workspace.perform(launchSpec(profile, changes)),
    /** Runs git in the host's mirror. */
    mirror: (args: string) =>
      sandbox.sh(`git ${args}`, `${machine.home}/host/mirrors/${repository.id}.git`),
    async restart(signal?: NodeJS.Signals) {
      await host.process.kill(signal);
      host.process = await machine.serve(["host"]);
    },
  };
  return host;
}
