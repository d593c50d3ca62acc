export interface FoundProcess {
  /** The id of this boot, a space, and the time of the start. */
  readonly started: string;
  /** A process that has exited is still found until its parent has waited for it. */
  readonly hasExited: boolean;
}

export interface ListedProcess {
  readonly pid: number;
  readonly parent: number;
  /** The pid of its session's leader, or where the system does not tell, of its group's. */
  readonly session: number;
  readonly environment: string;
}

/** All that a host does differently on Linux and on macOS. */
export interface Platform {
  findProcess(pid: number): FoundProcess | undefined;
  /** Those that have not exited. */
  listProcesses(): ListedProcess[];
  /**
   * Orphans whose environment the system hides, that work in one of these folders, and that run
   * marked programs and no others. With `since`, the `started` of another process, only those
   * that are no older.
   */
  findHiddenOrphans(
    folders: readonly string[],
    isMarked: (process: ListedProcess) => boolean,
    since?: string,
  ): number[];
  /** Keeps the machine awake for as long as the command that follows these words runs. */
  readonly keepAwake: readonly [string, ...string[]];
  /** Whether Node's `freemem` includes what caches would give back. */
  readonly knowsFreeMemory: boolean;
  /** With these, `cp` copies a tree as it is, and clones its files where the disk can. */
  readonly copyFlags: readonly string[];
  /** Whether tools keep their caches under `~/Library`. */
  readonly hasLibraryFolder: boolean;
}
