import { join, resolve } from "node:path";

/** Where a host keeps things. Agents work under `work/`; everything else is the host's own. */
export function hostPaths(given: string) {
  const home = resolve(given);
  const state = join(home, "host");
  return {
    home,
    config: join(home, "host.json"),
    lock: join(state, "lock"),
    links: join(state, "links"),
    journal: join(state, "journal"),
    launches: join(state, "launches"),
    sessions: join(state, "sessions"),
    lingering: join(state, "lingering"),
    tasks: join(state, "tasks"),
    mirrors: join(state, "mirrors"),
    hooks: join(state, "hooks"),
    /** Holds only the `sluice` that launches find on their PATH. */
    bin: join(state, "bin"),
    /** Results of `install`, and the caches of checks. */
    store: join(state, "store"),
    /** What the host has learnt of each repository, and can do without. */
    notes: join(state, "notes"),
    /** Each test's result in the latest checks that passed. */
    results: join(state, "results"),
    sampleRepository: join(home, "sample", "repository"),
    sampleAgent: join(home, "sample", "agent.mjs"),
    /** The home, temporary files and cache of each checkout. */
    private: join(home, "work", "private"),
    /** The package cache that a project's agents share. */
    caches: join(home, "work", "caches"),
    /** The engine's own folder for each conversation. */
    conversations: join(home, "work", "conversations"),
    worktrees: join(home, "work", "tasks"),
    folders: join(home, "work", "folders"),
    /** Checkouts that last as long as one job. */
    scratch: join(home, "work", "scratch"),
  };
}

export type HostPaths = ReturnType<typeof hostPaths>;
