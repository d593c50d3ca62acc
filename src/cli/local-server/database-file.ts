import { closeSync, existsSync, openSync, readFileSync, readSync, statSync } from "node:fs";

// Offsets are those of https://www.sqlite.org/fileformat.html.
const MAGIC = "SQLite format 3\0";
const HEADER_BYTES = 100;
const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

function readHeader(file: string): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  const descriptor = openSync(file, "r");
  try {
    return header.subarray(0, readSync(descriptor, header));
  } finally {
    closeSync(descriptor);
  }
}

/** The numbers of the pages in the write-ahead log, from which SQLite fills in the file. */
function loggedPages(file: string, pageBytes: number): Set<number> {
  const log = existsSync(`${file}-wal`) ? readFileSync(`${file}-wal`) : Buffer.alloc(0);
  const frameBytes = FRAME_HEADER_BYTES + pageBytes;
  const pages = new Set<number>();
  for (let at = LOG_HEADER_BYTES; at + frameBytes <= log.length; at += frameBytes)
    pages.add(log.readUInt32BE(at));
  return pages;
}

/**
 * Says what is wrong with a database file, without opening it as one: SQLite takes an empty file for
 * a new database, and deletes the log beside it.
 */
export function findFileDamage(file: string): string | undefined {
  const header = readHeader(file);
  if (header.length === 0) return "is empty";
  if (!MAGIC.startsWith(header.toString("latin1", 0, MAGIC.length))) return "is not a database";
  if (header.length < HEADER_BYTES) return "is cut short";

  const pageBytes = header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);
  if (pageBytes < 512 || !Number.isInteger(Math.log2(pageBytes))) return "is not a database";
  const pages = header.readUInt32BE(28);
  const present = Math.floor(statSync(file).size / pageBytes);
  if (present >= pages) return undefined;

  // A crash or a full disk can stop the file from growing, which loses nothing that the log has.
  const logged = [...loggedPages(file, pageBytes)].filter(
    (page) => page > present && page <= pages,
  );
  return logged.length < pages - present ? "is cut short" : undefined;
}
