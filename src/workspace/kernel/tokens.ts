import { MINUTE_MS } from "../../contract/limits.ts";
import type { Operation } from "../../contract/operation.ts";
import { unauthorized } from "../../contract/refusal.ts";
import { Right, type Role } from "../../contract/roles.ts";
import { formatToken } from "../../contract/token.ts";
import { table } from "../../storage/table.ts";
import { findPerson } from "./people.ts";
import { sightOfAgent } from "./sight.ts";
import { type Caller, type Claims, isPerson, type Tx } from "./tx.ts";

export interface Token {
  readonly hash: string;
  readonly id: string;
  readonly name: string;
  readonly role: Role;
  readonly claims: Claims;
  /** The token that made this one. Revoking it revokes this one too. */
  readonly parent: string | null;
  readonly created_at: number;
  readonly expires_at: number | null;
  readonly last_used_at: number | null;
}

export const tokens = table<Token, "hash">("tokens", {
  key: ["hash"],
  json: ["claims"],
  isCached: true,
});

export type TokenTerms = Pick<Token, "name" | "role"> &
  Partial<Pick<Token, "claims" | "parent" | "expires_at">>;

/** Last use is for people to read, so it is not worth a write on every call. */
const LAST_USE_PRECISION_MS = 10 * MINUTE_MS;

export function mintToken(tx: Tx, terms: TokenTerms): { token: Token; secret: string } {
  const secret = formatToken(tx.ports.workspace, tx.ports.random(40));
  return { token: admitToken(tx, tx.ports.sha256(secret), terms), secret };
}

/** Stores a token by its hash, which is all that the workspace ever keeps. */
export function admitToken(tx: Tx, hash: string, terms: TokenTerms): Token {
  return tokens.insert(tx, {
    hash,
    id: tx.newId(),
    claims: {},
    parent: null,
    expires_at: null,
    ...terms,
    created_at: tx.now,
    last_used_at: null,
  });
}

export function findToken(tx: Tx, hash: string): Token | undefined {
  return tokens.get(tx, hash);
}

export function authenticate(tx: Tx, secret: string): Token {
  const token = findToken(tx, tx.ports.sha256(secret));
  if (!token || (token.expires_at !== null && token.expires_at <= tx.now)) throw unauthorized();
  return token;
}

export function callerFor(
  tx: Tx,
  token: Token,
  origin: string,
  { rights = {} }: Pick<Operation, "rights">,
): Caller {
  const { claims, hash, role } = token;
  const person = findPerson(tx, claims.person);
  return {
    ...claims,
    token: hash,
    role,
    name: person && isPerson(token) ? person.name : token.name,
    origin,
    rights: Right.options.filter((right) => rights[right]?.includes(role)),
    sight: sightOfToken(tx, token),
  };
}

export function sightOfToken(tx: Tx, { claims }: Token): Caller["sight"] {
  if (claims.launch !== undefined) return sightOfAgent(tx, claims.project);
  return findPerson(tx, claims.person)?.projects ?? null;
}

export function noteUse(tx: Tx, token: Token): void {
  if (token.claims.machine !== undefined || token.claims.launch !== undefined) return;
  if (tx.now - (token.last_used_at ?? 0) < LAST_USE_PRECISION_MS) return;
  tokens.update(tx, token, { last_used_at: tx.now });
}

export function revokeToken(tx: Tx, hash: string): void {
  tokens.delete(tx, { hash });
  tx.effects.revoked.add(hash);
  for (const child of tokens.list(tx, "WHERE parent = ?", hash)) revokeToken(tx, child.hash);
}

/** For a restore, which decides afresh which tokens there are. */
export function replaceTokens(tx: Tx, all: readonly Token[]): void {
  tokens.remove(tx, "");
  for (const token of all) tokens.put(tx, token);
}

export function changeToken(tx: Tx, token: Token, role: Role, claims: Claims = {}): void {
  tokens.update(tx, token, { role, claims: { ...token.claims, ...claims } });
}
