import type { Hold } from "../../../contract/holds.ts";
import { SAMPLE_PROFILE } from "../../../contract/sample.ts";
import { type Grant, PROTOCOL, type Profile } from "../../../contract/sync.ts";
import { clockTime, distinctHolds, type Tx } from "../../kernel/index.ts";
import { profileHold } from "./accounts.ts";
import { getMachine, isEphemeral, type Machine, machines } from "./store.ts";

/** What a job asks of the machine that runs it. */
export interface Needs {
  /** Any one of these. */
  readonly grants: readonly Grant[];
  readonly project: string | null;
  /** The only machine that will do: the work or the repository is on its disk. */
  readonly pinned: string | null;
  /** Tried first, because it has the commit already. */
  readonly preferred?: string | null;
  /** A machine's name or label, or `mac`. */
  readonly runs_on?: string | null;
  /** It runs an agent's code, which a machine whose sandbox does not work would refuse. */
  readonly sandbox?: boolean;
  /** It needs a person's terminal or checkout, which no ephemeral machine has. */
  readonly lasting?: boolean;
}

export interface LaunchNeeds extends Needs {
  /** Null is the machine's default. */
  readonly profile: string | null;
  /** A `new` task waits for load and disk; an `urgent` one only for disk; started work for neither. */
  readonly start: "new" | "urgent" | null;
}

export const NO_MACHINE = "No machine is linked. Run `sluice up`, or `sluice link`.";

/** How many machines are weighed for a reason, or before a full search. */
const SAMPLE = 8;

const GRANT_VERBS: Record<Grant, string> = {
  work: "work",
  review: "review",
  check: "run checks",
  merge: "merge",
};

export function findProfile(machine: Machine, name: string | null): Profile | undefined {
  return machine.report?.profiles.find((profile) => name === null || profile.name === name);
}

/** A profile at its usage limit gives way to its fallback, if that one is free. */
export function chooseProfile(tx: Tx, machine: Machine, name: string | null): Profile | undefined {
  const profile = findProfile(machine, name);
  const fallback = profile?.fallback ? findProfile(machine, profile.fallback) : undefined;
  if (!profile || !fallback) return profile;
  const isLimited = profileHold(tx, machine, profile)?.kind === "quota";
  return isLimited && !profileHold(tx, machine, fallback) ? fallback : profile;
}

function matches(machine: Machine, runsOn: string): boolean {
  if (runsOn === "any" || runsOn === machine.name || runsOn === machine.id) return true;
  if (runsOn === "mac" && machine.report?.os === "darwin") return true;
  return machine.labels.includes(runsOn) || machine.report?.labels.includes(runsOn) === true;
}

export function isAnswering({ state, protocol }: Machine): boolean {
  return state === "reachable" && protocol === PROTOCOL;
}

export function unreachableHold(tx: Tx, machine: Machine): Hold {
  if (machine.protocol !== PROTOCOL) {
    const reason = `The machine ${machine.name} last ran an older Sluice. Install the server's version there, and restart \`sluice host\`.`;
    return { kind: "machine", reason };
  }
  const reason =
    machine.last_seen_at === null
      ? `The machine ${machine.name} has not connected yet; run \`sluice host\` there.`
      : `The machine ${machine.name} is unreachable since ${clockTime(tx, machine.last_seen_at)}.`;
  return { kind: "machine", reason };
}

export function leavingHold({ name }: Machine): Hold {
  return { kind: "machine", reason: `The machine ${name} is handing its work over, and leaving.` };
}

/** Why a machine is not one for this work, whatever it is doing now. */
export function misfit(machine: Machine, needs: Needs): Hold | undefined {
  const held = (reason: string): Hold => ({ kind: "machine", reason });
  const { name } = machine;

  if (machine.state === "revoked") return held(`The machine ${name} is no longer linked.`);
  if (!needs.grants.some((grant) => machine.grants.includes(grant))) {
    const verbs = needs.grants.map((grant) => GRANT_VERBS[grant]).join(" or ");
    return held(`Waiting for a machine that can ${verbs}; ${name} lacks that grant.`);
  }
  if (needs.runs_on && !matches(machine, needs.runs_on)) {
    return held(`Waiting for a machine that matches "${needs.runs_on}"; link or label one.`);
  }
  if (needs.project !== null && machine.projects?.includes(needs.project) === false) {
    return held(`The machine ${name} is not linked for this project.`);
  }
  if (needs.lasting && isEphemeral(machine)) {
    return held(`Waiting for one of your own machines; ${name} is ephemeral.`);
  }
  return undefined;
}

