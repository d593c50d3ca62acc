import { DAY_MS } from "../../../contract/limits.ts";
import {
  listLinkedMachines,
  type Machine,
  machines,
  resetMachine,
} from "../../core/machines/index.ts";
import { listProjects } from "../../core/projects/index.ts";
import { sessions } from "../../core/sessions/index.ts";
import { listStartedTasks, tasks } from "../../core/tasks/index.ts";
import { abandonWorktree } from "../../core/work/index.ts";
import {
  listPeople,
  logDecision,
  putPerson,
  readSettings,
  replaceTokens,
  type Token,
  tokens,
  type Tx,
  wrongState,
} from "../../kernel/index.ts";

export interface Restored {
  readonly tasks: number;
  readonly sessions: number;
}

/** Refuses a workspace that has anything to lose. Gives how long its transcripts are to be kept. */
export function prepareRestore(tx: Tx): number {
  if (listProjects(tx).length > 0 || sessions.find(tx, "") || tasks.find(tx, "")) {
    const message = `The workspace ${tx.ports.workspace} is in use, and a restore would replace all of it. Restore into an empty SLUICE_HOME, or a new workspace.`;
    throw wrongState(message);
  }
  return readSettings(tx).transcript_retention_days * DAY_MS;
}

/** Loads a backup, keeps whoever is using this workspace now, and takes up its open work again. */
export function restore(tx: Tx, source: string, load: () => void): Restored {
  prepareRestore(tx);
  const present = {
    tokens: tokens.list(tx, ""),
    machines: listLinkedMachines(tx),
    people: listPeople(tx),
  };
  load();
  for (const person of present.people) putPerson(tx, person);

  // Jobs are asked for again under new ids, so nothing that a host still holds is mistaken for one.
  for (const machine of machines.list(tx, "")) resetMachine(tx, machine);
  const ids = new Map(present.machines.map((machine) => [machine.id, takeOver(tx, machine)]));
  const replaced = new Set<string | undefined>(ids.values());

  // A token names its workspace, so it is no use in another.
  const saved = source === tx.ports.workspace ? tokens.list(tx, "") : [];
  replaceTokens(tx, [
    ...saved.filter(({ claims }) => claims.launch === undefined && !replaced.has(claims.machine)),
    ...present.tokens.map((token) => withMachine(token, ids)),
  ]);

  for (const { id } of sessions.list(tx, "WHERE launch IS NOT NULL")) tx.touch("session", id);
  logDecision(tx, `This workspace was restored from a backup of ${source}.`);
  tx.touch("restored");
  return { tasks: tasks.count(tx, ""), sessions: sessions.count(tx, "") };
}

/** A machine that is linked here stands in for its namesake, or the local one, in the backup. */
function takeOver(tx: Tx, machine: Machine): string {
  const linked = listLinkedMachines(tx);
  const twin =
    linked.find(({ name }) => name === machine.name) ??
    linked.find(({ is_local }) => is_local && machine.is_local);
  if (!twin) {
    resetMachine(tx, machine);
    return machine.id;
  }

  for (const task of listStartedTasks(tx)) {
    const hasUnpublishedWork = task.head !== null && task.head.sha !== task.published;
    if (task.machine === twin.id && hasUnpublishedWork)
      abandonWorktree(tx, task, "This workspace was restored away from your worktree");
  }
  return twin.id;
}

function withMachine(token: Token, ids: ReadonlyMap<string, string>): Token {
  const { machine } = token.claims;
  return machine === undefined ? token : { ...token, claims: { machine: ids.get(machine) } };
}
