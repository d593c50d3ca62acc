import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, sep } from "node:path";
import { hasCode } from "../wording/host-error.ts";

export function readText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ENOTDIR")) return undefined;
    throw error;
  }
}

/** Reads a file that `writeRecord` wrote. One that a power cut left empty counts as missing. */
export function readRecord<Value>(path: string): Value | undefined {
  try {
    return JSON.parse(readText(path) ?? "");
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function writeRecord(path: string, value: unknown): void {
  replaceFile(path, JSON.stringify(value), 0o600);
}

/** A reader, or a crash, sees the old content or the new and never a part. */
export function replaceFile(path: string, content: string, mode: number): void {
  const draft = `${path}.${process.pid}.draft`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // The folder may be an agent's, with a link lying in wait under this name.
  rmSync(draft, { force: true });
  writeFileSync(draft, content, { mode, flag: "wx" });
  renameSync(draft, path);
}

export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  }
}

export function listRecords<Value>(folder: string): Value[] {
  return listFolder(folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => readRecord<Value>(join(folder, name)) ?? []);
}

/** The one spelling of a path: without links, and in the case that the disk has. */
export function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
