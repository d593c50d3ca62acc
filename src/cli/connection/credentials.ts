import { workspaceOfToken } from "../../contract/token.ts";
import { UserError } from "../errors.ts";
import { isRecord, readJsonFile, writeJsonFile } from "../json-file.ts";
import { homePath } from "../paths.ts";

export interface Credentials {
  readonly url: string;
  readonly workspace: string;
  readonly token: string;
}

const CURRENT = "credentials.json";
const KNOWN = "workspaces.json";

function isCredentials(value: unknown): value is Credentials {
  return isRecord(value) && [value.url, value.workspace, value.token].every(isText);
}

function isText(value: unknown): boolean {
  return typeof value === "string" && value !== "";
}

/** A server's address, without its trailing slash. */
export function parseServerUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new UserError(`"${text}" is not a server's address. Write it as https://HOST[:PORT].`);
  }
  return url.origin;
}

export function findStoredCredentials(): Credentials | undefined {
  const stored = readJsonFile(homePath(CURRENT));
  if (stored === undefined || isCredentials(stored)) return stored;
  throw new UserError(
    `${homePath(CURRENT)} needs "url", "workspace" and "token". ` +
      'Remove it, then run "sluice up" or "sluice login".',
  );
}

/** The stored credentials, overridden by the environment. */
export function requireCredentials(): Credentials {
  const { SLUICE_URL, SLUICE_WORKSPACE, SLUICE_TOKEN } = process.env;
  const stored = SLUICE_URL && SLUICE_TOKEN ? undefined : findStoredCredentials();
  const url = SLUICE_URL || stored?.url;
  const known = listKnownWorkspaces(SLUICE_WORKSPACE && !SLUICE_TOKEN ? stored?.url : undefined);
  const token =
    SLUICE_TOKEN ||
    known.find(({ workspace }) => workspace === SLUICE_WORKSPACE)?.token ||
    stored?.token;
  if (!url || !token) {
    throw new UserError(
      'No server is set up here. Start one with "sluice up", or join one with "sluice login URL".',
    );
  }
  const workspace = SLUICE_WORKSPACE || workspaceOfToken(token);
  if (!workspace) {
    throw new UserError('That is not a Sluice token: they begin with "slu_". Check SLUICE_TOKEN.');
  }
  return { url: parseServerUrl(url), workspace, token };
}

/** Every workspace that this home has signed in to. */
export function readKnownWorkspaces(): Credentials[] {
  const known = readJsonFile(homePath(KNOWN));
  return Array.isArray(known) ? known.filter(isCredentials) : [];
}

/** These credentials, then those of the same server's other workspaces, unless a variable chose. */
export function withSiblings(current: Credentials): Credentials[] {
  const isChosen = process.env.SLUICE_TOKEN || process.env.SLUICE_WORKSPACE;
  const siblings = isChosen ? [] : listKnownWorkspaces(current.url);
  return [current, ...siblings.filter(({ workspace }) => workspace !== current.workspace)];
}

function listKnownWorkspaces(url: string | undefined): Credentials[] {
  return url ? readKnownWorkspaces().filter((known) => known.url === url) : [];
}

function isSameWorkspace(a: Credentials, b: Omit<Credentials, "token">): boolean {
  return a.url === b.url && a.workspace === b.workspace;
}

export function rememberWorkspace(credentials: Credentials): void {
  const others = readKnownWorkspaces().filter((known) => !isSameWorkspace(known, credentials));
  writeJsonFile(homePath(KNOWN), [...others, credentials]);
}

export function forgetWorkspace(place: Omit<Credentials, "token">): void {
  const others = readKnownWorkspaces().filter((known) => !isSameWorkspace(known, place));
  writeJsonFile(homePath(KNOWN), others);
}

/** Makes these the credentials that every command uses. */
export function switchTo({ url, workspace, token }: Credentials): void {
  rememberWorkspace({ url, workspace, token });
  writeJsonFile(homePath(CURRENT), { url, workspace, token });
}

/** Follows the local server to another port. */
export function moveCredentials(from: string, to: string): void {
  const moved = (known: Credentials) => (known.url === from ? { ...known, url: to } : known);
  writeJsonFile(homePath(KNOWN), readKnownWorkspaces().map(moved));
  const current = findStoredCredentials();
  if (current) writeJsonFile(homePath(CURRENT), moved(current));
}
