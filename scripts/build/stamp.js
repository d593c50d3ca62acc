import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const FOLDERS = ["src", "durable-objects", "migrations", "sample", "scripts/build"];
const FILES = ["package.json", "package-lock.json", "wrangler.toml"];

export const BUILD_STAMP = "dist/.stamp";

/** A hash of everything that the build reads. */
export function sourceDigest() {
  const nested = FOLDERS.filter(existsSync).flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((entry) => join(folder, entry)),
  );
  const hash = createHash("sha256");
  for (const path of [...FILES, ...nested].filter(existsSync).sort()) {
    if (statSync(path).isFile()) hash.update(path).update(readFileSync(path));
  }
  return hash.digest("hex");
}

export function isBuilt() {
  return existsSync(BUILD_STAMP) && readFileSync(BUILD_STAMP, "utf8") === sourceDigest();
}
