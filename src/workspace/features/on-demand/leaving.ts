import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { isNeeded, isOneOff } from "../../core/demand/index.ts";
import {
  beginLeaving,
  callingMachine,
  getMachine,
  isEphemeral,
  type Job,
  jobs,
  listJoined,
  listLiveCodes,
  type Machine,
} from "../../core/machines/index.ts";
import { listProjects } from "../../core/projects/index.ts";
import { lookAgain } from "../../core/remote/index.ts";
import { getSession, post } from "../../core/sessions/index.ts";
import { tasks } from "../../core/tasks/index.ts";
import { dismissMachine } from "../../core/work/index.ts";
import { handler, onlyMatch, record, revokeToken, type Tx } from "../../kernel/index.ts";
import { keepsFailing } from "./hand-over.ts";
import { beginSweeps, reportLosses } from "./losses.ts";

/** The jobs that it holds, and those that wait for it alone. */
function listOwedJobs(tx: Tx, { id }: Machine): Job[] {
  const clause = "WHERE result IS NULL AND (machine = ? OR needs ->> 'pinned' = ?)";
  return jobs.list(tx, clause, id, id).filter(({ kind }) => kind === "launch" || isOneOff(kind));
}

const leave = handler(operations.leaveWorkspace, {
  target: callingMachine,
  run(tx, machine, { only_if_idle }) {
    const reply = <State extends string>(state: State, unpublished: string[] = []) => ({
      state,
      unpublished,
    });
    if (!machine.is_leaving) {
      if (only_if_idle && isNeeded(tx, machine)) return reply("needed");
      // A machine that stays keeps its work on its disk, for its next host.
      if (!isEphemeral(machine)) return reply("left");
      beginLeaving(tx, machine);
      return reply("leaving");
    }
    const owed = listOwedJobs(tx, machine);
    if (!owed.every(keepsFailing) || beginSweeps(tx, machine)) return reply("leaving");
    const unpublished = reportLosses(tx, machine, owed);
    dismissMachine(tx, machine);
    return reply("left", unpublished);
  },
});

/** An agent would otherwise be told that the work of its interrupted turn is kept. */
export function dismissAbruptly(tx: Tx, machine: Machine): Machine {
  for (const { session } of tasks.list(tx, "WHERE machine = ? AND state = 'working'", machine.id)) {
    if (session === null || getSession(tx, session).launch === null) continue;
    const text = `The machine ${machine.name} was lost during your turn, with what that turn had done. Look at what this worktree holds, and do the rest again.`;
    post(tx, session, { text });
  }
  reportLosses(tx, machine);
  return dismissMachine(tx, machine);
}

/** An ephemeral machine that has fallen silent is not waited for. */
export function dismissIfSilent(tx: Tx, id: string): void {
  const machine = getMachine(tx, id);
  if (isEphemeral(machine) && machine.state === "unreachable") dismissAbruptly(tx, machine);
}

/** It may stay for seconds only, so the forge is read now, and not at the next interval. */
export function lookOnArrival(tx: Tx, id: string): void {
  if (!isEphemeral(getMachine(tx, id))) return;
  for (const project of listProjects(tx)) if (project.policy.forge) lookAgain(tx, project.id);
}

const revokeCode = handler(operations.revokeLinkCode, {
  target: (tx, { link_code }) => ({
    value: onlyMatch(
      link_code,
      listLiveCodes(tx).filter(({ id, name }) => id === link_code || name === link_code),
      {
        noun: "link code",
        code: "not_found",
        advice: phrase`\`list_link_codes\` shows their names and ids.`,
        describe: ({ id, name }) => `${name} (${id})`,
      },
    ),
  }),
  run(tx, code) {
    revokeToken(tx, code.hash);
    record(tx, "token_changed", `The link code ${code.name} was revoked.`);
    const joined = listJoined(tx, code);
    for (const machine of joined) dismissAbruptly(tx, machine);
    return { unlinked: joined.map(({ name }) => name) };
  },
});

export const onDemandHandlers = [leave, revokeCode];
