import { table } from "../../../storage/table.ts";
import type { Tx } from "../../kernel/index.ts";
import type { Rerun } from "../remote/index.ts";

/** Why a failure of one commit may get another try. */
interface Retries {
  readonly task: string;
  readonly sha: string;
  /** Its failure of the check, or on the forge, was found to be the base's. */
  readonly is_inherited: boolean;
  readonly is_inherited_on_forge: boolean;

  readonly rerun: Rerun | null;
}

const retries = table<Retries, "task" | "sha">("ci_retries", {
  key: ["task", "sha"],
  json: ["rerun"],
  flags: ["is_inherited", "is_inherited_on_forge"],
});

/** A task's head, or a candidate that it leads. */
type Commit = Pick<Retries, "task" | "sha">;

export function readRetries(tx: Tx, { task, sha }: Commit): Retries {
  return (
    retries.get(tx, task, sha) ?? {
      task,
      sha,
      is_inherited: false,
      is_inherited_on_forge: false,
      rerun: null,
    }
  );
}

export function noteRetry(tx: Tx, commit: Commit, more: Partial<Retries>): void {
  retries.put(tx, { ...readRetries(tx, commit), ...more });
}
