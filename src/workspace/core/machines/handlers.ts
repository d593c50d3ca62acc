import type { Hold } from "../../../contract/holds.ts";
import { MINUTE_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { phrase } from "../../../contract/phrase.ts";
import { Grant, PROTOCOL } from "../../../contract/sync.ts";
import type { Machine as MachineView } from "../../../contract/views/machines.ts";
import {
  callerOf,
  checkLimit,
  handler,
  mintToken,
  notFound,
  record,
  revokeToken,
  sees,
  tokens,
  type Tx,
  wholeWorkspace,
  withinSight,
} from "../../kernel/index.ts";
import { findProject, requireProject } from "../projects/index.ts";
import { accounts, limitAccount, noteLogin, profileHold } from "./accounts.ts";
import { inheritProjects, releasePinnedJobs } from "./homes.ts";
import { listAssignedJobs } from "./jobs.ts";
import { takeJobBack } from "./lease.ts";
import { findProfile, isAnswering, unreachableHold } from "./placement.ts";
import { findMachine, listLinkedMachines, type Machine, machines, machineTarget } from "./store.ts";

const LINK_CODE_MS = 15 * MINUTE_MS;

export function describeMachine(tx: Tx, machine: Machine): MachineView {
  const { id, name, state, is_local, is_draining, load, last_seen_at, report } = machine;
  const holds: Hold[] = [];
  if (state !== "revoked" && !isAnswering(machine)) holds.push(unreachableHold(tx, machine));
  if (report?.loaded) holds.push({ kind: "load", reason: report.loaded });
  if (report?.low_disk) holds.push({ kind: "disk", reason: report.low_disk });
  if (report?.no_sandbox) holds.push({ kind: "sandbox", reason: report.no_sandbox });

  return {
    id,
    name,
    state,
    is_local,
    is_draining,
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

const createLinkCode = handler(operations.createLinkCode, {
  target: wholeWorkspace,
  run(tx, _, input) {
    const expires_at = tx.now + LINK_CODE_MS;
    const claims = {
      grants: [...new Set(input.grants ?? Grant.options)],
      projects: input.projects?.map((project) => requireProject(tx, project).id),
    };
    const { secret } = mintToken(tx, { name: "link code", role: "link", claims, expires_at });
    return { code: secret, expires_at };
  },
});

/** A machine of a restored workspace whose token did not come along. Its name claims its work. */
function findOrphan(tx: Tx, name: string): Machine | undefined {
  const machine = findMachine(tx, name);
  return machine && !tokens.find(tx, "WHERE claims ->> 'machine' = ?", machine.id)
    ? machine
    : undefined;
}

function addMachine(
  tx: Tx,
  input: { name: string; is_local?: boolean },
  terms: Pick<Machine, "grants" | "projects" | "sequence">,
): Machine {
  let name = input.name;
  for (let number = 2; findMachine(tx, name); number++) name = `${input.name}-${number}`;
  return machines.insert(tx, {
    ...terms,
    id: tx.newId(),
    name,
    state: "unreachable",
    is_local: input.is_local ?? false,
    is_draining: false,
    labels: [],
    report: null,
    protocol: PROTOCOL,
    free_slots: 0,
    load: 0,
    last_seen_at: null,
  });
}

const linkMachine = handler(operations.linkMachine, {
  target: wholeWorkspace,
  run(tx, _, input) {
    checkLimit("machines", machines.count(tx, "WHERE state != 'revoked'"), "Revoke one first.");
    const code = callerOf(tx);
    revokeToken(tx, code.token);

    const terms = { grants: code.grants ?? [], projects: code.projects ?? null, sequence: -1 };
    const orphan = findOrphan(tx, input.name);
    const machine = orphan ? machines.update(tx, orphan, terms) : addMachine(tx, input, terms);
    const { name } = machine;
    const { secret } = mintToken(tx, { name, role: "machine", claims: { machine: machine.id } });
    record(tx, "machine_changed", `The machine ${name} was linked.`);
    inheritProjects(tx, machine);
    tx.touch("machines_changed");
    return { machine: describeMachine(tx, machine), token: secret };
  },
});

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

export function unlinkMachine(tx: Tx, machine: Machine): Machine {
  for (const token of tokens.list(tx, "WHERE role = 'machine'")) {
    if (token.claims.machine === machine.id) revokeToken(tx, token.hash);
  }
  for (const job of listAssignedJobs(tx, machine.id)) {
    takeJobBack(tx, job, `${machine.name} was unlinked.`);
  }
  releasePinnedJobs(tx, machine.id);
  const revoked = machines.update(tx, machine, { state: "revoked" });

  record(tx, "machine_changed", `The machine ${machine.name} was unlinked.`);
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
  target: machineTarget,
  run(tx, machine, input) {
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

export const machineHandlers = [
  createLinkCode,
  linkMachine,
  listMachines,
  updateMachine,
  listAccounts,
  resumeProfile,
];
