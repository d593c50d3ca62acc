import { UserError } from "../errors.ts";
import { isRecord, readJsonFile, writeJsonFile } from "../json-file.ts";
import { findLocalUrl, LOCAL } from "../local-server/state.ts";
import { homePath } from "../paths.ts";

const FILE = "secrets.json";

export function newSecret(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("hex");
}

function readSecrets(): Record<string, unknown> {
  const secrets = readJsonFile(homePath(FILE));
  return isRecord(secrets) ? secrets : {};
}

export function findSecret(server: string): string | undefined {
  const secret = readSecrets()[server];
  return typeof secret === "string" ? secret : undefined;
}

/** A domain may have come from another Worker, whose secret is then saved under its address too. */
export function findWorkerSecret(
  urls: readonly string[],
  domainUrls: readonly string[],
): string | undefined {
  const own = urls
    .filter((url) => !domainUrls.includes(url))
    .map(findSecret)
    .find(Boolean);
  const ofOthers = Object.keys(readSecrets())
    .filter((server) => !urls.includes(server))
    .map(findSecret);
  return own ?? domainUrls.map(findSecret).find((secret) => secret && !ofOthers.includes(secret));
}

export function saveSecret(server: string, secret: string): void {
  writeJsonFile(homePath(FILE), { ...readSecrets(), [server]: secret });
}

/** The owner's secret of a deployment, which creates, lists and deletes its workspaces. */
export function findOwnerSecret(url: string): string | undefined {
  return process.env.SLUICE_SECRET || findSecret(url === findLocalUrl() ? LOCAL : url);
}

export function requireSecret(url: string): string {
  const secret = findOwnerSecret(url);
  if (secret) return secret;
  throw new UserError(
    `This needs the owner's secret of ${url}. Give it to "sluice login", or set SLUICE_SECRET.`,
  );
}
