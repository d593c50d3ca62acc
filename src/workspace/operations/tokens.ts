import { Refusal } from "../../contract/refusal.ts";
import { words } from "../../contract/words.ts";
import { DAY_MS, HOUR_MS } from "../../contract/limits.ts";
import * as operations from "../../contract/operations/index.ts";
import { phrase, type Phrase } from "../../contract/phrase.ts";
import { CLIENT_ROLES, isAmong, isWithin, PERSON_ROLES } from "../../contract/roles.ts";
import {
  assertFound,
  callerOf,
  findPerson,
  findToken,
  handler,
  hasRight,
  mintToken,
  OK,
  onlyMatch,
  record,
  revokeToken,
  type Token,
  tokens,
  type TokenTerms,
  type Tx,
  withinSight,
  wrongState,
} from "../kernel/index.ts";

const SIGN_IN_LINK_MS = HOUR_MS;
const BROWSER_MS = 30 * DAY_MS;

function describeToken({ id, name, role, created_at, expires_at, last_used_at }: Token) {
  return { id, name, role, created_at, expires_at, last_used_at };
}

function listNamed(tx: Tx): Token[] {
  const live = tokens
    .list(tx, "ORDER BY created_at")
    .filter(({ expires_at }) => expires_at === null || expires_at > tx.now);
  return live.filter(({ role }) => isAmong([...PERSON_ROLES, ...CLIENT_ROLES], role));
}

/** Owners manage every token, and other people their own. */
function listManaged(tx: Tx): Token[] {
  const { person } = callerOf(tx);
  return listNamed(tx).filter(
    ({ claims }) => hasRight(tx, "administer") || claims.person === person,
  );
}

export function refuseIfOwnerless(tx: Tx, advice: Phrase): void {
  if (!listNamed(tx).some(({ role }) => role === "owner"))
    throw wrongState(phrase`That would leave no owner's token. ${advice}`);
}

export function ownToken(tx: Tx): Token {
  return assertFound(findToken(tx, callerOf(tx).token), "the caller's token");
}

/** For whoever holds the server's secret. After the first is revoked, the next takes its place. */
export function mintOwnerToken(tx: Tx): string {
  const isFirst = !listNamed(tx).some(({ claims }) => claims.is_first);
  const claims = isFirst ? { is_first: true } : {};
  return mintToken(tx, { name: "owner", role: "owner", claims }).secret;
}

const create = handler(operations.createToken, {
  target: withinSight,
  run(tx, _, { name, role, expires_in_days }) {
    const caller = callerOf(tx);
    if (!isWithin(caller.role, role))
      throw new Refusal("forbidden", "You cannot make a token with more rights than your own.");
    const expires_at =
      expires_in_days === undefined ? null : Math.round(tx.now + expires_in_days * DAY_MS);
    const { token, secret } = mintToken(tx, {
      name,
      role,
      expires_at,
      claims: { person: caller.person },
    });
    record(tx, "token_changed", `The ${words(role)} token ${name} was made.`);
    return { ...describeToken(token), token: secret };
  },
});

const list = handler(operations.listTokens, {
  target: withinSight,
  run(tx) {
    const own = ownToken(tx);
    return {
      tokens: listManaged(tx).map((token) => ({
        ...describeToken(token),
        person: findPerson(tx, token.claims.person)?.name ?? null,
        is_first: token.claims.is_first ?? false,
        is_yours: token.hash === own.hash || token.hash === own.parent,
      })),
    };
  },
});

const revoke = handler(operations.revokeToken, {
  target: (tx, input) => ({
    value: onlyMatch(
      input.token,
      listManaged(tx).filter(({ id, name }) => id === input.token || name === input.token),
      {
        noun: "token",
        code: "not_found",
        advice: phrase`\`list_tokens\` shows their names and ids.`,
        describe: ({ id, name }) => `${name} (${id})`,
      },
    ),
    heedsSight: true,
  }),
  run(tx, token) {
    revokeToken(tx, token.hash);
    refuseIfOwnerless(tx, phrase`Make another with \`create_token\` first.`);
    record(tx, "token_changed", `The ${words(token.role)} token ${token.name} was revoked.`);
    return OK;
  },
});

/** An OAuth grant is gone, and nothing else knows the token that it wrapped. */
export function endGrant(tx: Tx, id: string): void {
  const token = listNamed(tx).find((each) => each.id === id);
  if (!token) return;
  revokeToken(tx, token.hash);
  record(tx, "token_changed", `The ${words(token.role)} token ${token.name} ended with its grant.`);
}

export function mintSignInCode(
  tx: Tx,
  terms: Omit<TokenTerms, "role">,
): { code: string; path: string } {
  const { secret } = mintToken(tx, { ...terms, role: "sign_in" });
  return { code: secret, path: `/sign-in#${secret}` };
}

const createSignInLink = handler(operations.createSignInLink, {
  target: withinSight,
  run(tx) {
    const { name, role, hash, parent, claims } = ownToken(tx);
    return mintSignInCode(tx, {
      name,
      claims: { signs_in_as: role, person: claims.person },
      parent: parent ?? hash,
      expires_at: tx.now + SIGN_IN_LINK_MS,
    });
  },
});

const signIn = handler(operations.signIn, {
  target: withinSight,
  run(tx) {
    const code = ownToken(tx);
    revokeToken(tx, code.hash);
    // A browser never outlives the token that signed it in.
    const parentEndsAt = findToken(tx, code.parent ?? "")?.expires_at ?? Number.POSITIVE_INFINITY;
    const expires_at = Math.min(tx.now + BROWSER_MS, parentEndsAt);
    const role = assertFound(code.claims.signs_in_as, "the role of a sign-in link");
    const name = `${code.name.replace(/ \(browser\)$/, "")} (browser)`;
    return {
      token: mintToken(tx, {
        name,
        role,
        claims: { person: code.claims.person },
        parent: code.parent,
        expires_at,
      }).secret,
      expires_at,
    };
  },
});

const signOut = handler(operations.signOut, {
  target: withinSight,
  run(tx) {
    revokeToken(tx, callerOf(tx).token);
    return OK;
  },
});

export const tokenHandlers = [create, list, revoke, createSignInLink, signIn, signOut];
