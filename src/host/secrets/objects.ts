import { createReadStream } from "node:fs";
import { LIMITS } from "../../contract/limits.ts";
import { findLargeFile } from "../git/lfs.ts";
import type { Mirror } from "../git/mirror.ts";
import { HostError } from "../wording/host-error.ts";
import { digestOf } from "../wording/text.ts";
import { findSecrets } from "./find.ts";

/** Large files are read in pieces, which overlap by more than the longest secret. */
const PIECE_CHARS = 250_000;
const OVERLAP_CHARS = 10_000;

/** What a blob, a tree or a commit holds. A secret is known by a digest, never by its value. */
export interface Scan {
  readonly type: string;
  readonly bytes: number;
  readonly isBinary: boolean;
  readonly secrets: readonly { readonly kind: string; readonly id: string }[];
}

export function secretId({ repository }: Mirror, value: string): string {
  return digestOf([repository.id, value]);
}

/** Reads each object once, however large, in bounded memory. */
export async function scanObjects(
  mirror: Mirror,
  ids: readonly string[],
  known: readonly string[],
): Promise<Map<string, Scan>> {
  const knownDigest = digestOf(known);
  const questionOf = (id: string) => `scan ${id} ${knownDigest}`;
  const scans = new Map<string, Scan>();
  for (const id of ids) {
    const earlier = mirror.recall(questionOf(id));
    if (earlier !== undefined) scans.set(id, JSON.parse(earlier));
  }
  const wanted = [...new Set(ids)].filter((id) => !scans.has(id));
  if (wanted.length === 0) return scans;

  async function consume(stdout: AsyncIterable<string>): Promise<void> {
    const reader = createReader(stdout);
    for (const id of wanted) {
      const [, type = "", size] = (await reader.line()).split(" ");
      if (size === undefined) throw new HostError(`git could not read the object ${id}.`);
      const scan = {
        type,
        bytes: Number(size),
        ...(await scanPieces(mirror, reader.pieces(Number(size)), known)),
      };
      await reader.line();
      scans.set(id, scan);
      await mirror.remember(questionOf(id), async () => JSON.stringify(scan));
    }
  }
  await mirror.git(["cat-file", "--batch"], {
    input: `${wanted.join("\n")}\n`,
    encoding: "latin1",
    consume,
  });
  return scans;
}

async function scanPieces(
  mirror: Mirror,
  pieces: AsyncIterable<string>,
  known: readonly string[],
): Promise<Pick<Scan, "isBinary" | "secrets">> {
  const secrets = new Map<string, Scan["secrets"][number]>();
  const asBytes = known.map((value) => Buffer.from(value).toString("latin1"));
  let isBinary: boolean | undefined;
  let overlap = "";
  for await (const piece of pieces) {
    const largeFile = isBinary === undefined && findLargeFile(mirror, piece);
    if (largeFile) return scanPieces(mirror, createReadStream(largeFile, "latin1"), known);
    isBinary ??= piece.includes("\0");
    for (const { kind, value } of await findSecrets(overlap + piece, asBytes)) {
      const id = secretId(mirror, value);
      if (secrets.size < LIMITS.findings) secrets.set(id, { kind, id });
    }
    overlap = piece.slice(-OVERLAP_CHARS);
  }
  return { isBinary: isBinary ?? false, secrets: [...secrets.values()] };
}

/** Reads the output of `git cat-file --batch`: a line, then as many bytes as that announces. */
function createReader(stream: AsyncIterable<string>) {
  const chunks = stream[Symbol.asyncIterator]();
  let buffer = "";

  async function fill(isEnough: () => boolean): Promise<void> {
    while (!isEnough()) {
      const chunk = await chunks.next();
      if (chunk.done) throw new HostError("git could not read an object to its end.");
      buffer += chunk.value;
    }
  }

  function take(length: number): string {
    const taken = buffer.slice(0, length);
    buffer = buffer.slice(length);
    return taken;
  }

  return {
    async line(): Promise<string> {
      await fill(() => buffer.includes("\n"));
      return take(buffer.indexOf("\n") + 1).trimEnd();
    },
    async *pieces(bytes: number): AsyncGenerator<string> {
      for (let left = bytes; left > 0; left -= PIECE_CHARS) {
        const length = Math.min(left, PIECE_CHARS);
        await fill(() => buffer.length >= length);
        yield take(length);
      }
    },
  };
}
