import { UserError } from "../errors.ts";
import { isRecord, readJsonFile, writeJsonFile } from "../json-file.ts";
import { homePath } from "../paths.ts";

// wrangler replaces a Worker's domains with those that it is given, so each deploy names them all.

const FILE = "domains.json";
const HOST_NAME = /^(?:[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{1,62}$/;

export interface DomainChange {
  readonly add: string | undefined;
  readonly forget: string | undefined;
}

function readAll(): Record<string, unknown> {
  const all = readJsonFile(homePath(FILE));
  return isRecord(all) ? all : {};
}

function listOf(saved: unknown): string[] {
  return Array.isArray(saved) ? saved.map(String) : [];
}

function parseDomain(text: string): string {
  const domain = text.toLowerCase();
  if (HOST_NAME.test(domain)) return domain;
  throw new UserError(`"${text}" is not a domain. Give the name alone, as in sluice.example.com.`);
}

/** The domains that a Worker is to have, the newest first. */
export function planDomains(name: string, { add, forget }: DomainChange): string[] {
  const known = listOf(readAll()[name]);
  const forgotten = forget === undefined ? undefined : parseDomain(forget);
  if (forgotten !== undefined && !known.includes(forgotten)) {
    throw new UserError(
      `${name} has no domain ${forgotten}. Its domains: ${known.join(", ") || "none"}.`,
    );
  }
  const added = add === undefined ? [] : [parseDomain(add)];
  return [...new Set([...added, ...known.filter((domain) => domain !== forgotten)])];
}

/** A domain has one Worker. Left on another's list, it would go back with that one's next deploy. */
export function saveDomains(name: string, domains: readonly string[]): void {
  const others = Object.entries(readAll()).map(([worker, saved]) => [
    worker,
    listOf(saved).filter((domain) => !domains.includes(domain)),
  ]);
  writeJsonFile(homePath(FILE), { ...Object.fromEntries(others), [name]: domains });
}
