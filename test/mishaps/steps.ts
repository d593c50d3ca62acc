export type AgentStep =
  | {
      do: "agent commits" | "agent leaves uncommitted" | "agent amends" | "agent renames";
      task: string;
      file: string;
    }
  | {
      do:
        | "agent stashes"
        | "agent makes a side branch"
        | "agent uncommits"
        | "agent discards its commit"
        | "agent squashes onto the base"
        | "agent breaks the check"
        | "agent mends"
        | "agent ends its turn"
        | "agent adds all and ends its turn";
      task: string;
    };

export type PersonStep =
  | { do: "person commits" | "person amends" | "person renames"; file: string }
  | { do: "person amends a file out" | "person rewinds" | "person cuts out an older commit" }
  | { do: "person pushes to the branch" | "person edits the worktree"; task: string; file: string }
  | { do: "person resets the branch"; task: string };

export type OwnerStep =
  | { do: "owner starts"; task: string; merge: "auto" | "manual"; needs?: string }
  | { do: "owner approves" | "owner declines" | "owner drops" | "owner finishes"; task: string }
  | { do: "owner restarts"; part: "server" | "host"; signal: "SIGTERM" | "SIGKILL" }
  | { do: "owner backs up" | "owner restores" };

/**
 * One thing that somebody does. A step that makes no sense when its time comes does nothing, so
 * any part of a story is a story too. Each waits until Sluice is at rest, unless it has `hurry`.
 */
export type Step = (AgentStep | PersonStep | OwnerStep) & { hurry?: true };

export const isAgentStep = (step: Step): step is AgentStep => step.do.startsWith("agent");
export const isPersonStep = (step: Step): step is PersonStep => step.do.startsWith("person");

export function asLiteral(step: Step): string {
  const fields = Object.entries(step).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return `{ ${fields.join(", ")} }`;
}

/** A test to paste into `shrunk.test.ts`. */
export function asTest(name: string, steps: Step[]): string {
  const lines = steps.map((step) => `  ${asLiteral(step)},`);
  return [`story(${JSON.stringify(name)}, [`, ...lines, "]);"].join("\n");
}
