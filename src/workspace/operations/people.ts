import { DAY_MS } from "../../contract/limits.ts";
import * as operations from "../../contract/operations/index.ts";
import { phrase } from "../../contract/phrase.ts";
import { Refusal } from "../../contract/refusal.ts";
import { isWithin, type PersonRole } from "../../contract/roles.ts";
import { listProjects, requireProject } from "../core/projects/index.ts";
import { removeChannelsOf } from "../features/alerts/index.ts";
import {
  changeToken,
  checkLimit,
  findToken,
  handler,
  invalid,
  isSame,
  listPeople,
  mintToken,
  OK,
  onlyMatch,
  type Person,
  putPerson,
  record,
  revokeToken,
  sees,
  sightOf,
  type Target,
  type Token,
  tokens,
  type Tx,
  wholeWorkspace,
  withinSight,
} from "../kernel/index.ts";
import { mintSignInCode, ownToken, refuseIfOwnerless } from "./tokens.ts";
const INVITATION_MS = 7 * DAY_MS;

/** History shows these names for others than a named person. */
const RESERVED_NAMES = ["owner", "sluice"];

function describePerson(tx: Tx, { is_removed: _, ...person }: Person) {
  const shown = listProjects(tx).filter(({ id }) => person.projects?.includes(id));
  return { ...person, projects: person.projects && shown.map(({ name }) => name) };
}

function personTarget(tx: Tx, { person }: { person: string }): Target<Person> {
  const matches = listPeople(tx).filter(({ id, name, email }) =>
    [id, name, email].some((each) => isSame(each, person)),
  );
  return {
    value: onlyMatch(person, matches, {
      noun: "person",
      code: "not_found",
      advice: phrase`\`list_people\` shows them.`,
      describe: ({ id, name }) => `${name} (${id})`,
    }),
  };
}

function save(tx: Tx, person: Person): Person {
  if (RESERVED_NAMES.some((name) => isSame(name, person.name)))
    throw invalid(phrase`\`name\` must be the person's own, as it is to appear in their commits.`);
  if (person.role === "owner" && person.projects !== null)
    throw invalid(
      phrase`An owner sees every project. Leave \`projects\` out, or make them a maintainer.`,
    );
  const others = listPeople(tx).filter(({ id }) => id !== person.id);
  for (const field of ["name", "email", "login"] as const) {
    const twin = others.find((other) => isSame(other[field], person[field]));
    if (twin) throw new Refusal("name_taken", `${twin.name} has that ${field} already.`);
  }
  tx.touch("people_changed");
  return putPerson(tx, person);
}

const idsOf = (tx: Tx, projects: readonly string[]) => [
  ...new Set(projects.map((each) => requireProject(tx, each).id)),
];

function listTokensOf(tx: Tx, { id }: Person): Token[] {
  return tokens.list(tx, "WHERE claims ->> 'person' = ?", id);
}

function invite(tx: Tx, person: Person): { path: string; expires_at: number } {
  for (const { role, parent, hash } of listTokensOf(tx, person))
    if (role === "sign_in" && parent === null) revokeToken(tx, hash);
  const expires_at = tx.now + INVITATION_MS;
  const claims = { signs_in_as: person.role, person: person.id };
  return { path: mintSignInCode(tx, { name: person.name, claims, expires_at }).path, expires_at };
}

/** The caller's token, and the browsers that it signed in. */
function claimOwnTokens(tx: Tx, person: Person): void {
  const { hash, parent, claims } = ownToken(tx);
  if (claims.person !== undefined || person.role !== "owner")
    throw invalid(phrase`\`is_me\` is for an owner whose token has no name yet.`);
  for (const token of tokens.list(tx, "WHERE ?1 IN (hash, parent)", parent ?? hash))
    changeToken(tx, token, token.role, { person: person.id });
}

const add = handler(operations.addPerson, {
  target: wholeWorkspace,
  run(tx, _, { projects, login = null, is_me, ...given }) {
    checkLimit("people", listPeople(tx).length, "Remove someone first.");
    const person = save(tx, {
      ...given,
      id: tx.newId(),
      projects: projects ? idsOf(tx, projects) : null,
      login,
      is_removed: false,
      created_at: tx.now,
    });
    if (is_me) claimOwnTokens(tx, person);
    const { id, name, role } = person;
    record(tx, "person_changed", `${name} was added, as ${role}.`);
    return {
      person: describePerson(tx, person),
      token: mintToken(tx, { name, role, claims: { person: id } }).secret,
      invitation: invite(tx, person),
    };
  },
});

const inviteAgain = handler(operations.invitePerson, {
  target: personTarget,
  run(tx, person) {
    record(tx, "person_changed", `A new invitation was made for ${person.name}.`);
    return { invitation: invite(tx, person) };
  },
});

const list = handler(operations.listPeople, {
  target: withinSight,
  run: (tx) => ({
    people: listPeople(tx)
      .filter(({ projects }) => !sightOf(tx) || (projects?.some((id) => sees(tx, id)) ?? true))
      .map((person) => describePerson(tx, person)),
  }),
});

/** Tokens that had their role get the new one. Others stay, if the new role could have made them. */
function followRole(tx: Tx, person: Person, before: PersonRole): void {
  for (const token of listTokensOf(tx, person)) {
    const { role, claims, hash } = token;
    if (!findToken(tx, hash)) continue;
    if (role === before) changeToken(tx, token, person.role);
    else if (claims.signs_in_as === before)
      changeToken(tx, token, role, { signs_in_as: person.role });
    else if (!isWithin(person.role, claims.signs_in_as ?? role)) revokeToken(tx, hash);
  }
}

const ANOTHER_OWNER = phrase`Make someone else an owner first.`;

const update = handler(operations.updatePerson, {
  target: personTarget,
  run(tx, before, { person: _, projects, ...changes }) {
    const limits = projects === undefined ? before.projects : projects && idsOf(tx, projects);
    const person = save(tx, { ...before, ...changes, projects: limits });
    followRole(tx, person, before.role);
    refuseIfOwnerless(tx, ANOTHER_OWNER);
    if (JSON.stringify(person) !== JSON.stringify(before))
      record(tx, "person_changed", `${person.name} was changed, and is ${person.role}.`);
    return { person: describePerson(tx, person) };
  },
});

const remove = handler(operations.removePerson, {
  target: personTarget,
  run(tx, person) {
    for (const { hash } of listTokensOf(tx, person)) revokeToken(tx, hash);
    refuseIfOwnerless(tx, ANOTHER_OWNER);
    removeChannelsOf(tx, person.id);
    putPerson(tx, { ...person, is_removed: true });
    record(tx, "person_changed", `${person.name} was removed.`);
    return OK;
  },
});

export const peopleHandlers = [add, inviteAgain, list, update, remove];
