import { LEASE_MS } from "../../../contract/limits.ts";
import { phrase } from "../../../contract/phrase.ts";
import { type Grant, type MachineReport, PROTOCOL } from "../../../contract/sync.ts";
import { table } from "../../../storage/table.ts";
import { onlyMatch, schedule, type Target, type Tx } from "../../kernel/index.ts";

export interface Machine {
  readonly id: string;
  readonly name: string;
  readonly state: "reachable" | "unreachable" | "revoked";
  readonly is_local: boolean;
  readonly is_draining: boolean;
  /** The id of the code by which an ephemeral machine joined. Null for one that stays. */
  readonly link_code: string | null;
  /** An ephemeral machine that is handing its work over, and takes no more. */
  readonly is_leaving: boolean;
  readonly grants: readonly Grant[];
  /** The ids of the projects that it may serve; null for all. */
  readonly projects: readonly string[] | null;
  /** The owner's labels. The host's own are in its report. */
  readonly labels: readonly string[];
  /** Null until its first sync. */
  readonly report: MachineReport | null;
  /** Its offered slots, less the launches assigned to it. */
  readonly free_slots: number;
  readonly load: number;
  readonly sequence: number;
  /** The protocol that its host last spoke. */
  readonly protocol: number;
  readonly last_seen_at: number | null;
}

export const machines = table<Machine, "id">("machines", {
  key: ["id"],
  json: ["grants", "projects", "labels", "report"],
  flags: ["is_local", "is_draining", "is_leaving"],
  isCached: true,
});

/** A machine that has not been heard from. */
export function blankMachine(known: Pick<Machine, "id" | "name"> & Partial<Machine>): Machine {
  return {
    state: "unreachable",
    is_local: false,
    is_draining: false,
    link_code: null,
    is_leaving: false,
    grants: [],
    projects: null,
    labels: [],
    report: null,
    protocol: PROTOCOL,
    sequence: -1,
    free_slots: 0,
    load: 0,
    last_seen_at: null,
    ...known,
  };
}

/** Old tasks and launches outlive the rows of the ephemeral machines that they ran on. */
export function getMachine(tx: Tx, id: string): Machine {
  return (
    machines.get(tx, id) ??
    blankMachine({ id, name: "an ephemeral machine", state: "revoked", link_code: "" })
  );
}

export function isEphemeral({ link_code }: Machine): boolean {
  return link_code !== null;
}

/** The linked machines that are not ephemeral. */
export function listLastingMachines(tx: Tx, limit: number): Machine[] {
  return machines.list(tx, "WHERE state != 'revoked' AND link_code IS NULL LIMIT ?", limit);
}

export function listLinkedMachines(tx: Tx, limit: number = -1): Machine[] {
  return machines.list(tx, "WHERE state != 'revoked' ORDER BY name LIMIT ?", limit);
}

export function findMachine(tx: Tx, reference: string): Machine | undefined {
  return (
    machines.find(tx, "WHERE name = ? AND state != 'revoked'", reference) ??
    machines.find(tx, "WHERE id = ? AND state != 'revoked'", reference)
  );
}

export function requireMachine(tx: Tx, reference: string): Machine {
  const machine = findMachine(tx, reference);
  return onlyMatch(reference, machine ? [machine] : [], {
    noun: "machine",
    code: "machine_not_found",
    advice: phrase`\`list_machines\` names the linked ones.`,
    describe: ({ name }) => name,
  });
}

export function machineTarget(tx: Tx, input: { machine: string }): Target<Machine> {
  return { value: requireMachine(tx, input.machine) };
}

/** The machine beside `sluice up`, or else the only one that stays. */
export function findHomeMachine(tx: Tx): Machine | undefined {
  const local = machines.find(tx, "WHERE is_local AND state != 'revoked'");
  const linked = listLastingMachines(tx, 2);
  return local ?? (linked.length === 1 ? linked[0] : undefined);
}

export function addFreeSlots(tx: Tx, id: string, amount: number): void {
  machines.update(tx, { id }, { free_slots: getMachine(tx, id).free_slots + amount });
  if (amount > 0) offerSlots(tx);
}

/** Sessions that wait for a slot get it before the queue does. */
export function offerSlots(tx: Tx): void {
  tx.touch("slots");
  tx.touch("queue");
}

export function hasFreeSlot(tx: Tx): boolean {
  return machines.count(tx, "WHERE state = 'reachable' AND free_slots > 0 LIMIT 1") > 0;
}

/** Stores a machine as holding no job and not yet heard from, as it is after a restore. */
export function resetMachine(tx: Tx, machine: Machine): void {
  const state = machine.state === "revoked" ? "revoked" : "unreachable";
  machines.put(tx, { ...machine, state, free_slots: machine.report?.slots ?? 0, sequence: -1 });
  expectFirstSync(tx, machine);
}

/** An ephemeral machine that never answers must leave the list too. */
export function expectFirstSync(tx: Tx, machine: Machine): void {
  if (isEphemeral(machine)) schedule(tx, "lease", machine.id, tx.now + LEASE_MS);
}
