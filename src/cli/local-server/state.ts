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

export function saveLocalUrl(url: string): void {
  writeJsonFile(homePath(FILE), { url });
}
