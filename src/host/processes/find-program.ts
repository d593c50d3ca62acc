import { statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { hasCode } from "../wording/host-error.ts";

export function searchPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
}

export function findProgram(name: string): string | undefined {
  return searchPath()
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    return stat !== undefined && stat.isFile() && (stat.mode & 0o111) !== 0;
  } catch (error) {
    if (hasCode(error, "EACCES", "ENOTDIR", "ELOOP")) return false;
    throw error;
  }
}