function objection(tx: Tx, machine: Machine, needs: Needs): Hold | undefined {
  const unfit = misfit(machine, needs);
  if (unfit) return unfit;
  if (machine.is_leaving && needs.pinned === null) return leavingHold(machine);
  if (!isAnswering(machine) || !machine.report) return unreachableHold(tx, machine);

  return needs.sandbox ? sandboxHold(machine) : undefined;
}

function sandboxHold({ name, report }: Machine): Hold | undefined {
  return report?.no_sandbox
    ? { kind: "sandbox", reason: `On ${name}: ${report.no_sandbox}` }
    : undefined;
}

export function launchObjection(tx: Tx, machine: Machine, needs: LaunchNeeds): Hold | undefined {
  const general = objection(tx, machine, needs);
  if (general) return general;
  if (machine.is_leaving) return leavingHold(machine);

  const { name, report } = machine;
  const profile = chooseProfile(tx, machine, needs.profile);
  if (!profile) {
    const wanted = needs.profile === null ? "agent" : `agent profile "${needs.profile}"`;
    const reason = `The machine ${name} has no ${wanted}. Install it, or add it to host.json.`;
    return { kind: "engine", reason };
  }
  const held =
    profileHold(tx, machine, profile) ??
    (profile.name === SAMPLE_PROFILE ? undefined : sandboxHold(machine));
  if (held) return held;

  if (machine.is_draining && (needs.start !== null || needs.pinned === null)) {
    return { kind: "machine", reason: `The machine ${name} is draining.` };
  }
  if (needs.start !== null && report?.low_disk) {
    return { kind: "disk", reason: `On ${name}: ${report.low_disk}` };
  }
  if (needs.start === "new" && report?.loaded) {
    return { kind: "load", reason: `On ${name}: ${report.loaded}` };
  }
  if (machine.free_slots <= 0 && needs.start !== "urgent") {
    return { kind: "slot", reason: `Waiting for a free slot on ${name}.` };
  }
  return undefined;
}

/** The emptiest machines first. Most searches end in the first few, whatever the fleet's size. */
function search(tx: Tx, needs: Needs, where: string, fits: (machine: Machine) => boolean) {
  if (needs.pinned !== null) return [getMachine(tx, needs.pinned)].find(fits);

  const preferred = needs.preferred ? [getMachine(tx, needs.preferred)].find(fits) : undefined;
  if (preferred) return preferred;

  const clause = `WHERE state = 'reachable' ${where} ORDER BY free_slots DESC LIMIT ? OFFSET ?`;
  const sample = machines.list(tx, clause, SAMPLE, 0);
  const found = sample.find(fits);
  return found || sample.length < SAMPLE ? found : machines.list(tx, clause, -1, SAMPLE).find(fits);
}

function explain(tx: Tx, needs: Needs, object: (machine: Machine) => Hold | undefined): Hold[] {
  const weighed =
    needs.pinned === null
      ? machines.list(tx, "WHERE state != 'revoked' ORDER BY name LIMIT ?", SAMPLE)
      : [getMachine(tx, needs.pinned)];
  if (weighed.length === 0) return [{ kind: "machine", reason: NO_MACHINE }];
  return distinctHolds(weighed.flatMap((machine) => object(machine) ?? [])).slice(0, 3);
}

/** `avoid` is the machine on which the job last failed: any other that fits comes first. */
export function placeJob(tx: Tx, needs: Needs, avoid: string | null): Machine | undefined {
  const fits = (machine: Machine) => !objection(tx, machine, needs);
  const other = search(tx, needs, "", (machine) => machine.id !== avoid && fits(machine));
  return other ?? (avoid === null ? undefined : search(tx, needs, "", fits));
}

/** The first few machines that could take a job. */
export function listFitting(tx: Tx, needs: Needs): Machine[] {
  const some =
    needs.pinned === null
      ? machines.list(tx, "WHERE state = 'reachable' ORDER BY free_slots DESC LIMIT ?", 4 * SAMPLE)
      : [getMachine(tx, needs.pinned)];
  return some.filter((machine) => !objection(tx, machine, needs));
}

export function explainJobPlacement(tx: Tx, needs: Needs): Hold[] {
  return explain(tx, needs, (machine) => objection(tx, machine, needs));
}

export function placeLaunch(tx: Tx, needs: LaunchNeeds): Machine | undefined {
  const where = needs.start === "urgent" ? "" : "AND free_slots > 0";
  return search(tx, needs, where, (machine) => !launchObjection(tx, machine, needs));
}

/** Empty when a machine fits. */
export function launchPlacementHolds(tx: Tx, needs: LaunchNeeds): Hold[] {
  if (placeLaunch(tx, needs)) return [];
  return explain(tx, needs, (machine) => launchObjection(tx, machine, needs));
}
