import { DAY_MS, MINUTE_MS } from "../../../contract/limits.ts";
import * as operations from "../../../contract/operations/index.ts";
import { Refusal } from "../../../contract/refusal.ts";
import { Grant } from "../../../contract/sync.ts";
import type { LinkCode } from "../../../contract/views/machines.ts";
import {
  assertFound,
  callerOf,
  checkLimit,
  findToken,
  handler,
  mintToken,
  record,
  revokeToken,
  type Token,
  type Tx,
  tokens,
  wholeWorkspace,
} from "../../kernel/index.ts";
import { findProject, requireProject } from "../projects/index.ts";
import { describeMachine } from "./handlers.ts";
import { inheritProjects } from "./homes.ts";
import {
  blankMachine,
  expectFirstSync,
  findMachine,
  isEphemeral,
  type Machine,
  machines,
} from "./store.ts";

const ONE_TIME_MS = 15 * MINUTE_MS;
const EPHEMERAL_DAYS = 30;

type Terms = Pick<Machine, "grants" | "projects" | "labels" | "link_code">;

/** What a code gives each machine that joins with it. */
export function termsOf({ id, claims }: Token): Terms {
  const { grants = [], projects = null, labels = [], is_ephemeral } = claims;
  return { grants, projects, labels, link_code: is_ephemeral ? id : null };
}

export function listLiveCodes(tx: Tx): Token[] {
  return tokens.list(tx, "WHERE role = 'link' AND expires_at > ? ORDER BY created_at", tx.now);
}

export function listJoined(tx: Tx, code: Token): Machine[] {
  return machines.list(tx, "WHERE state != 'revoked' AND link_code = ?", code.id);
}

function describeCode(tx: Tx, code: Token): LinkCode {
  const { id, name, created_at, expires_at } = code;
  const { grants, projects, labels, link_code } = termsOf(code);
  return {
    id,
    name,
    created_at,
    expires_at,
    is_ephemeral: link_code !== null,
    grants: [...grants],
    projects: projects?.flatMap((each) => findProject(tx, each)?.name ?? []) ?? null,
    labels: [...labels],
    machines: listJoined(tx, code).length,
  };
}

const createLinkCode = handler(operations.createLinkCode, {
  target: wholeWorkspace,
  run(tx, _, { ephemeral = false, expires_in_days, labels, ...input }) {
    if (expires_in_days !== undefined && !ephemeral) {
      const message =
        "A one-time code lasts 15 minutes. Only an ephemeral code can be given a number of days.";
      throw new Refusal("invalid_input", message);
    }
    const lifeMs = ephemeral ? (expires_in_days ?? EPHEMERAL_DAYS) * DAY_MS : ONE_TIME_MS;
    const expires_at = Math.round(tx.now + lifeMs);
    const claims = {
      grants: [...new Set(input.grants ?? Grant.options)],
      projects: input.projects?.map((project) => requireProject(tx, project).id),
      labels,
      is_ephemeral: ephemeral,
      person: callerOf(tx).person,
    };
    const name = input.name ?? (ephemeral ? "on-demand" : "link code");
    const { token, secret } = mintToken(tx, { name, role: "link", claims, expires_at });
    if (ephemeral) record(tx, "token_changed", `The ephemeral link code ${name} was made.`);
    return { id: token.id, code: secret, is_ephemeral: ephemeral, expires_at };
  },
});

const listLinkCodes = handler(operations.listLinkCodes, {
  target: wholeWorkspace,
  run: (tx) => ({ codes: listLiveCodes(tx).map((code) => describeCode(tx, code)) }),
});

/** A machine of a restored workspace whose token did not come along. Its name claims its work. */
function findOrphan(tx: Tx, name: string): Machine | undefined {
  const machine = findMachine(tx, name);
  if (!machine || isEphemeral(machine)) return undefined;
  return tokens.find(tx, "WHERE claims ->> 'machine' = ?", machine.id) ? undefined : machine;
}

function addMachine(tx: Tx, wanted: string, terms: Terms & Partial<Machine>): Machine {
  let name = wanted;
  for (let number = 2; findMachine(tx, name); number++) name = `${wanted}-${number}`;
  return machines.insert(tx, blankMachine({ ...terms, id: tx.newId(), name }));
}

/** Whatever it calls itself, it takes over nothing of another machine's. */
function linkEphemeral(tx: Tx, code: Token, name: string): Machine {
  const machine = addMachine(tx, name, termsOf(code));
  expectFirstSync(tx, machine);
  return machine;
}

function linkLasting(tx: Tx, code: Token, name: string, is_local: boolean): Machine {
  revokeToken(tx, code.hash);
  const terms = termsOf(code);
  const orphan = findOrphan(tx, name);
  if (!orphan) return addMachine(tx, name, { ...terms, is_local });
  return machines.update(tx, orphan, { ...terms, labels: code.claims.labels, sequence: -1 });
}

const linkMachine = handler(operations.linkMachine, {
  target: wholeWorkspace,
  run(tx, _, input) {
    checkLimit("machines", machines.count(tx, "WHERE state != 'revoked'"), "Revoke one first.");
    const code = assertFound(findToken(tx, callerOf(tx).token), "the caller's code");
    const machine = code.claims.is_ephemeral
      ? linkEphemeral(tx, code, input.name)
      : linkLasting(tx, code, input.name, input.is_local ?? false);
    const { name } = machine;
    const { secret } = mintToken(tx, { name, role: "machine", claims: { machine: machine.id } });
    record(tx, "machine_changed", `The machine ${name} was linked.`);
    if (!isEphemeral(machine)) inheritProjects(tx, machine);
    tx.touch("machines_changed");
    return { machine: describeMachine(tx, machine), token: secret };
  },
});

export const linkingHandlers = [createLinkCode, listLinkCodes, linkMachine];
