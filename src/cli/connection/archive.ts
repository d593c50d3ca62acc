import {
  closeSync,
  createReadStream,
  createWriteStream,
  existsSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
} from "node:fs";
import type { Readable } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { Refusal, Unreachable } from "../../client/index.ts";
import type { RefusalBody } from "../../contract/refusal.ts";
import { reasonOf, UserError } from "../errors.ts";
import type { Credentials } from "./credentials.ts";

export interface Imported {
  readonly tasks: number;
  readonly sessions: number;
}

async function request(
  { url, workspace, token }: Credentials,
  route: string,
  init: RequestInit = {},
) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/x-ndjson" };
  const response = await fetch(`${url}/v1/workspaces/${workspace}/${route}`, {
    ...init,
    headers,
  }).catch((error: unknown) => {
    throw new Unreachable(url, error instanceof Error ? (error.cause ?? error) : error);
  });
  if (response.ok) return response;
  if (!response.headers.get("content-type")?.includes("json")) {
    throw new UserError(`${url} answered HTTP ${response.status}. Nothing was changed.`);
  }
  const body: { error: RefusalBody } = JSON.parse(await response.text());
  throw Refusal.from(body.error);
}

/** Writes the file only once the whole export has arrived, and never over another. */
export async function exportWorkspace(credentials: Credentials, file: string): Promise<void> {
  if (existsSync(file)) throw new UserError(`${file} exists. Choose another name, or remove it.`);
  const { body } = await request(credentials, "export");
  const draft = `${file}.${process.pid}.partial`;
  try {
    await pipeline(
      body ?? [],
      createGzip(),
      createWriteStream(draft, { mode: 0o600, flush: true }),
    );
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new UserError(`Could not write ${file}: ${reasonOf(error)}.`);
  }
}

function isGzip(file: string): boolean {
  const descriptor = openSync(file, "r");
  const magic = Buffer.alloc(2);
  readSync(descriptor, magic);
  closeSync(descriptor);
  return magic.readUInt16BE() === 0x1f8b;
}

function contents(file: string): Readable {
  return isGzip(file) ? createReadStream(file).pipe(createGunzip()) : createReadStream(file);
}

/** Reads the file through once, so that a cut or garbled one is refused before anything is sent. */
export async function verifyArchive(file: string): Promise<void> {
  try {
    await finished(contents(file).resume());
  } catch (error) {
    throw new UserError(`Cannot read the backup ${file}: ${reasonOf(error)}. Nothing was changed.`);
  }
}

export async function importWorkspace(credentials: Credentials, file: string): Promise<Imported> {
  const response = await request(credentials, "import", {
    method: "POST",
    body: contents(file),
    duplex: "half",
  });
  return JSON.parse(await response.text());
}
