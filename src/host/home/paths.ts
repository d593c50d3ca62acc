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
    worktrees: join(home, "work", "tasks"),
    folders: join(home, "work", "folders"),
    /** Checkouts that last as long as one job. */
    scratch: join(home, "work", "scratch"),
  };
}

export type HostPaths = ReturnType<typeof hostPaths>;
