export type Ledger = ReturnType<typeof createLedger>;

export interface Origin {
  /** A person commits and pushes. An editor is one who changes a file in a task's worktree. */
  readonly author: "agent" | "person" | "editor";
  /** The task whose work it is. A line that a person commits to the base has none. */
  readonly task?: string;
}

export interface Approval {
  readonly task: string;
  /** The commit that the owner was shown. */
  readonly sha: string | null;
  /** What they knew of besides, and let in too. */
  readonly lines: string[];
}

/** The check fails on any line with this word. */
export const REJECTED = "rejected";

/** What the people and agents of one story did, as they would tell it. Sluice has no say here. */
export function createLedger() {
  const origins = new Map<string, Origin>();
  const expectedEdits = new Set<string>();
  return {
    origins,
    /** Edits to a waiting task's worktree, which whoever approves it takes to be part of it. */
    expectedEdits,
    /** The lines that did reach a file. An agent may be stopped before its line does. */
    written: new Set<string>(),
    /** Taken out on purpose, so nobody has to keep them. */
    removed: new Set<string>(),
    /** Taken off the base by a person who rewrote it. */
    withdrawn: new Set<string>(),
    /** Lines of the base that somebody put into a task by hand, which makes them its own change. */
    carried: new Set<string>(),
    /** Tasks that may merge unasked. */
    armed: new Set<string>(),
    approvals: [] as Approval[],
    /** Tasks that a restore took back to before their end. */
    restored: new Set<string>(),

    /** A line that nobody else will ever write. */
    newLine(origin: Origin, word = "line"): string {
      const line = `${word} ${origins.size + 1} by ${origin.author} for ${origin.task ?? "the base"}`;
      origins.set(line, origin);
      return line;
    },
    /** The edits were declined, or are now in other hands. With no task named, all of them. */
    releaseEdits(task?: string): void {
      for (const line of expectedEdits) {
        if (task === undefined || origins.get(line)?.task === task) expectedEdits.delete(line);
      }
    },
    linesOf: (task: string, author?: Origin["author"]) =>
      [...origins]
        .filter(([, origin]) => origin.task === task && origin.author === (author ?? origin.author))
        .map(([line]) => line),
  };
}

export function addAll(set: Set<string>, lines: Iterable<string>): void {
  for (const line of lines) set.add(line);
}

export function without(lines: Iterable<string>, others: Iterable<string>): string[] {
  const excluded = new Set(others);
  return [...lines].filter((line) => !excluded.has(line));
}
