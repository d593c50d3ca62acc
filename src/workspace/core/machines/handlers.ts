import type { Hold } from "../../../contract/holds.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import type { Machine as MachineView } from "../../../contract/views/machines.ts";
import {
  handler,
  notFound,
  record,
  revokeToken,
  sees,
  tokens,
  type Tx,
  wholeWorkspace,
  withinSight,
} from "../../kernel/index.ts";
import { findProject } from "../projects/index.ts";
import { accounts, forgetLogouts, limitAccount, noteLogin, profileHold } from "./accounts.ts";
import { releasePinnedJobs } from "./homes.ts";
import { listAssignedJobs } from "./jobs.ts";
import { takeJobBack } from "./lease.ts";
import { findProfile, isAnswering, leavingHold, unreachableHold } from "./placement.ts";
import {
  isEphemeral,
  listLinkedMachines,
  type Machine,
  machines,
  machineTarget,
  requireMachine,
} from "./store.ts";

/** Recent tasks still name the machine that they ran on, and a busy pool takes bounded room. */
const DEPARTED_KEPT = 100;

export function describeMachine(tx: Tx, machine: Machine): MachineView {
  const { id, name, state, is_local, is_draining, load, last_seen_at, report } = machine;
  const holds: Hold[] = [];
  if (state !== "revoked" && !isAnswering(machine)) holds.push(unreachableHold(tx, machine));
  if (state !== "revoked" && machine.is_leaving) holds.push(leavingHold(machine));
  if (report?.loaded) holds.push({ kind: "load", reason: report.loaded });
  if (report?.low_disk) holds.push({ kind: "disk", reason: report.low_disk });
  if (report?.no_sandbox) holds.push({ kind: "sandbox", reason: report.no_sandbox });

  return {
    id,
    name,
    state,
    is_local,
    is_draining,
    is_ephemeral: isEphemeral(machine),
    load,
    last_seen_at,
    holds,
    grants: [...machine.grants],
    projects:
      machine.projects
        ?.filter((each) => sees(tx, each))
        .flatMap((each) => findProject(tx, each)?.name ?? []) ?? null,
    labels: [...new Set([...machine.labels, ...(report?.labels ?? [])])],
    os: report?.os ?? null,
    version: report?.version ?? null,
    isolation: report?.isolation ?? "cooperative",
    slots: report?.slots ?? 0,
    running: (report?.slots ?? 0) - machine.free_slots,
    profiles: (report?.profiles ?? []).map((profile) => ({
      name: profile.name,
      engine: profile.engine,
      account: profile.account,
      holds: [profileHold(tx, machine, profile) ?? []].flat(),
    })),
  };
}

const listMachines = handler(operations.listMachines, {
  target: withinSight,
  run: (tx) => ({
    machines: listLinkedMachines(tx)
      .filter(({ projects }) => projects?.some((each) => sees(tx, each)) ?? true)
      .map((each) => describeMachine(tx, each)),
  }),
});

const updateMachine = handler(operations.updateMachine, {
  target: machineTarget,
  run(tx, machine, { is_draining, labels, grants }) {
    const updated = machines.update(tx, machine, { is_draining, labels, grants });
    for (const job of listAssignedJobs(tx, machine.id)) {
      const isStillGranted = job.needs.grants.some((grant) => updated.grants.includes(grant));
      if (!isStillGranted) takeJobBack(tx, job, `${machine.name} lost its grant.`);
    }
    if (JSON.stringify(updated) !== JSON.stringify(machine))
      record(tx, "machine_changed", `The machine ${machine.name} was changed.`);
    tx.touch("machines_changed");
    return { machine: describeMachine(tx, updated) };
  },
});

function forgetDeparted(tx: Tx, newest: Machine): void {
  forgetLogouts(tx, newest);
  const clause =
    "WHERE state = 'revoked' AND link_code IS NOT NULL AND id != ? ORDER BY last_seen_at DESC LIMIT -1 OFFSET ?";
  for (const old of machines.list(tx, clause, newest.id, DEPARTED_KEPT - 1))
    machines.delete(tx, old);
}

export function unlinkMachine(tx: Tx, machine: Machine): Machine {
  for (const token of tokens.list(tx, "WHERE role = 'machine'")) {
    if (token.claims.machine === machine.id) revokeToken(tx, token.hash);
  }
  for (const job of listAssignedJobs(tx, machine.id)) {
    takeJobBack(tx, job, `${machine.name} was unlinked.`);
  }
  releasePinnedJobs(tx, machine.id);
  const revoked = machines.update(tx, machine, { state: "revoked" });
  if (isEphemeral(machine)) forgetDeparted(tx, machine);

  const verb = machine.is_leaving ? "has left" : "was unlinked";
  record(tx, "machine_changed", `The machine ${machine.name} ${verb}.`);
  tx.touch("machines_changed");
  return revoked;
}

const listAccounts = handler(operations.listAccounts, {
  target: withinSight,
  run: (tx) => ({
    accounts: accounts.list(tx, "ORDER BY account").map((each) => ({
      ...each,
      limited_until: (each.limited_until ?? 0) > tx.now ? each.limited_until : null,
    })),
  }),
});

const resumeProfile = handler(operations.resumeProfile, {
  // It also lifts the limit on an account, which every project shares.
  target: wholeWorkspace,
  run(tx, _target, input) {
    const machine = requireMachine(tx, input.machine);
    const profile = findProfile(machine, input.profile);
    if (!profile)
      throw notFound(
        phrase`${machine.name} has no profile ${input.profile}. \`list_machines\` shows its profiles.`,
      );
    noteLogin(tx, machine, profile);
    limitAccount(tx, profile.account, null);
    return { machine: describeMachine(tx, machine) };
  },
});

export const machineHandlers = [listMachines, updateMachine, listAccounts, resumeProfile];
