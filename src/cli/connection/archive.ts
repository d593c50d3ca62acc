import { randomUUID } from "node:crypto";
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
import { LIMITS } from "../../contract/limits.ts";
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
    throw new UserError(`${url} answered HTTP ${response.status}.`);
  }
  const body: { error: RefusalBody } = JSON.parse(await response.text());
  throw Refusal.from(body.error);
}

/** The server answers each part of a transfer with this, but the last. */
const MORE_PARTS = 202;

async function* download(credentials: Credentials): AsyncGenerator<Uint8Array> {
  const transfer = randomUUID();
  for (let part = 0; ; part++) {
    const response = await request(credentials, `export?transfer=${transfer}&part=${part}`);
    yield* response.body ?? [];
    if (response.status !== MORE_PARTS) return;
  }
}

/** Writes the file only once the whole export has arrived, and never over another. */
export async function exportWorkspace(credentials: Credentials, file: string): Promise<void> {
  if (existsSync(file)) throw new UserError(`${file} exists. Choose another name, or remove it.`);
  const draft = `${file}.${process.pid}.partial`;
  try {
    await pipeline(
      download(credentials),
      createGzip(),
      createWriteStream(draft, { mode: 0o600, flush: true }),
    );
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    if (error instanceof Refusal || error instanceof Unreachable || error instanceof UserError)
      throw error;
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

async function* partsOf(file: string): AsyncGenerator<Buffer<ArrayBuffer>> {
  let held: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of contents(file)) {
    if (bytes + chunk.length > LIMITS.backup_part_bytes) {
      yield Buffer.concat(held);
      [held, bytes] = [[], 0];
    }
    held.push(chunk);
    bytes += chunk.length;
  }
  yield Buffer.concat(held);
}

/** Sends the file, and then empty parts, each of which lets the server load some more of it. */
export async function importWorkspace(credentials: Credentials, file: string): Promise<Imported> {
  const transfer = randomUUID();
  const parts = partsOf(file);
  for (let part = 0; ; part++) {
    const body = (await parts.next()).value ?? "";
    try {
      const route = `import?transfer=${transfer}&part=${part}`;
      const response = await request(credentials, route, { method: "POST", body });
      const answer = await response.text();
      if (response.status !== MORE_PARTS) return JSON.parse(answer);
    } catch (error) {
      // Any empty part may be the one that completes the restore.
      if (error instanceof Refusal || body.length > 0) throw error;
      throw new UserError(
        `The answer of ${credentials.url} was lost, so the restore may have finished. Run it again: if it had, that is refused because the workspace is in use.`,
      );
    }
  }
}
