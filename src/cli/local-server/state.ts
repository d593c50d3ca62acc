import { isRecord, readJsonFile, writeJsonFile } from "../json-file.ts";
import { homePath } from "../paths.ts";

const FILE = "server/address.json";

/** The key under which the local server's secret is kept, whatever its port. */
export const LOCAL = "local";

/** Where this home's own server last listened, if it has one. */
export function findLocalUrl(): string | undefined {
  const state = readJsonFile(homePath(FILE));
  const url = isRecord(state) ? state.url : undefined;
  return typeof url === "string" && URL.canParse(url) ? url : undefined;
}

/** The port of the last `sluice up`. */
export function findKeptPort(): number | undefined {
  const state = readJsonFile(homePath(FILE));
  return isRecord(state) && typeof state.port === "number" ? state.port : undefined;
}

export function saveLocalAddress(url: string, port: number | undefined): void {
  writeJsonFile(homePath(FILE), { url, port });
}
